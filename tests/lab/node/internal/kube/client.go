// Package kube is the small REST client with which the node's parts talk to Kubernetes.
package kube

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"time"

	"github.com/siderolabs/talos/pkg/machinery/config"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hatalos/pulumi-hatalos/tests/lab/node/internal/host"
	"github.com/hatalos/pulumi-hatalos/tests/lab/node/internal/pki"
)

const requestTimeout = 15 * time.Second

// Target is an API server and the CAs that vouch for it.
type Target struct {
	URL string
	CAs []byte
}

// Endpoint is the API as the cluster endpoint offers it.
func Endpoint(cfg config.Provider) Target {
	cluster := cfg.Cluster()
	return Target{URL: "https://" + cluster.Endpoint().Host, CAs: pki.Bundle(cluster.IssuingCA(), cluster.AcceptedCAs())}
}

// Localhost is a control plane's own API server.
func Localhost(cfg config.Provider) Target {
	return Target{URL: fmt.Sprintf("https://127.0.0.1:%d", cfg.Cluster().LocalAPIServerPort()), CAs: Endpoint(cfg).CAs}
}

// ForComponents is the API as the kubelet and its like reach it: through KubePrism, unless that is off.
func ForComponents(cfg config.Provider) Target {
	target := Endpoint(cfg)
	if prism := cfg.Machine().Features().KubePrism(); prism.Enabled() {
		target.URL = fmt.Sprintf("https://127.0.0.1:%d", prism.Port())
	}
	return target
}

// Access is a target and the credentials for it: a certificate, a token, or a CA that can issue an administrator's
// certificate.
type Access struct {
	Target
	Identity pki.Pair
	Token    string
	AdminCA  *pki.Authority
}

// AsAdmin is the access that a control plane has.
func AsAdmin(target Target, cfg config.Provider) Access {
	return Access{Target: target, AdminCA: cfg.Cluster().IssuingCA()}
}

// AsKubelet is the access that the kubelet has, once Kubernetes has certified it.
func AsKubelet(s host.State) (Access, bool) {
	return Access{Target: ForComponents(s.Config), Identity: s.Kubelet.Identity}, s.Kubelet.Identity.Crt != nil
}

// Client talks to one target. If its credentials are unusable, every call says so.
type Client struct {
	access Access
	http   *http.Client
	err    error
}

// Connect returns a client whose connections close when ctx ends.
func (a Access) Connect(ctx context.Context) *Client {
	var issueErr error
	if a.AdminCA != nil {
		admin := pki.Leaf{CommonName: "talos:admin", Organization: []string{"system:masters"}, Usage: pki.Client, Lifetime: pki.Year}
		a.Identity, issueErr = admin.Issue(a.AdminCA)
	}
	tlsConfig, err := pki.ClientTLS(a.CAs, a.Identity)
	transport := &http.Transport{
		DialContext:         (&net.Dialer{Timeout: 3 * time.Second}).DialContext,
		TLSClientConfig:     tlsConfig,
		TLSHandshakeTimeout: 10 * time.Second,
		IdleConnTimeout:     time.Minute,
		ForceAttemptHTTP2:   true,
		DisableCompression:  true,
		// Pings are what frees a watch from a server that lost power.
		HTTP2: &http.HTTP2Config{SendPingTimeout: 5 * time.Second, PingTimeout: 8 * time.Second},
	}
	context.AfterFunc(ctx, transport.CloseIdleConnections)
	return &Client{access: a, http: &http.Client{Transport: transport}, err: errors.Join(issueErr, err)}
}

// StatusError is a refusal by the API server.
type StatusError struct {
	Code    int
	Message string
}

func (e *StatusError) Error() string { return e.Message }

// Code returns the HTTP status behind an error, or zero if there is none.
func Code(err error) int {
	if status, ok := errors.AsType[*StatusError](err); ok {
		return status.Code
	}
	return 0
}

// Ignore drops an error that has the given HTTP status.
func Ignore(code int, err error) error {
	if Code(err) == code {
		return nil
	}
	return err
}

// Get reads an object or a list; into may be nil.
func (c *Client) Get(ctx context.Context, path string, into any) error {
	return c.call(ctx, http.MethodGet, path, nil, into)
}

// Create posts an object and reads the answer back into it.
func (c *Client) Create(ctx context.Context, path string, object any) error {
	return c.call(ctx, http.MethodPost, path, object, object)
}

// Update replaces an object and reads the answer back into it.
func (c *Client) Update(ctx context.Context, path string, object any) error {
	return c.call(ctx, http.MethodPut, path, object, object)
}

// Patch sends a JSON merge patch.
func (c *Client) Patch(ctx context.Context, path string, patch any) error {
	return c.call(ctx, http.MethodPatch, path, patch, nil)
}

// Delete removes an object at once, unless another has taken its name. One that is already gone is no error.
func (c *Client) Delete(ctx context.Context, path string, object metav1.ObjectMeta) error {
	options := metav1.DeleteOptions{GracePeriodSeconds: new(int64), Preconditions: &metav1.Preconditions{UID: &object.UID}}
	return Ignore(http.StatusConflict, Ignore(http.StatusNotFound, c.call(ctx, http.MethodDelete, path, options, nil)))
}

// DeleteAll removes the objects of a collection.
func (c *Client) DeleteAll(ctx context.Context, path string) error {
	return c.call(ctx, http.MethodDelete, path, nil, nil)
}

func (c *Client) call(ctx context.Context, method, path string, body, into any) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	answer, err := c.open(ctx, method, path, body)
	if err != nil {
		return err
	}
	defer answer.Close()
	if into == nil {
		return nil
	}
	return json.NewDecoder(answer).Decode(into)
}

func (c *Client) open(ctx context.Context, method, path string, body any) (io.ReadCloser, error) {
	if c.err != nil {
		return nil, c.err
	}
	var payload bytes.Buffer
	if body != nil {
		if err := json.NewEncoder(&payload).Encode(body); err != nil {
			return nil, err
		}
	}
	request, err := http.NewRequestWithContext(ctx, method, c.access.URL+path, &payload)
	if err != nil {
		return nil, err
	}
	request.Header.Set("User-Agent", "talos")
	request.Header.Set("Content-Type", "application/json")
	if method == http.MethodPatch {
		request.Header.Set("Content-Type", "application/merge-patch+json")
	}
	if c.access.Token != "" {
		request.Header.Set("Authorization", "Bearer "+c.access.Token)
	}
	response, err := c.http.Do(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode < http.StatusMultipleChoices {
		return response.Body, nil
	}
	defer response.Body.Close()
	var status metav1.Status
	if json.NewDecoder(response.Body).Decode(&status) != nil || status.Message == "" {
		status.Message = response.Status
	}
	return nil, &StatusError{Code: response.StatusCode, Message: status.Message}
}
