package servers

import (
	"crypto/rand"
	"fmt"
	"slices"
	"strconv"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/hatalos/pulumi-hatalos/internal/plan"
	"github.com/hatalos/pulumi-hatalos/providers"
	"github.com/hatalos/pulumi-hatalos/providers/openstack/internal/binding"
)

// rebuildIfUnattached replaces a server that Nova never put on its port. Servers must not be rebuilt after every failure:
// one failed change of tags would then erase every control plane.
//
// The engine replaces when the trigger has one value in the state and another now, and never when either is null. So a
// free port gives a new value each time, and one that is taken or cannot be read gives null.
func (s *Servers) rebuildIfUnattached(node plan.Node, port *binding.Port) pulumi.ResourceOption {
	return pulumi.ReplacementTrigger(pulumi.All(port.ID().ToStringOutput(), port.NetworkID).ApplyT(func(ids []any) (*string, error) {
		free, err := s.isFree(fmt.Sprint(ids[0]), fmt.Sprint(ids[1]))
		switch {
		case err != nil:
			return nil, s.Scope.Ctx.Log.Warn(fmt.Sprintf("the port of %s cannot be read, so its server is not rebuilt in this run even if it "+
				"never started: %v", node.Hostname, err), &pulumi.LogArgs{Resource: s.Scope.Parent})
		case free:
			return new("no server on the port in run " + rand.Text()), nil
		default:
			return nil, nil
		}
	}))
}

// isFree asks once for the network's active ports, so that a healthy cluster of any size costs one call.
func (s *Servers) isFree(portID, networkID string) (bool, error) {
	ctx, parent := s.Scope.Ctx, pulumi.Parent(s.Scope.Parent)
	s.listAttached.Do(func() {
		// If this fails, each port is asked for by itself.
		active, _ := binding.LookupPortIDs(ctx, binding.PortIDsQuery{Region: s.Region.Query(), NetworkID: networkID, Status: new("ACTIVE")}, parent)
		s.attached = active.IDs
	})
	if slices.Contains(s.attached, portID) {
		return false, nil
	}
	found, err := binding.LookupPort(ctx, binding.PortQuery{Region: s.Region.Query(), ID: portID}, parent)
	return found.ID == portID && found.DeviceID == "", err
}

// rebuildMark is metadata that changes when a resize is to replace the server, whose trigger has another use. A server that
// was never rebuilt has none, and the provider does not read back what others set.
func rebuildMark(scope providers.Scope, node plan.Node) pulumi.Input {
	rebuild, resized := scope.Rebuilds[node.Key]
	if !resized {
		return nil
	}
	return rebuild.Machine.ApplyT(func(resize int) any {
		if resize == 0 {
			return nil
		}
		return map[string]string{"hatalos-resize": strconv.Itoa(resize)}
	}).(pulumi.AnyOutput)
}
