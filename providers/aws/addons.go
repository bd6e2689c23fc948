package aws

import (
	"strconv"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/hatalos/pulumi-hatalos/internal/input"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
	"github.com/hatalos/pulumi-hatalos/providers"
)

func checkAddons(in *providers.Inputs, cluster *plan.Cluster) {
	if cluster.Addons.On[plan.CSI] && !cluster.CloudController {
		in.Addf(plan.CSI.Path(), "on AWS it learns each node's instance from the cloud controller, and shares its role; set %s too",
			plan.CloudController.Path())
	}
}

func (s *site) NewAddons(pulumi.StringOutput) (providers.CloudAddons, error) {
	region := providers.StringOutput(input.Value[string]{V: s.backend.region.name, Unknown: !s.backend.region.known()})
	made := providers.CloudAddons{Addons: cloudAddons(s.cluster, region, s.clusterID()), OwnsNetwork: !s.adopted, HasDefaultClass: s.cluster.Addons.On[plan.CSI]}
	ingress := s.cluster.Addons.Ingress
	if len(ingress.Pools) == 0 {
		return made, nil
	}
	for _, port := range plan.IngressPorts {
		rules, err := admitRanges(s.scope, "ingress-"+strconv.Itoa(port)+"-from", s.roleGroups[ingress.Pools[0].Role], port, ingress.Clients)
		if err != nil {
			return made, err
		}
		made.Rules = append(made.Rules, rules...)
	}
	return made, nil
}
