package api

import (
	"context"

	"github.com/gophercloud/gophercloud/v2"
)

// Keystone is the service that the session logged in to.
func (c *Client) Keystone() Service {
	session := c.Nova.client.ProviderClient
	return Service{client: &gophercloud.ServiceClient{ProviderClient: session, Endpoint: session.IdentityBase + "v3/"}}
}

// Roles lists Keystone's roles, for an administrator.
func (c *Client) Roles(ctx context.Context) ([]Object, error) {
	return list[Object](ctx, c.Keystone(), "roles", "roles")
}

// URL is where the service's paths start.
func (s Service) URL() string { return s.client.ResourceBaseURL() }
