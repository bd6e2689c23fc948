// Package sharedwire builds a cluster over several regions, on a layer 2 network that they share and that has no DHCP.
// Each region has its own subnets and its own VIP. Only the public ports have a firewall.
package sharedwire

import (
	"net/netip"

	"github.com/hatalos/pulumi-hatalos/internal/input"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
	"github.com/hatalos/pulumi-hatalos/internal/problem"
	"github.com/hatalos/pulumi-hatalos/providers"
	"github.com/hatalos/pulumi-hatalos/providers/openstack/internal/binding"
	"github.com/hatalos/pulumi-hatalos/providers/openstack/internal/cloudaddons"
	"github.com/hatalos/pulumi-hatalos/providers/openstack/internal/lookup"
	"github.com/hatalos/pulumi-hatalos/providers/openstack/internal/octavia"
	"github.com/hatalos/pulumi-hatalos/providers/openstack/internal/property"
	"github.com/hatalos/pulumi-hatalos/providers/openstack/internal/servers"
)

// Settings are the inputs of this topology.
type Settings struct {
	Regions []RegionSettings
	// These hold for each region that has none of its own.
	SharedNetwork, ExternalNetwork input.Value[string]
	Nameservers                    input.List[string]
	Servers                        servers.Settings
	CloudConfig                    *cloudaddons.Args
}

// RegionSettings are the inputs of one region.
type RegionSettings struct {
	Name                                  string
	Number                                int
	SharedNetwork, ExternalNetwork, Image input.Value[string]
}

// Topology is the settings, and what the cloud said about them.
type Topology struct {
	settings Settings
	listed   []listedRegion
	// found has an entry for each region whose name is valid, by its path.
	found map[string]foundRegion
}

// foundRegion is what one region said about the inputs.
type foundRegion struct {
	// imagePath and externalPath are where the user wrote those: for this region, or for all.
	imagePath, externalPath string
	servers                 servers.Settings
	external                *lookup.ExternalNetwork
	sharedID                input.Value[string]
	sharedMTU               int
}

// Inspect looks up each region's networks.
func Inspect(in *providers.Inputs, settings Settings) *Topology {
	t := &Topology{settings: settings, listed: parseRegions(&in.List, property.Regions, settings.Regions), found: map[string]foundRegion{}}
	for i, region := range t.listed {
		if !in.Has(region.Path + ".name") {
			t.found[region.Path] = t.find(in, region, settings.Regions[i])
		}
	}
	return t
}

func (t *Topology) find(in *providers.Inputs, region listedRegion, own RegionSettings) foundRegion {
	cloud, found := lookup.In(in, binding.Region(region.Name)), foundRegion{servers: t.settings.Servers}
	// The shared network has no metadata service.
	found.servers.ConfigDrive = true
	found.imagePath, found.servers.Image = override(property.Image, t.settings.Servers.Image, region.Path+".image", own.Image)

	var name input.Value[string]
	found.externalPath, name = override(property.ExternalNetwork, t.settings.ExternalNetwork, region.Path+".externalNetwork", own.ExternalNetwork)
	if input.Given(name) {
		found.external = cloud.ExternalNetwork(found.externalPath, name)
	} else {
		in.Addf(property.ExternalNetwork, "is required for public ports and the routers; `openstack network list --external` shows the choices")
	}
	if path, name := override(property.SharedNetwork, t.settings.SharedNetwork, region.Path+".sharedNetwork", own.SharedNetwork); input.Given(name) {
		found.sharedID, found.sharedMTU = cloud.InternalNetwork(path, name)
	} else {
		in.Addf(property.SharedNetwork, "is required with regions; name the layer 2 network that joins them, such as OVHcloud's vRack")
	}
	return found
}

// override returns a region's own setting if it has one, or else the cluster's, with its path.
func override(path string, value input.Value[string], ownPath string, own input.Value[string]) (string, input.Value[string]) {
	if input.Given(own) {
		return ownPath, own
	}
	return path, value
}

// Describe returns the topology's part of what planning must know.
func (t *Topology) Describe() plan.Platform {
	platform := plan.Platform{
		// The other kinds are refused with a reason.
		Kinds: []plan.Kind{plan.VIP, octavia.Kind, plan.DNS},
		// This gives each region a public and a private /21.
		DefaultNodeRange: netip.MustParsePrefix("172.16.0.0/16"),
		Place: func(problems *problem.List, cluster *plan.Cluster) map[*plan.Pool]plan.Placement {
			l := layOut(problems, t.listed, cluster)
			l.warnOfRegionLoss(problems, cluster)
			return l.placements(cluster)
		},
	}
	for _, found := range t.found {
		platform.OwnImage = platform.OwnImage || input.Given(found.servers.Image)
	}
	return platform
}

// CheckEndpoint implements providers.Backend.
func (*Topology) CheckEndpoint(in *providers.Inputs, _ plan.Endpoint, _ []providers.Member) providers.Network {
	in.Addf(property.Regions, "an endpoint over your own machines lives in one region; remove it, and give subnetId")
	return nil
}
