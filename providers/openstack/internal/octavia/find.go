package octavia

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/gophercloud/gophercloud/v2"
	keystone "github.com/gophercloud/gophercloud/v2/openstack"
	"github.com/gophercloud/gophercloud/v2/openstack/loadbalancer/v2/loadbalancers"
	"github.com/gophercloud/gophercloud/v2/pagination"

	"github.com/hatalos/pulumi-hatalos/providers/openstack/internal/cloudconf"
	"github.com/hatalos/pulumi-hatalos/providers/openstack/internal/direct"
)

// Query is how to find a cluster's load balancers, with the cloud controller's own credentials. Its JSON is a stored format.
type Query struct {
	Auth    cloudconf.Auth `json:"auth"`
	Regions []string       `json:"regions"`
	// ClusterID is in the name of each of them.
	ClusterID string `json:"clusterId"`
}

// Find lists the load balancers of Services. A region without Octavia has none.
func (q Query) Find(ctx context.Context) ([]string, error) {
	provider, err := signIn(ctx, q.Auth)
	if err != nil {
		return nil, err
	}
	var found []string
	for _, region := range q.Regions {
		client, err := keystone.NewLoadBalancerV2(provider, gophercloud.EndpointOpts{Region: region})
		if _, missing := errors.AsType[*gophercloud.ErrEndpointNotFound](err); missing {
			continue
		} else if err != nil {
			return nil, err
		}
		balancers, err := list(ctx, client, loadbalancers.ListOpts{})
		if err != nil {
			return nil, err
		}
		for _, balancer := range balancers {
			if strings.HasPrefix(balancer.Name, "kube_service_"+q.ClusterID+"_") {
				found = append(found, fmt.Sprintf("%s (%s) in %s", balancer.Name, balancer.ID, region))
			}
		}
	}
	return found, nil
}

// list turns the pages by marker, since the links in a page often name a host behind the cloud's proxy.
func list(ctx context.Context, client *gophercloud.ServiceClient, options loadbalancers.ListOpts) (all []loadbalancers.LoadBalancer, err error) {
	for more := true; more && err == nil; {
		more = false
		err = loadbalancers.List(client, options).EachPage(ctx, func(_ context.Context, page pagination.Page) (bool, error) {
			balancers, listErr := loadbalancers.ExtractLoadBalancers(page)
			next, linkErr := page.NextPageURL()
			if all = append(all, balancers...); len(balancers) > 0 {
				options.Marker, more = all[len(all)-1].ID, next != ""
			}
			return false, errors.Join(listErr, linkErr)
		})
	}
	return all, err
}

func signIn(ctx context.Context, auth cloudconf.Auth) (*gophercloud.ProviderClient, error) {
	provider, err := keystone.NewClient(auth.URL)
	if err != nil {
		return nil, err
	}
	provider.HTTPClient.Transport = direct.TransportTrusting(auth.CA)
	return provider, keystone.AuthenticateV3(ctx, provider, &gophercloud.AuthOptions{
		ApplicationCredentialID: auth.CredentialID, ApplicationCredentialSecret: auth.CredentialSecret,
		Username: auth.Username, Password: auth.Password, DomainName: auth.UserDomain, TenantID: auth.ProjectID,
	}, gophercloud.EndpointOpts{})
}
