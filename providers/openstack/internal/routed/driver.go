package routed

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/hatalos/pulumi-hatalos/internal/plan"
	"github.com/hatalos/pulumi-hatalos/providers"
	"github.com/hatalos/pulumi-hatalos/providers/openstack/internal/lookup"
	"github.com/hatalos/pulumi-hatalos/providers/openstack/internal/octavia"
	"github.com/hatalos/pulumi-hatalos/providers/openstack/internal/property"
)

// driver is what the cloud said about an endpoint's load balancer. It is zero without one.
type driver struct {
	// name is the cloud's for the provider.
	name string
	// session is zero if the package cannot call Octavia itself.
	session octavia.Session
}

// chooseDriver takes a cloud that does not say what it offers to offer what the program asks for.
func (t *Topology) chooseDriver(in *providers.Inputs, endpoint plan.Endpoint) driver {
	named := t.settings.BalancerProvider
	switch {
	case named != "" && !endpoint.Kind.Balanced:
		in.Addf(property.BalancerProvider, "needs endpoint.kind octavia; remove it")
		return driver{}
	case !endpoint.Kind.Balanced:
		return driver{}
	case named != "" && (named == octavia.OVN || endpoint.Driver == octavia.OVN):
		in.Addf(property.BalancerProvider, "OVN has rules of its own; remove this, and choose OVN with %s: ovn", plan.DriverPath)
		return driver{}
	}
	path, names := plan.DriverPath, octavia.NamesOf(endpoint.Driver)
	if named != "" {
		path, names = property.BalancerProvider, []string{named}
	}

	session, offered := t.askOctavia(in)
	if i := slices.IndexFunc(names, func(name string) bool { return slices.Contains(offered, name) }); i >= 0 {
		return driver{names[i], session}
	}
	if len(offered) > 0 {
		fix := fmt.Sprintf("set %s to one of those", property.BalancerProvider)
		if slices.Contains(offered, octavia.OVN) {
			fix = fmt.Sprintf("set %s to ovn, or %s to another", plan.DriverPath, property.BalancerProvider)
		} else if endpoint.Driver == octavia.OVN {
			fix = "remove it"
		}
		in.Addf(path, "the cloud's Octavia has no provider %s, only %s; %s", names[0], strings.Join(offered, ", "), fix)
	}
	return driver{name: names[0]}
}

// askOctavia returns a session that works and the providers, or neither.
func (t *Topology) askOctavia(in *providers.Inputs) (octavia.Session, []string) {
	cloud := lookup.In(in, t.settings.Region)
	scope, err := cloud.Session()
	if err != nil || scope.ProjectID == "" {
		return octavia.Session{}, nil
	}
	var overrides map[string]string
	_ = json.Unmarshal([]byte(cloud.Setting("endpointOverrides")), &overrides) // It is mostly empty, and the provider refuses a wrong one.
	urlOf := func(service string) string {
		return cmp.Or(overrides[service], octavia.Versioned(scope.PublicURL(service, scope.Region)))
	}
	session := octavia.Session{Login: cloud.Login(scope), OctaviaURL: urlOf(octavia.ServiceType), NeutronURL: urlOf("network")}
	if session.OctaviaURL == "" && !scope.Lists(octavia.ServiceType) {
		in.Obstacles.ToCluster("endpoint.kind", "the cloud's catalog has no Octavia in this region; set it to vip, which needs no load balancer")
		return octavia.Session{}, nil
	}
	if session.Token == "" {
		return octavia.Session{}, nil
	}
	offered, err := session.Providers(in.Ctx.Context())
	if err != nil {
		_ = in.Ctx.Log.Debug("the package cannot call Octavia itself: "+err.Error(), nil) // A lost line of the log is no reason to stop.
		return octavia.Session{}, nil
	}
	return session, offered
}
