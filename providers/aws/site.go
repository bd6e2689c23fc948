package aws

import (
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/hatalos/pulumi-hatalos/internal/input"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
	"github.com/hatalos/pulumi-hatalos/providers"
)

// site is a cluster's network, firewalls and roles.
type site struct {
	network
	backend *backend
	scope   providers.Scope
	cluster *plan.Cluster
	// images holds each pool's AMI by the pool's path.
	images map[string]input.Value[string]

	roleGroups map[plan.Role]pulumi.StringOutput
	// nodeGroup is on every node, and the one group that the cloud controller may edit.
	nodeGroup pulumi.StringOutput
	// openedGroups has one for each role that access.rules name, so that no rule of those can repeat one of the package's.
	openedGroups map[plan.Role]pulumi.StringOutput
	// profiles and roleNames are empty without the cloud controller.
	profiles, roleNames map[plan.Role]pulumi.StringInput
	// rules are the firewall rules between nodes, and egress those that let them out.
	rules, egress []pulumi.Resource
	// routeTables holds the ids of a new VPC's, by their subnets' names.
	routeTables map[string]pulumi.IDOutput

	reserved map[string]networkCard
	// controlPlaneSubnets has the subnet of each control plane reserved so far.
	controlPlaneSubnets pulumi.StringArray
}

func (b *backend) newSite(scope providers.Scope, cluster *plan.Cluster, images map[string]input.Value[string]) (providers.Site, error) {
	s := &site{
		backend: b, scope: scope, cluster: cluster, images: images,
		reserved: map[string]networkCard{}, controlPlaneSubnets: pulumi.StringArray{}, routeTables: map[string]pulumi.IDOutput{},
	}
	parts := []func() error{s.newVPC, s.newGroups, s.newSubnets, s.newRoutes, s.newProfiles}
	if b.existing != nil {
		s.network = *b.existing.network()
		parts = []func() error{s.newGroups, s.newProfiles}
	}
	for _, part := range parts {
		if err := part(); err != nil {
			return nil, err
		}
	}
	return s, nil
}

func (s *site) IDs() providers.IDs {
	return providers.IDs{
		Network:                   s.id,
		Subnets:                   slices.Concat(s.private.ids(), s.public.ids()),
		ControlPlaneSecurityGroup: s.roleGroups[plan.ControlPlane],
		WorkerSecurityGroup:       s.roleGroups[plan.Worker],
		ControlPlaneRole:          s.roleNames[plan.ControlPlane],
		WorkerRole:                s.roleNames[plan.Worker],
		Firewalls:                 []providers.FirewallIDs{{ControlPlanes: s.roleGroups[plan.ControlPlane], Workers: s.roleGroups[plan.Worker]}},
	}
}

// seed tells this cluster's names from those of every other in the account.
func (s *site) seed() pulumi.StringOutput { return s.roleGroups[plan.ControlPlane] }

// clusterID is in the tag by which the add-ons know their cluster's resources.
func (s *site) clusterID() pulumi.StringOutput {
	return accountWideName(s.scope.Label, "k8s", s.seed(), clusterIDLimit)
}

// ownedTags is tagsFor with the tag by which the cloud controller knows its cluster's resources.
func (s *site) ownedTags(name string, more ...map[string]string) pulumi.StringMapInput {
	if !s.cluster.CloudController {
		return tagsFor(s.scope, name, more...)
	}
	return s.clusterID().ApplyT(func(id string) map[string]string {
		tags := mergeTags(s.scope, name, more...)
		tags[clusterTagPrefix+id] = "owned"
		return tags
	}).(pulumi.StringMapOutput)
}
