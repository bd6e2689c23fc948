package lookup

import (
	"github.com/hatalos/pulumi-hatalos/providers"
	"github.com/hatalos/pulumi-hatalos/providers/openstack/internal/binding"
	"github.com/hatalos/pulumi-hatalos/providers/openstack/internal/direct"
)

// Session asks Keystone about the provider's own.
func (c Cloud) Session() (binding.AuthScope, error) {
	return binding.LookupAuthScope(c.in.Ctx, binding.AuthScopeQuery{Region: c.region, Name: "hatalos", WithToken: true}, c.parent)
}

// Login lends a session's token to the package's own calls.
func (c Cloud) Login(session binding.AuthScope) direct.Login {
	return direct.Login{Token: session.Token, CAFile: c.Setting("cacertFile")}
}

// Setting returns one of the stack's settings for the provider. It is empty if the caller has passed a provider of its own.
func (c Cloud) Setting(name string) (value string) {
	if !providers.HasOwnProvider(c.in.Parent, "openstack") {
		value, _ = c.in.Ctx.GetConfig("openstack:" + name)
	}
	return value
}
