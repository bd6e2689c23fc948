package openstack

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/hatalos/pulumi-hatalos/internal/input"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/desired"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
	"github.com/hatalos/pulumi-hatalos/internal/plugin"
	"github.com/hatalos/pulumi-hatalos/providers"
	"github.com/hatalos/pulumi-hatalos/providers/openstack/internal/octavia"
	"github.com/hatalos/pulumi-hatalos/providers/openstack/internal/prebuild"
	"github.com/hatalos/pulumi-hatalos/providers/openstack/internal/property"
	"github.com/hatalos/pulumi-hatalos/providers/openstack/internal/routed"
	"github.com/hatalos/pulumi-hatalos/providers/openstack/internal/servers"
	"github.com/hatalos/pulumi-hatalos/providers/openstack/internal/sharedwire"
	"github.com/hatalos/pulumi-hatalos/providers/openstack/internal/tags"
)

// Name is the platform's.
const Name = "openstack"

// reservedAddresses counts the network and broadcast addresses, the router, three DHCP servers, the VIP, two amphorae
// and the one that replaces either.
const reservedAddresses = 10

// backend adds what holds in every topology to the one that the args chose.
type backend struct {
	topology     providers.Backend
	args         *Args
	servers      servers.Settings
	antiAffinity AntiAffinity
}

// Inspect reads and checks the args, and chooses the topology. No other code asks which that is.
func Inspect(in *providers.Inputs, args *Args) providers.Backend {
	b := &backend{args: args, antiAffinity: oneOf(&in.List, property.AntiAffinity, args.AntiAffinity, AntiAffinitySoft, AntiAffinityStrict, AntiAffinityNone)}
	b.servers = servers.Settings{
		Image:  in.String(property.Image, args.Image),
		Format: parseImageFormat(&in.List, property.ImageFormat, args.ImageFormat),

		GroupPolicy: map[AntiAffinity]string{AntiAffinitySoft: "soft-anti-affinity", AntiAffinityStrict: "anti-affinity"}[b.antiAffinity],
		VolumeType:  in.String(property.VolumeType, args.VolumeType),
		ConfigDrive: args.ConfigDrive,
	}
	settings, sharedNetwork := routedSettings(in, args, b.servers), in.String(property.SharedNetwork, args.SharedNetwork)
	tags.Check(&in.List, "tags", in.Tags)

	if len(args.Regions) > 0 {
		b.topology = sharedwire.Inspect(in, sharedWireSettings(in, args.Regions, sharedNetwork, settings))
		return b
	}
	if input.Given(sharedNetwork) {
		in.Addf(property.SharedNetwork, "needs openstack.regions; list them, each with a name and a number, or remove this")
	}
	b.topology = routed.Inspect(in, settings)
	return b
}

func (b *backend) Describe() plan.Platform {
	platform := b.topology.Describe()
	platform.Name, platform.Drivers = Name, []string{octavia.Amphora, octavia.OVN}
	platform.CreatesMachines, platform.CloudController, platform.OpenMetadata = true, true, true
	platform.AsksForDHCP, platform.UploadsImages, platform.FurtherNetworks = true, true, true
	platform.ReservedAddresses, platform.UserDataLimit = reservedAddresses, servers.UserDataLimit
	return platform
}

func (b *backend) CheckCluster(in *providers.Inputs, cluster *plan.Cluster) providers.Blueprint {
	blueprint := b.topology.CheckCluster(in, cluster)
	if input.Given(b.servers.VolumeType) && !slices.ContainsFunc(cluster.Pools, func(p *plan.Pool) bool { return p.DiskGB > 0 }) {
		in.Addf(property.VolumeType, "no pool boots from a volume; set diskGb on a pool, or remove this")
	}
	blueprint.Disposal = desired.ShutDown
	blueprint.Frozen = append(blueprint.Frozen,
		providers.Frozen{Path: property.AntiAffinity, Value: input.Of(string(b.antiAffinity)), Why: "a server cannot change its group"})
	return blueprint
}

func (b *backend) CheckEndpoint(in *providers.Inputs, endpoint plan.Endpoint, members []providers.Member) providers.Network {
	in.RefuseForEndpoint(map[string]bool{
		property.Image:        input.Given(b.servers.Image),
		property.ImageFormat:  b.servers.Format != "",
		property.AntiAffinity: b.args.AntiAffinity != "",
		property.VolumeType:   input.Given(b.servers.VolumeType),
		property.ConfigDrive:  b.args.ConfigDrive,
		property.CloudConfig:  b.args.CloudConfig != nil,
	})
	network := b.topology.CheckEndpoint(in, endpoint, members)
	for _, obstacle := range in.Obstacles { // An endpoint has no Guard.
		in.Addf(obstacle.Path, "%s", obstacle.Reason)
	}
	return network
}

// FindBalancers answers the query that a cluster's add-ons have stored with the load balancers of its Services.
func FindBalancers(ctx context.Context, stored json.RawMessage) (found []string, fix string, err error) {
	var query octavia.Query
	if err = json.Unmarshal(stored, &query); err == nil {
		found, err = query.Find(ctx)
	}
	return found, "delete their Services, or if the cluster is down run `openstack loadbalancer delete --cascade <id>`", err
}

// Steps are the platform's own custom resources.
func Steps() []plugin.Custom { return prebuild.Steps }
