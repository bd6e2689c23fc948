package octavia

import (
	"context"
	"slices"
	"strings"

	"github.com/gophercloud/gophercloud/v2"
	"github.com/gophercloud/gophercloud/v2/openstack/loadbalancer/v2/providers"

	"github.com/hatalos/pulumi-hatalos/providers/openstack/internal/direct"
)

// Session is the way to Octavia, and to the ports of its load balancers. Its JSON is a stored format.
type Session struct {
	direct.Login
	// The URLs end in the API's version.
	OctaviaURL string `json:"octaviaUrl"`
	NeutronURL string `json:"neutronUrl"`
}

// Versioned adds the API's version to a URL from the catalog, which may be empty or have one.
func Versioned(url string) string {
	if url == "" {
		return ""
	}
	return strings.TrimSuffix(strings.TrimSuffix(strings.TrimRight(url, "/"), "/v2.0"), "/v2") + "/v2.0/"
}

// cloud is a session's clients.
type cloud struct {
	direct.Client
	octavia, neutron *gophercloud.ServiceClient
}

func (s Session) open() (cloud, error) {
	client, err := s.Open()
	return cloud{Client: client, octavia: client.At(s.OctaviaURL), neutron: client.At(s.NeutronURL)}, err
}

// Providers lists the drivers that are enabled.
func (s Session) Providers(ctx context.Context) (names []string, err error) {
	ctx, cancel := context.WithTimeout(ctx, direct.AskTimeout)
	defer cancel()
	c, err := s.open()
	if err != nil {
		return nil, err
	}
	pages, err := providers.List(c.octavia, nil).AllPages(ctx)
	if err != nil {
		return nil, err
	}
	listed, err := providers.ExtractProviders(pages)
	for _, driver := range listed {
		names = append(names, driver.Name)
	}
	slices.Sort(names)
	return names, err
}
