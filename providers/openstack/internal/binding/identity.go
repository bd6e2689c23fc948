package binding

import "github.com/pulumi/pulumi/sdk/v3/go/pulumi"

// ApplicationCredential signs in as its maker, in one project and with some of the maker's roles.
type ApplicationCredential struct {
	pulumi.CustomResourceState

	Secret pulumi.StringOutput `pulumi:"secret"`
}

// ApplicationCredentialArgs are the inputs of [NewApplicationCredential]. The plugin makes up a unique name.
type ApplicationCredentialArgs struct {
	Region      pulumi.StringPtrInput   `pulumi:"region"`
	Description pulumi.StringInput      `pulumi:"description"`
	Roles       pulumi.StringArrayInput `pulumi:"roles"`
}

// NewApplicationCredential registers the resource.
func NewApplicationCredential(ctx *pulumi.Context, name string, args ApplicationCredentialArgs, opts ...pulumi.ResourceOption) (*ApplicationCredential, error) {
	return register[ApplicationCredential](ctx, "openstack:identity/applicationCredential:ApplicationCredential", name, args,
		append(opts, pulumi.AdditionalSecretOutputs([]string{"secret"})))
}

// AuthScopeQuery asks about the provider's own session. The name is only a label.
type AuthScopeQuery struct {
	Region *string `pulumi:"region"`
	Name   string  `pulumi:"name"`
	// WithToken asks for the token too.
	WithToken bool `pulumi:"setTokenId"`
}

// AuthScope is what Keystone says of a session.
type AuthScope struct {
	// Token must never be stored or shown.
	Token string `pulumi:"tokenId"`
	// Region is the query's, or else the provider's.
	Region         string `pulumi:"region"`
	ProjectID      string `pulumi:"projectId"`
	UserDomainName string `pulumi:"userDomainName"`
	Roles          []struct {
		Name string `pulumi:"roleName"`
	} `pulumi:"roles"`
	Catalog []struct {
		Type      string `pulumi:"type"`
		Endpoints []struct {
			Interface string `pulumi:"interface"`
			Region    string `pulumi:"region"`
			URL       string `pulumi:"url"`
		} `pulumi:"endpoints"`
	} `pulumi:"serviceCatalogs"`
}

// LookupAuthScope describes the provider's session.
func LookupAuthScope(ctx *pulumi.Context, query AuthScopeQuery, opts ...pulumi.InvokeOption) (AuthScope, error) {
	return invoke[AuthScope](ctx, "openstack:identity/getAuthScope:getAuthScope", query, opts)
}

// PublicURL returns a service's address in a region, or in any if that is empty. It is empty if there is none.
func (s AuthScope) PublicURL(serviceType, region string) string {
	for _, service := range s.Catalog {
		for _, endpoint := range service.Endpoints {
			if service.Type == serviceType && endpoint.Interface == "public" && (region == "" || endpoint.Region == region) {
				return endpoint.URL
			}
		}
	}
	return ""
}

// Lists reports whether the catalog has a service in the session's region, or in any if that is empty.
func (s AuthScope) Lists(serviceType string) bool {
	for _, service := range s.Catalog {
		for _, endpoint := range service.Endpoints {
			if service.Type == serviceType && (s.Region == "" || endpoint.Region == s.Region) {
				return true
			}
		}
	}
	return false
}
