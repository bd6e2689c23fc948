package openstack

import (
	"fmt"
	"net/netip"
	"slices"
	"strconv"

	binding "github.com/hatalos/pulumi-hatalos/internal/bindings/openstack"
	"github.com/hatalos/pulumi-hatalos/internal/input"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
	"github.com/hatalos/pulumi-hatalos/providers"
)

const (
	pathRegions       = "openstack.regions"
	pathSharedNetwork = "openstack.sharedNetwork"
)

// defaultSharedRange gives each region a public and a private /21.
var defaultSharedRange = netip.MustParsePrefix("172.16.0.0/16")

// region is what one of a cluster's listed regions said about the inputs.
type region struct {
	// backend is the cluster's, with this region's name, external network and image.
	*backend

	// imagePath and externalPath are where the user wrote those: for this region, or for all.
	imagePath, externalPath string
	sharedID                input.Value[string]
	sharedMTU               int
	// externalIPv6 is a subnet of the external network. It is looked up only for a dual-stack cluster.
	externalIPv6 input.Value[string]
}

// regional reports whether the cluster lists its regions.
func (b *backend) regional() bool { return len(b.args.Regions) > 0 }

// inspectRegions looks up each region's networks.
func (b *backend) inspectRegions(in *providers.Inputs, platform *plan.Platform) {
	b.refuseSingleRegionSettings(in)
	requests := make([]plan.RegionRequest, len(b.args.Regions))
	for i, given := range b.args.Regions {
		requests[i] = plan.RegionRequest{Name: given.Name, Number: given.Number}
	}
	platform.Regions = plan.ParseRegions(&in.List, pathRegions, requests)
	platform.Kinds, platform.DefaultNodeRange = []plan.Kind{plan.VIP, plan.Octavia, plan.DNS}, defaultSharedRange

	shared, external := in.String(pathSharedNetwork, b.args.SharedNetwork), in.String(pathExternalNetwork, b.args.ExternalNetwork)
	b.regions = map[string]*region{}
	for i, planned := range platform.Regions {
		if in.Has(planned.Path + ".name") {
			continue
		}
		given, local := b.args.Regions[i], *b
		r := &region{backend: &local}
		r.region = planned.Name
		r.imagePath, r.image = override(pathImage, b.image, planned.Path+".image", in.String(planned.Path+".image", given.Image))
		platform.OwnImage = platform.OwnImage || input.Given(r.image)

		var name input.Value[string]
		ownPath := planned.Path + ".externalNetwork"
		if r.externalPath, name = override(pathExternalNetwork, external, ownPath, in.String(ownPath, given.ExternalNetwork)); input.Given(name) {
			r.external = r.cloud(in).externalNetwork(r.externalPath, name)
		} else {
			in.Addf(pathExternalNetwork, "is required for public ports and the routers; `openstack network list --external` shows the choices")
		}
		ownPath = planned.Path + ".sharedNetwork"
		if path, name := override(pathSharedNetwork, shared, ownPath, in.String(ownPath, given.SharedNetwork)); input.Given(name) {
			r.sharedID, r.sharedMTU = r.cloud(in).sharedNetwork(path, name)
		} else {
			in.Addf(pathSharedNetwork, "is required with regions; name the layer 2 network that joins them, such as OVHcloud's vRack")
		}
		b.regions[planned.Name] = r
	}
}

// override returns a region's own setting if it has one, or else the cluster's, with its path.
func override(path string, value input.Value[string], ownPath string, own input.Value[string]) (string, input.Value[string]) {
	if input.Given(own) {
		return ownPath, own
	}
	return path, value
}

func (b *backend) refuseSingleRegionSettings(in *providers.Inputs) {
	for _, setting := range []struct {
		path  string
		given bool
		why   string
	}{
		{pathRegion, b.region != "", "each pool names its region"},
		{pathSubnet, input.Given(in.String(pathSubnet, b.args.SubnetID)), "the cluster makes its subnets on sharedNetwork"},
		{pathIPv6Subnet, input.Given(in.String(pathIPv6Subnet, b.args.IPv6SubnetID)), "the cluster makes its subnets on sharedNetwork"},
		{pathMTU, b.args.MTU != 0, "nodes take that of sharedNetwork"},
		{pathFloatingIP, input.Given(b.floatingIP), "control planes have public ports, and no floating IP"},
		{pathBalancerFlavor, input.Given(b.balancerFlavor), "there is no load balancer"},
	} {
		if setting.given {
			in.Addf(setting.path, "does not apply with openstack.regions, where %s; remove it", setting.why)
		}
	}
}

