package sharedwire

import (
	"fmt"
	"strconv"

	"github.com/hatalos/pulumi-hatalos/internal/input"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
	"github.com/hatalos/pulumi-hatalos/providers"
	"github.com/hatalos/pulumi-hatalos/providers/openstack/internal/binding"
	"github.com/hatalos/pulumi-hatalos/providers/openstack/internal/cloudaddons"
	"github.com/hatalos/pulumi-hatalos/providers/openstack/internal/firewall"
	"github.com/hatalos/pulumi-hatalos/providers/openstack/internal/lookup"
	"github.com/hatalos/pulumi-hatalos/providers/openstack/internal/property"
	"github.com/hatalos/pulumi-hatalos/providers/openstack/internal/servers"
)

// checkedRegion is all that it takes to build in one region.
type checkedRegion struct {
	*laidRegion
	foundRegion
	flavors servers.Flavors
	// externalIPv6 is a subnet of the external network. It is looked up only for a dual-stack cluster.
	externalIPv6 input.Value[string]
}

// CheckCluster implements providers.Backend.
func (t *Topology) CheckCluster(in *providers.Inputs, cluster *plan.Cluster) providers.Blueprint {
	dualStack := len(cluster.Network.Nodes) > 1 // A range that is still unknown counts too.
	checkEndpoint(in, cluster.Endpoint, dualStack || cluster.Network.Nodes.Unknown())

	var regions []checkedRegion
	for _, laid := range layOut(&in.List, t.listed, cluster) {
		found, valid := t.found[laid.Path]
		if !valid {
			continue
		}
		region, name := checkedRegion{laidRegion: laid, foundRegion: found}, binding.Region(laid.Name)
		if dualStack && found.external != nil {
			region.externalIPv6 = lookup.In(in, name).IPv6SubnetOf(found.externalPath, found.external)
		}
		region.flavors = servers.LookUp(in, name, found.servers, found.imagePath, cluster, laid.Pools)
		if cloudaddons.CallsCloud(cluster) && len(laid.Key) > cloudaddons.MaxRegionKey {
			in.Addf(laid.Path+".name", "the add-ons are named after it, which allows %d characters; give the region's id", cloudaddons.MaxRegionKey)
		}
		regions = append(regions, region)
	}

	var addons cloudaddons.Config
	if len(regions) > 0 {
		addons = cloudaddons.Check(in, cluster, t.settings.CloudConfig, binding.Region(regions[0].Name))
	}
	return providers.Blueprint{
		Frozen: frozenSettings(cluster, regions),
		NewSite: func(scope providers.Scope, schematics providers.Schematics) (providers.Site, error) {
			s := &site{scope: scope, cluster: cluster, addons: addons}
			return s, s.addRegions(regions, t.settings, schematics)
		},
	}
}

func checkEndpoint(in *providers.Inputs, e plan.Endpoint, mayHaveIPv6 bool) {
	if !e.Kind.Shared && !in.Has("endpoint.kind") {
		in.Addf("endpoint.kind", "a cluster that lists its regions has a VIP in each, since a load balancer lives in one; "+
			"remove it, and set endpoint.dnsName for a name of your own")
	}
	if input.Given(e.VIP) {
		in.Addf("endpoint.vip", "each region's VIP follows from its number and network.nodeCidrs; remove it")
	}
	if !e.Public && len(e.Access.Kubernetes)+len(e.Access.Talos) > 0 {
		in.Addf("access", "only public ports have a firewall, so a private endpoint is open to the whole shared network; remove it")
	}
	if !mayHaveIPv6 {
		for _, api := range firewall.APIsOf(e) {
			firewall.RefuseIPv6(in, api, "the nodes have IPv4 only; give the IPv4 range instead, or add an IPv6 range to network.nodeCidrs")
		}
	}
}

// frozenSettings names regions and pools in its paths, since their places in the lists may change.
func frozenSettings(cluster *plan.Cluster, regions []checkedRegion) []providers.Frozen {
	const (
		addresses = "the region's machines have their addresses from it"
		moved     = "the pool's machines would all be made anew at once (to move them, rename the pool in the same edit)"
	)
	frozen := []providers.Frozen{
		{Path: property.Regions, Value: input.Of("a list of regions"), Why: property.AllServersAnew},
		{Path: "endpoint.public", Value: input.Of(strconv.FormatBool(cluster.Endpoint.Public)), Why: "it decides the control planes' subnets"},
	}
	for _, r := range regions {
		if r.external == nil {
			continue
		}
		path := fmt.Sprintf("%s[name=%s]", property.Regions, r.Name)
		frozen = append(frozen,
			providers.Frozen{Path: path + ".number", Value: input.Of(strconv.Itoa(r.Number)), Why: addresses},
			providers.Frozen{Path: path + ".sharedNetwork", Value: r.sharedID, Why: addresses},
			providers.Frozen{Path: path + ".externalNetwork", Value: r.external.ID, Why: addresses},
			providers.Frozen{
				Path: fmt.Sprintf("%s[number=%d].name", property.Regions, r.Number), Value: input.Of(r.Name),
				Why: "two regions would have the same addresses at once (give the new region a free number)",
			})
	}
	for _, pool := range cluster.Pools {
		path := pool.NamedPath()
		frozen = append(frozen, providers.Frozen{Path: path + ".region", Value: input.Of(pool.Region), Why: moved})
		if pool.Role == plan.Worker || !cluster.Endpoint.Public {
			frozen = append(frozen, providers.Frozen{Path: path + ".public", Value: input.Of(strconv.FormatBool(pool.Public)), Why: moved})
		}
	}
	return frozen
}
