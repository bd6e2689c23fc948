package aws

import (
	"strconv"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/hatalos/pulumi-hatalos/internal/addons"
	"github.com/hatalos/pulumi-hatalos/internal/input"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
	"github.com/hatalos/pulumi-hatalos/providers"
)

// storageActions are what the EBS driver needs besides the cloud controller's.
var storageActions = map[string][]string{
	"ec2": {
		"CopyVolumes", "CreateSnapshot", "DeleteSnapshot", "DeleteTags", "DescribeInstanceTypes", "DescribeSnapshots",
		"DescribeVolumeStatus", "DescribeVolumesModifications", "EnableFastSnapshotRestores",
	},
}

func (*backend) CheckAddons(in *providers.Inputs, cluster *plan.Cluster) {
	if cluster.Addons.On[plan.CSI] && !cluster.CloudController {
		in.Addf(plan.CSI.Path(), "on AWS it learns each node's instance from the cloud controller, and shares its role; set %s too",
			plan.CloudController.Path())
	}
}

func (b *backend) NewAddons(scope providers.Scope, cluster *plan.Cluster, ids providers.IDs, _ pulumi.StringOutput) (providers.CloudAddons, error) {
	region := providers.StringOutput(input.Value[string]{V: b.region.name, Unknown: !b.region.known()})
	made := providers.CloudAddons{Addons: addons.AWS(cluster, region), OwnsNetwork: b.existing == nil}
	ingress := cluster.Addons.Ingress
	if len(ingress.Pools) == 0 {
		return made, nil
	}
	for _, port := range plan.IngressPorts {
		group := map[plan.Role]pulumi.StringInput{plan.ControlPlane: ids.ControlPlaneSecurityGroup, plan.Worker: ids.WorkerSecurityGroup}
		rules, err := admitRanges(scope, "ingress-"+strconv.Itoa(port)+"-from", group[ingress.Pools[0].Role], port, ingress.Clients)
		if err != nil {
			return made, err
		}
		made.Rules = append(made.Rules, rules...)
	}
	return made, nil
}
