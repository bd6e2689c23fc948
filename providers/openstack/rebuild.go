package openstack

import (
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumix"

	binding "github.com/hatalos/pulumi-hatalos/internal/bindings/openstack"
	"github.com/hatalos/pulumi-hatalos/internal/input"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
	"github.com/hatalos/pulumi-hatalos/internal/problem"
)

// OpenStack accepts a server, a load balancer or an image first, and may fail to build it afterwards. Pulumi keeps the
// wreck in the state, and the next run would update it, change nothing and report success.

// rebuildIfFailed replaces a resource whose last creation or update failed. The path is the engine's name for that.
func rebuildIfFailed() pulumi.ResourceOption {
	return pulumi.ReplaceOnChanges([]string{"#initerror"})
}

// rebuildIfUnattached replaces a server that Nova never put on its port. Servers must not have rebuildIfFailed: one
// failed change of tags would then erase every control plane.
//
// The engine replaces when the trigger has one value in the state and another now, and never when either is null. So a
// port that is taken, or that cannot be read, gives null.
func (s *site) rebuildIfUnattached(port *binding.Port) pulumi.ResourceOption {
	return pulumi.ReplacementTrigger(port.ID().ToStringOutput().ApplyT(func(id string) *string {
		found, err := binding.LookupPort(s.scope.Ctx, binding.PortQuery{Region: regionQuery(s.region), ID: id}, pulumi.Parent(s.scope.Parent))
		if err != nil || found.ID != id || found.DeviceID != "" {
			return nil
		}
		return new("no server on the port at " + time.Now().UTC().Format(time.RFC3339Nano))
	}))
}

// requireAsBuilt passes a load balancer's id on only if it has the flavor and the provider that the program names.
// Guard does not freeze those, so that a choice which never made a load balancer can be corrected.
func (e *endpoint) requireAsBuilt(lb *binding.LoadBalancer) pulumi.StringOutput {
	const reason = "it cannot change, because " + balancerAnew + "; "
	return pulumix.Cast[pulumi.StringOutput](pulumix.Apply3Err(lb.ID().ToStringOutput(), lb.FlavorID, lb.Provider, func(id, built, provider string) (string, error) {
		var problems problem.List
		// A cloud may have other names for its amphora provider.
		if (provider == plan.OVN) != (e.spec.OctaviaProvider == plan.OVN) {
			problems.Addf(pathOctaviaProvider, reason+"set it back, or if the load balancer never worked, run `pulumi up --replace` with its URN")
		}
		switch want := e.balancerFlavor; {
		case want.Unknown || want.V == "" || want.V == built: // A cloud may give a flavor unasked.
		case built == "":
			problems.Addf(pathBalancerFlavor, reason+"remove it again")
		default:
			problems.Addf(pathBalancerFlavor, reason+"set it back to %s", input.Derive(want, built))
		}
		return id, problems.Err()
	}))
}
