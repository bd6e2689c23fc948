// Package api reads an OpenStack cloud, the lab's or a real one, and makes the few changes that tests make behind
// Pulumi's back.
package api

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/gophercloud/gophercloud/v2"
	"github.com/gophercloud/gophercloud/v2/openstack"
	"github.com/gophercloud/gophercloud/v2/openstack/config"
	"github.com/gophercloud/gophercloud/v2/openstack/config/clouds"
)

// computeMicroversion is the first that shows a server's user data, to an administrator, and its tags.
const computeMicroversion = "2.26"

// Client is a session in one region.
type Client struct {
	compute, network, image, balancer *gophercloud.ServiceClient
}

// Login opens a session with the credentials and region of an entry in clouds.yaml.
func Login(ctx context.Context, options ...clouds.ParseOption) (*Client, error) {
	auth, endpoint, tls, err := clouds.Parse(options...)
	if err != nil {
		return nil, err
	}
	auth.AllowReauth = true
	session, err := config.NewProviderClient(ctx, auth, config.WithTLSConfig(tls))
	if err != nil {
		return nil, fmt.Errorf("logging in to %s: %w", auth.IdentityEndpoint, err)
	}
	compute, computeErr := openstack.NewComputeV2(session, endpoint)
	network, networkErr := openstack.NewNetworkV2(session, endpoint)
	image, imageErr := openstack.NewImageV2(session, endpoint)
	balancer, balancerErr := openstack.NewLoadBalancerV2(session, endpoint)
	if err := errors.Join(computeErr, networkErr, imageErr, balancerErr); err != nil {
		return nil, err
	}
	compute.Microversion = computeMicroversion
	return &Client{compute: compute, network: network, image: image, balancer: balancer}, nil
}

// ImageData returns the first limit bytes of an image.
func (c *Client) ImageData(ctx context.Context, id string, limit int64) ([]byte, error) {
	options := &gophercloud.RequestOpts{KeepResponseBody: true, OkCodes: []int{http.StatusOK}}
	response, err := c.image.Get(ctx, c.image.ServiceURL("images", id, "file"), nil, options)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	return io.ReadAll(io.LimitReader(response.Body, limit))
}

// StopServer powers a server off.
func (c *Client) StopServer(ctx context.Context, id string) error {
	return c.serverAction(ctx, id, "os-stop")
}

// StartServer powers a server on.
func (c *Client) StartServer(ctx context.Context, id string) error {
	return c.serverAction(ctx, id, "os-start")
}

// DeleteServer asks Nova to delete a server.
func (c *Client) DeleteServer(ctx context.Context, id string) error {
	_, err := c.compute.Delete(ctx, c.compute.ServiceURL("servers", id), nil) //nolint:bodyclose // Closed by the client.
	return err
}

func (c *Client) serverAction(ctx context.Context, id, action string) error {
	url := c.compute.ServiceURL("servers", id, "action")
	_, err := c.compute.Post(ctx, url, map[string]*struct{}{action: nil}, nil, nil) //nolint:bodyclose // As above.
	return err
}

// list reads the first page of a collection, which holds up to 1000 items.
func list[T any](ctx context.Context, service *gophercloud.ServiceClient, path, key string) ([]T, error) {
	var page map[string]json.RawMessage
	if _, err := service.Get(ctx, service.ServiceURL(path), &page, nil); err != nil { //nolint:bodyclose // As above.
		return nil, err
	}
	var items []T
	if err := json.Unmarshal(page[key], &items); err != nil {
		return nil, fmt.Errorf("reading %s: %w", path, err)
	}
	return items, nil
}
