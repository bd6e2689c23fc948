package cluster

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"strings"
	"sync/atomic"
	"time"

	"github.com/hatalos/pulumi-hatalos/internal/pki"
)

// KubernetesServerName is in every kube-apiserver's certificate. Verifying it, and not the address
// dialled, keeps a cluster reachable while a missing SAN is being repaired.
const KubernetesServerName = "kubernetes"

const (
	kubeFieldManager = "hatalos"
	// kubeAttempts is per URL: enough to get past a balancer's dead members.
	kubeAttempts       = 3
	kubeConnectTimeout = 5 * time.Second
	kubeRequestTimeout = 30 * time.Second
	kubeClientValidity = 7 * 24 * time.Hour
)

// PatchType is the media type of a patch.
type PatchType string

// The kinds of patch.
const (
	MergePatch     PatchType = "application/merge-patch+json"
	StrategicPatch PatchType = "application/strategic-merge-patch+json"
	JSONPatch      PatchType = "application/json-patch+json"
	applyPatch     PatchType = "application/apply-patch+yaml"
)

// Kubernetes is an administrator's client of the Kubernetes API. It is safe for concurrent use.
//
// A path is absolute and may have a query. A body is encoded as JSON unless it is a []byte. A reply
// is decoded into out, unless that is nil.
type Kubernetes struct {
	urls []string
	http *http.Client
	// preferred indexes the URL that last answered.
	preferred atomic.Int32
}

// NewKubernetes returns a client that uses whichever of the URLs answers. It dials nothing yet.
func NewKubernetes(authorities pki.Authorities, urls ...string) (*Kubernetes, error) {
	if len(urls) == 0 {
		return nil, errors.New("no URL for the Kubernetes API")
	}
	config, err := KubernetesTLS(authorities)
	if err != nil {
		return nil, err
	}
	return &Kubernetes{urls: urls, http: &http.Client{Transport: &http.Transport{
		DialContext:         (&net.Dialer{Timeout: kubeConnectTimeout}).DialContext,
		TLSClientConfig:     config,
		TLSHandshakeTimeout: kubeConnectTimeout,
		// A kept connection hangs once its member dies or the VIP moves, and pins retries to one member.
		DisableKeepAlives: true,
	}}}, nil
}

// KubernetesTLS returns an administrator's TLS settings, which verify [KubernetesServerName].
func KubernetesTLS(authorities pki.Authorities) (*tls.Config, error) {
	roots, err := authorities.Kubernetes.Pool()
	if err != nil {
		return nil, fmt.Errorf("the Kubernetes CA: %w", err)
	}
	admin, err := authorities.KubernetesAdmin(time.Now().Add(kubeClientValidity))
	if err != nil {
		return nil, fmt.Errorf("the Kubernetes CA: %w", err)
	}
	certificate, err := admin.TLS()
	if err != nil {
		return nil, err
	}
	return &tls.Config{
		RootCAs:      roots,
		Certificates: []tls.Certificate{certificate},
		ServerName:   KubernetesServerName,
		MinVersion:   tls.VersionTLS12,
	}, nil
}

// Close releases the client's connections.
func (k *Kubernetes) Close() { k.http.CloseIdleConnections() }

// Get reads an object or a list.
func (k *Kubernetes) Get(ctx context.Context, path string, out any) error {
	return k.do(ctx, http.MethodGet, path, "", nil, out)
}

// Create posts an object to a collection or a subresource.
func (k *Kubernetes) Create(ctx context.Context, path string, body, out any) error {
	return k.do(ctx, http.MethodPost, path, "application/json", body, out)
}

// Patch changes an object.
func (k *Kubernetes) Patch(ctx context.Context, path string, kind PatchType, body, out any) error {
	return k.do(ctx, http.MethodPatch, withQuery(path, "fieldManager="+kubeFieldManager), string(kind), body, out)
}

// Apply makes a server-side apply, taking over the fields that other managers hold.
func (k *Kubernetes) Apply(ctx context.Context, path string, body, out any) error {
	return k.Patch(ctx, withQuery(path, "force=true"), applyPatch, body, out)
}

// Delete removes an object. One that is already gone gives an error for which [IsNotFound] holds.
func (k *Kubernetes) Delete(ctx context.Context, path string) error {
	return k.do(ctx, http.MethodDelete, path, "", nil, nil)
}

func withQuery(path, query string) string {
	if strings.Contains(path, "?") {
		return path + "&" + query
	}
	return path + "?" + query
}

func (k *Kubernetes) do(ctx context.Context, method, path, contentType string, body, out any) error {
	payload, raw := body.([]byte)
	if !raw && body != nil {
		var err error
		if payload, err = json.Marshal(body); err != nil {
			return fmt.Errorf("encoding the body for %s: %w", path, err)
		}
	}
	var last error
	first := int(k.preferred.Load())
	for attempt := range kubeAttempts * len(k.urls) {
		index := (first + attempt) % len(k.urls)
		reply, sent, err := k.send(ctx, method, strings.TrimSuffix(k.urls[index], "/")+path, contentType, payload)
		if err == nil {
			k.preferred.Store(int32(index))
			if out == nil {
				return nil
			}
			if err := json.Unmarshal(reply, out); err != nil {
				return fmt.Errorf("decoding the reply to %s %s: %w", method, path, err)
			}
			return nil
		}
		code := StatusCode(err)
		refused := code != 0 && code < http.StatusInternalServerError
		// A write that reached a server may have taken effect, so only the caller may repeat it.
		if refused || sent && method != http.MethodGet {
			return err
		}
		if ctx.Err() != nil && last != nil {
			break
		}
		last = err
	}
	return last
}

// send makes one request, and says whether it may have reached a server.
func (k *Kubernetes) send(ctx context.Context, method, url, contentType string, payload []byte) (reply []byte, sent bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, kubeRequestTimeout)
	defer cancel()
	var connected atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }})

	request, err := http.NewRequestWithContext(ctx, method, url, bytes.NewReader(payload))
	if err != nil {
		return nil, false, err
	}
	request.Header.Set("Accept", "application/json, */*")
	request.Header.Set("User-Agent", kubeFieldManager)
	if contentType != "" {
		request.Header.Set("Content-Type", contentType)
	}
	response, err := k.http.Do(request)
	if err != nil {
		return nil, connected.Load(), err
	}
	defer response.Body.Close()
	if reply, err = io.ReadAll(response.Body); err != nil {
		return nil, true, fmt.Errorf("reading the reply to %s %s: %w", method, url, err)
	}
	if response.StatusCode >= http.StatusMultipleChoices {
		return nil, true, newStatusError(request, response.StatusCode, reply)
	}
	return reply, true, nil
}
