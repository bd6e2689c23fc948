package providers

import "github.com/pulumi/pulumi/sdk/v3/go/pulumi"

// Endpoint is an API endpoint whose addresses are reserved.
type Endpoint interface {
	Addresses() Addresses
	// Serve puts the control planes behind the endpoint. The first member is the one to bootstrap.
	// It returns what must exist before Bootstrap can reach them.
	Serve(members []Member) ([]pulumi.Resource, error)
	// Publish finishes the endpoint after the given resources, which is when a lent address moves.
	// It returns everything that must exist for the endpoint to work, allow-lists included.
	Publish(after []pulumi.Resource) ([]pulumi.Resource, error)
}

// Addresses are an endpoint's hosts: addresses or names, without a port. Machines wait for them,
// so they must depend on as little as the platform allows.
//
// The component derives the rest. The Talos API is on these hosts too, unless BootstrapVia is direct:
// then it is on each member's PublicAddress, or its Address if it has none.
type Addresses struct {
	// Internal is for nodes.
	Internal pulumi.StringOutput
	// External is for people. It is Internal when the endpoint is not public.
	External pulumi.StringOutput
	// TalosInternal and TalosExternal are set only where the Talos API has balancers of its own.
	TalosInternal, TalosExternal pulumi.StringInput
	// MoreInternal are the VIPs of further regions.
	MoreInternal []pulumi.StringInput
	// AtMembers says that there is no External: people call a member's public address.
	AtMembers bool
}

// Member is a control plane behind an endpoint.
type Member struct {
	// Key names the member's resources. In a cluster it is the node's Key.
	Key     string
	Address pulumi.StringOutput
	// These are nil where a member has none.
	PublicAddress     pulumi.StringInput
	PublicIPv6Address pulumi.StringInput
	MachineID         pulumi.StringInput
	// Server is the resource of a cluster's machine.
	Server pulumi.Resource
	// After is all of a cluster's machine. A member that waits for it keeps its address if the machine is refused a new one.
	After []pulumi.Resource
	// Path is the member's property path, outside a cluster.
	Path string
}

// Named is the endpoint of a kind that creates nothing: the address or name is the user's.
type Named struct {
	Host pulumi.StringOutput
}

// Addresses returns the one host for both sides.
func (n Named) Addresses() Addresses { return Addresses{Internal: n.Host, External: n.Host} }

// Serve has nothing to create.
func (Named) Serve([]Member) ([]pulumi.Resource, error) { return nil, nil }

// Publish has nothing to create.
func (Named) Publish([]pulumi.Resource) ([]pulumi.Resource, error) { return nil, nil }
