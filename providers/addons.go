package providers

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/hatalos/pulumi-hatalos/internal/addons"
)

// CloudAddons are a cloud's part in the add-ons.
type CloudAddons struct {
	// Addons are those that call the cloud.
	Addons []addons.Addon
	// Rules open the add-ons' ports.
	Rules []pulumi.Resource
	// OwnsNetwork says that a destroy deletes the nodes' subnets, which a load balancer in them prevents.
	OwnsNetwork bool
	// HasDefaultClass says that one of the add-ons brings the cluster's default storage class.
	HasDefaultClass bool
	// BalancerQuery is nil unless the platform can list the load balancers of Services. LeftoverCheck stores it, and
	// hands it back to the platform before a destroy.
	BalancerQuery pulumi.Input
}
