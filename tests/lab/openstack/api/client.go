// Package api reads an OpenStack cloud, the lab's or a real one, and makes the changes that tests make without
// Pulumi.
package api

import (
	"context"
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
	Nova, Neutron, Glance, Octavia, Cinder Service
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
	balancer, balancerErr := optional(openstack.NewLoadBalancerV2(session, endpoint))
	volume, volumeErr := optional(openstack.NewBlockStorageV3(session, endpoint))
	if err := errors.Join(computeErr, networkErr, imageErr, balancerErr, volumeErr); err != nil {
		return nil, err
	}
	compute.Microversion = computeMicroversion
	return &Client{
		Nova: Service{compute}, Neutron: Service{network}, Glance: Service{image}, Octavia: Service{balancer}, Cinder: Service{volume},
	}, nil
}

// optional returns no client for a service that the catalog lacks.
func optional(client *gophercloud.ServiceClient, err error) (*gophercloud.ServiceClient, error) {
	if _, absent := errors.AsType[*gophercloud.ErrEndpointNotFound](err); absent {
		return nil, nil
	}
	return client, err
}

// ImageData returns the first limit bytes of an image.
func (c *Client) ImageData(ctx context.Context, id string, limit int64) ([]byte, error) {
	options := &gophercloud.RequestOpts{KeepResponseBody: true, OkCodes: []int{http.StatusOK}}
	response, err := c.Glance.client.Get(ctx, c.Glance.client.ServiceURL("images", id, "file"), nil, options)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	return io.ReadAll(io.LimitReader(response.Body, limit))
}

// UploadImageData fills an image.
func (c *Client) UploadImageData(ctx context.Context, id string, data io.Reader) error {
	return c.Glance.request(ctx, http.MethodPut, "images/"+id+"/file", gophercloud.RequestOpts{
		RawBody:     data,
		MoreHeaders: map[string]string{"Content-Type": "application/octet-stream"},
	})
}