func (b *backend) checkRegionalCluster(in *providers.Inputs, cluster *plan.Cluster) []providers.Frozen {
	dualStack := len(cluster.Network.Nodes) > 1 // A range that is still unknown counts too.
	if !dualStack && !cluster.Network.Nodes.Unknown() {
		for _, api := range apisOf(cluster.Endpoint) {
			refuseIPv6(in, api, "the nodes have IPv4 only; give the IPv4 range instead, or add an IPv6 range to network.nodeCidrs")
		}
	}
	for _, planned := range cluster.Regions {
		r := b.regions[planned.Name]
		if r == nil {
			continue
		}
		if dualStack && r.external != nil {
			r.externalIPv6 = r.cloud(in).ipv6SubnetOf(r.externalPath, r.external)
		}
		r.checkMachines(in, r.imagePath, slices.DeleteFunc(slices.Clone(cluster.Pools), func(p *plan.Pool) bool { return p.Region != planned.Name }))
	}
	b.checkVolumeType(in, cluster)
	return b.frozenRegions(cluster)
}

// frozenRegions names regions and pools in its paths, since their places in the lists may change.
func (b *backend) frozenRegions(cluster *plan.Cluster) []providers.Frozen {
	const (
		addresses = "the region's machines have their addresses from it"
		moved     = "the pool's machines would all be made anew at once (to move them, rename the pool in the same edit)"
	)
	frozen := append(b.frozenLayout(), providers.Frozen{
		Path: "endpoint.public", Value: input.Of(strconv.FormatBool(cluster.Endpoint.Public)), Why: "it decides the control planes' subnets",
	})
	for _, planned := range cluster.Regions {
		r, path := b.regions[planned.Name], fmt.Sprintf("%s[name=%s]", pathRegions, planned.Name)
		if r == nil || r.external == nil {
			continue
		}
		frozen = append(frozen,
			providers.Frozen{Path: path + ".number", Value: input.Of(strconv.Itoa(planned.Number)), Why: addresses},
			providers.Frozen{Path: path + ".sharedNetwork", Value: r.sharedID, Why: addresses},
			providers.Frozen{Path: path + ".externalNetwork", Value: r.external.id, Why: addresses},
			providers.Frozen{
				Path: fmt.Sprintf("%s[number=%d].name", pathRegions, planned.Number), Value: input.Of(planned.Name),
				Why: "two regions would have the same addresses at once (give the new region a free number)",
			})
	}
	for _, pool := range cluster.Pools {
		path := fmt.Sprintf("%s[name=%s]", map[plan.Role]string{plan.ControlPlane: "controlPlanes", plan.Worker: "workers"}[pool.Role], pool.Name)
		frozen = append(frozen, providers.Frozen{Path: path + ".region", Value: input.Of(pool.Region), Why: moved})
		if pool.Role == plan.Worker || !cluster.Endpoint.Public {
			frozen = append(frozen, providers.Frozen{Path: path + ".public", Value: input.Of(strconv.FormatBool(pool.Public)), Why: moved})
		}
	}
	return frozen
}

// sharedNetwork returns a network's id and MTU.
func (c cloud) sharedNetwork(path string, given input.Value[string]) (input.Value[string], int) {
	var found binding.NetworkInfo
	if !given.Unknown {
		var err error
		if found, err = c.network(given.V, false); err != nil {
			c.in.Addf(path, "cannot find one network %s%s that is not external; `openstack network list --internal` shows the choices: %s",
				given, c.where(), reason(err, given))
		}
	}
	return input.Value[string]{V: found.ID, Unknown: found.ID == "", Secret: given.Secret}, found.MTU
}

// ipv6SubnetOf returns the id of an IPv6 subnet, the same on each run.
func (c cloud) ipv6SubnetOf(path string, external *externalNetwork) input.Value[string] {
	if external.id.Unknown {
		return external.id
	}
	found, err := binding.LookupSubnetIDs(c.in.Ctx, binding.SubnetIDsQuery{Region: c.region, NetworkID: external.id.V, IPVersion: 6}, c.parent)
	switch {
	case err != nil:
		c.in.Addf(path, "cannot list the subnets of %s%s: %s", external.name, c.where(), reason(err, external.id))
	case len(found.IDs) == 0:
		c.in.Addf(path, "%s%s shows this project no IPv6 subnet, so nodes would have no public IPv6 address; "+
			"name a network that has one, or remove the IPv6 range from network.nodeCidrs", external.name, c.where())
	default:
		return input.Of(slices.Min(found.IDs))
	}
	return input.Value[string]{Unknown: true}
}
