package cloudaddons

import (
	"net/netip"
	"strconv"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/hatalos/pulumi-hatalos/internal/input"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
	"github.com/hatalos/pulumi-hatalos/providers"
	"github.com/hatalos/pulumi-hatalos/providers/openstack/internal/binding"
	"github.com/hatalos/pulumi-hatalos/providers/openstack/internal/firewall"
)

// The ports on which Kubernetes offers Services to load balancers.
const firstNodePort, lastNodePort = 30000, 32767

// opening admits some ranges to ports of the nodes in one group.
type opening struct {
	plan.Rule
	from  input.List[netip.Prefix]
	group pulumi.StringInput
}

func openingsIn(cluster *plan.Cluster, region Region) []opening {
	var openings []opening
	if region.Firewall.IngressID() != nil {
		for _, port := range plan.IngressPorts {
			openings = append(openings, opening{plan.Rule{
				Name: "ingress-" + strconv.Itoa(port), Description: "Ingress", Protocol: plan.TCP, FirstPort: port, LastPort: port,
			}, cluster.Addons.Ingress.Clients, region.Firewall.IngressID()})
		}
	}
	if region.Balancers != nil {
		// An amphora calls from an address of its own in the nodes' subnet.
		for _, protocol := range []plan.Protocol{plan.TCP, plan.UDP} {
			openings = append(openings, opening{plan.Rule{
				Name: "node-ports-" + string(protocol), Description: "Load balancers of Services",
				Protocol: protocol, FirstPort: firstNodePort, LastPort: lastNodePort,
			}, cluster.Network.Nodes, region.Firewall.Group(cluster.WorkloadRole()).ID()})
		}
	}
	return openings
}

func openPorts(scope providers.Scope, cluster *plan.Cluster, regions []Region) ([]pulumi.Resource, error) {
	var rules []pulumi.Resource
	for _, region := range regions {
		for _, o := range openingsIn(cluster, region) {
			made, err := firewall.NewRangeRules(scope.Within(region.Key), o.Name, o.Rule, o.from, binding.SecGroupRuleArgs{
				Region: region.Name.ToStringOutput().ToStringPtrOutput(), SecurityGroupID: o.group,
			})
			if err != nil {
				return nil, err
			}
			rules = append(rules, made...)
		}
	}
	return rules, nil
}
