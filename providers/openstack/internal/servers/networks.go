package servers

import (
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/hatalos/pulumi-hatalos/internal/input"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
	"github.com/hatalos/pulumi-hatalos/providers"
	"github.com/hatalos/pulumi-hatalos/providers/openstack/internal/binding"
	"github.com/hatalos/pulumi-hatalos/providers/openstack/internal/lookup"
	"github.com/hatalos/pulumi-hatalos/providers/openstack/internal/tags"
)

// findNetworks returns the ids of a pool's further networks, and refuses one that would disturb the nodes' own.
func findNetworks(in *providers.Inputs, cloud lookup.Cloud, cluster *plan.Cluster, pool *plan.Pool) (ids input.List[string]) {
	path, ranges := pool.Path+".networks", cluster.Network
	taken := slices.Concat(ranges.Nodes.Known(), ranges.Pods.Known(), ranges.Services.Known())
	ranksRoutes := slices.ContainsFunc(slices.Concat(cluster.Patches, pool.Patches), func(patch plan.Patch) bool {
		return patch.Text.Unknown || strings.Contains(patch.Text.V, "routeMetric")
	})
	for _, name := range pool.Networks {
		id, _ := cloud.InternalNetwork(path, name)
		for _, subnet := range cloud.IPv4SubnetsOf(path, id) {
			if slices.ContainsFunc(taken, subnet.CIDR.V.Overlaps) {
				in.Addf(path, "%s has the range %s, which overlaps one that the nodes have already; use another network, or move network.nodeCidrs", name, subnet.CIDR)
			}
			if taken = append(taken, subnet.CIDR.V); subnet.Gateway.IsValid() && !ranksRoutes {
				in.Obstacles.ToMachines(cluster.NodesOf(pool), path, "%s has a gateway, which could take the nodes' default route; run "+
					"`openstack subnet set --gateway none %s`, or in a patch give that link's DHCP a routeMetric above 1024", name, subnet.ID)
			}
		}
		ids = append(ids, id)
	}
	return ids
}

// newFurtherPorts gives each the pool's security groups. The project's default one would open the node to its other members.
func (s *Servers) newFurtherPorts(node plan.Node) (networks []binding.InstanceNetwork, err error) {
	names, err := providers.NameEntries(s.Scope, node.Key+"-port", node.Pool.Networks)
	if err != nil {
		return nil, err
	}
	for i, id := range s.Flavors[node.Pool].networkIDs {
		port, err := binding.NewPort(s.Scope.Ctx, s.Scope.Child(names[i].Name), binding.PortArgs{
			Region: s.Region.Input(), Name: pulumi.String(node.Hostname + "-further"), Tags: tags.List(s.Scope.Tags, node.Pool.Tags),
			NetworkID: providers.StringOutput(id), SecurityGroupIDs: s.Firewall.GroupsOf(node.Pool),
		}, s.Scope.Options(names[i].Aliases)...)
		if err != nil {
			return nil, err
		}
		networks = append(networks, binding.InstanceNetwork{Port: port.ID()})
	}
	return networks, nil
}
