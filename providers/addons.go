package providers

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/hatalos/pulumi-hatalos/internal/addons"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
)

// AddonHost is a Backend whose cloud has a controller, a storage driver and firewalls for the add-ons.
type AddonHost interface {
	// CheckAddons follows CheckCluster.
	CheckAddons(in *Inputs, cluster *plan.Cluster)
	// NewAddons makes what the add-ons need in the cloud. The cluster's id tells it from any other, and never changes.
	NewAddons(scope Scope, cluster *plan.Cluster, ids IDs, clusterID pulumi.StringOutput) (CloudAddons, error)
}

// CloudAddons are a cloud's part in the add-ons.
type CloudAddons struct {
	// Addons are those that call the cloud.
	Addons []addons.Addon
	// Rules open the add-ons' ports.
	Rules []pulumi.Resource
	// OwnsNetwork says that a destroy deletes the nodes' subnets, which a load balancer in them prevents.
	OwnsNetwork bool
	// Octavia is a leftovers.Octavia in its JSON form, or nil.
	Octavia pulumi.Input
}
