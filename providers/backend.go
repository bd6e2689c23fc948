package providers

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/hatalos/pulumi-hatalos/internal/input"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/desired"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
)

// Backend is one platform, after it has read and checked its block of a component's inputs. Its checks also run when the
// plan has problems, so fields may be zero; what they return is used only if nothing was refused.
type Backend interface {
	// Describe returns what planning must know.
	Describe() plan.Platform
	// CheckCluster refuses what the platform cannot build, its endpoint and add-ons included. It may read from the cloud.
	CheckCluster(in *Inputs, cluster *plan.Cluster) Blueprint
	// CheckEndpoint is CheckCluster for an endpoint over the user's own machines, whose network it returns.
	CheckEndpoint(in *Inputs, endpoint plan.Endpoint, members []Member) Network
}

// Blueprint is a cluster that its platform has agreed to build.
type Blueprint struct {
	// Frozen are the platform's settings that a live cluster must keep.
	Frozen []Frozen
	// Disposal is what happens to a machine that has left the cluster.
	Disposal desired.Disposal
	// DefaultDiskGB is the size of the disk in a pool that names none.
	DefaultDiskGB int
	// DiscardsSecrets lets a destroy delete the only secrets of machines that go on running.
	DiscardsSecrets bool
	// NewSite makes or adopts the cluster's network, and makes its firewalls.
	NewSite func(scope Scope, schematics Schematics) (Site, error)
}

// Schematics are the Image Factory's ids for a cluster's builds of Talos.
type Schematics struct {
	Cluster pulumi.StringOutput
	// Own has those of the pools that differ from the cluster.
	Own map[*plan.Pool]pulumi.StringOutput
}

// Of returns the id for a pool.
func (s Schematics) Of(pool *plan.Pool) pulumi.StringOutput {
	if own, has := s.Own[pool]; has {
		return own
	}
	return s.Cluster
}

// Frozen is a setting that Guard refuses to change.
type Frozen struct {
	// Path is its property path, a stored name.
	Path  string
	Value input.Value[string]
	// Why finishes the sentence "It cannot change, because ...".
	Why string
	// OnceBuilt lets it be corrected until the cluster has come up. The backend must keep its resources from changing.
	OnceBuilt bool
	// Grows marks a number that may rise.
	Grows bool
}

// Network is where an endpoint can be built.
type Network interface {
	// NewEndpoint reserves the endpoint's addresses, and starts on what needs no members.
	// The scope is the ApiEndpointPair's.
	NewEndpoint(scope Scope, endpoint plan.Endpoint) (Endpoint, error)
}

// Site is a cluster's place on its platform.
type Site interface {
	Network
	// Reserve gives a node its addresses, ahead of any config. It follows NewEndpoint.
	Reserve(node plan.Node) (Reservation, error)
	// Boot starts the machine of a reserved node. The config is secret YAML, for first boot only:
	// later changes to it, to the image and to the server's immutable settings must change nothing until its [Rebuild].
	Boot(node plan.Node, config pulumi.StringOutput) (Server, error)
	// NewAddons makes what the add-ons need of the platform. The cluster's id tells it from any other, and never changes.
	NewAddons(clusterID pulumi.StringOutput) (CloudAddons, error)
	IDs() IDs
}

// Reservation is what a node's config needs to know before its machine exists. Leave out what does not apply.
type Reservation struct {
	// Address is the node's own, on the node network.
	Address pulumi.StringInput
	// PublicAddress is one that the platform maps to the node. It goes into the node's certificates.
	PublicAddress pulumi.StringInput
	// IPv6Address is the node's second address on a dual-stack node network. PublicIPv6Address is that of a link outside it.
	IPv6Address, PublicIPv6Address pulumi.StringInput
	// MAC and MTU describe the link that holds Address. Kind vip needs them on a cloud.
	MAC pulumi.StringInput
	MTU pulumi.IntInput
	// PlatformName is set where the Node must keep the platform's full host name.
	PlatformName pulumi.StringInput
}

// Server is the machine that a platform has booted for a node.
type Server struct {
	// ID changes when the machine is made anew, which makes Rollout visit it.
	ID pulumi.StringOutput
	// Resource holds the node's disk. It is nil where the platform makes none.
	Resource pulumi.Resource
	// Resources must exist before the node is called: the server, its firewall rules, its routes.
	Resources []pulumi.Resource
	// Immutable are the pool's settings that the server keeps for life.
	Immutable []ImmutableSetting
}

// ImmutableSetting is a pool setting that a machine keeps for life, such as its size. The component has
// the machine rebuilt if Want differs from what was Built, or else refuses. An empty Want asks for nothing.
type ImmutableSetting struct {
	// Property is the pool's: size, diskGb, zones or public.
	Property string
	Want     input.Value[string]
	// Built comes from the outputs of the server, which ignores changes to the setting.
	Built pulumi.StringOutput
}

// NoBackend stands in when a program names no platform or several, so that its other problems are still found.
type NoBackend struct{}

func (NoBackend) Describe() plan.Platform                                { return plan.Platform{} }
func (NoBackend) CheckCluster(*Inputs, *plan.Cluster) Blueprint          { return Blueprint{} }
func (NoBackend) CheckEndpoint(*Inputs, plan.Endpoint, []Member) Network { return nil }
