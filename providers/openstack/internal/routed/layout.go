package routed

import (
	"net/netip"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumix"

	"github.com/hatalos/pulumi-hatalos/internal/input"
	"github.com/hatalos/pulumi-hatalos/providers"
	"github.com/hatalos/pulumi-hatalos/providers/openstack/internal/firewall"
	"github.com/hatalos/pulumi-hatalos/providers/openstack/internal/octavia"
	"github.com/hatalos/pulumi-hatalos/providers/openstack/internal/prebuild"
	"github.com/hatalos/pulumi-hatalos/providers/openstack/internal/tags"
)

// idleTimeout replaces Octavia's 50 seconds, which cut quiet watches and log streams. It is the kubelet's own limit.
const idleTimeout = 4 * time.Hour

// connectTimeout replaces Octavia's 5 seconds, for which a call would hang on a dead member that the monitor has yet
// to drop, before it went to another. It leaves time to send a lost SYN again.
const connectTimeout = 1500 * time.Millisecond

// layOut returns the settings of an API's listener and pool, and apart from them its allow-list, which may be unknown or secret.
func (b *balancer) layOut(api firewall.API) (octavia.API, input.List[netip.Prefix]) {
	laid := octavia.API{Key: api.Name, Name: b.scope.Label + "-" + api.Name, Port: api.Port, MemberPort: api.MemberPort}
	if b.ovn() { // It has that one method, ignores timeouts and refuses allow-lists.
		laid.Method = "SOURCE_IP_PORT"
		return laid, nil
	}
	laid.Method, laid.IdleTimeout, laid.ConnectTimeout = "ROUND_ROBIN", int(idleTimeout.Milliseconds()), int(connectTimeout.Milliseconds())
	return laid, firewall.WithNodes(api.Allowed, b.network.cidr)
}

// prebuild registers the step that makes the load balancer with some APIs, under a part of a child's name.
func (b *balancer) prebuild(name string, apis []firewall.API, members []providers.Member, opts ...pulumi.ResourceOption) (err error) {
	session, addresses := b.network.driver.session, pulumi.StringMap{}
	for _, member := range members {
		addresses[member.Key] = member.Address
	}
	var laidOut pulumix.Array[octavia.API]
	for _, api := range apis {
		laid, allowed := b.layOut(api)
		laidOut = append(laidOut, pulumix.Apply2(providers.StringArray(allowed).ToStringArrayOutput(), addresses.ToStringMapOutput(),
			func(allowed []string, members map[string]string) octavia.API {
				laid.Allowed, laid.Members = allowed, members
				return laid
			}))
	}
	portID, vip := providers.OrEmpty(nil), providers.OrEmpty(providers.Optional(b.spec.VIP))
	if b.vip != nil {
		portID, vip = b.vip.id, providers.OrEmpty(nil)
	}
	layout := pulumix.Apply5(b.network.subnetID.ToStringOutput(), portID, vip, providers.StringOutput(b.network.balancerFlavor), laidOut,
		func(subnetID, portID, vip, flavorID string, apis []octavia.API) octavia.Layout {
			return octavia.Layout{
				Name: b.label(), Provider: b.providerName(), FlavorID: flavorID, Tags: tags.Flatten(b.scope.Tags),
				SubnetID: subnetID, PortID: portID, VIP: vip, APIs: apis,
			}
		})
	b.prebuilt, err = prebuild.New(b.scope, name, b.network.region, session, layout, opts...)
	return err
}
