package providers

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/hatalos/pulumi-hatalos/internal/input"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
)

// Backend is one platform, made from its block of inputs for one component.
type Backend interface {
	// Inspect settles and checks the platform's own inputs. It may read from the cloud's API.
	Inspect(in *Inputs) plan.Platform
	// CheckCluster refuses what the platform cannot build, its endpoint included. It also runs when
	// the plan has problems, so fields may be zero. It returns the settings that a live cluster must keep.
	CheckCluster(in *Inputs, cluster *plan.Cluster) []Frozen
	// NewSite makes or adopts the cluster's network, and makes its firewalls.
	NewSite(scope Scope, cluster *plan.Cluster, image ImageSource) (Site, error)
	// CheckEndpoint is CheckCluster for an endpoint over the user's own machines.
	CheckEndpoint(in *Inputs, endpoint plan.Endpoint, members []Member)
	// ExistingNetwork adopts the network of the user's own machines.
	ExistingNetwork(scope Scope) (Network, error)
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
}

// ImageSource says where a platform that uploads images gets one.
type ImageSource struct {
	SchematicID pulumi.StringOutput
	// NewGlanceImages makes the cluster's TalosImage and returns its id in each region ("" for the provider's own).
	NewGlanceImages func(regions []string, diskFormat string) (map[string]pulumi.StringOutput, error)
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
	Reserve(node plan.Node) (Slot, error)
	// Boot starts the machine of a reserved node. The config is secret YAML, for first boot only:
	// later changes to it, to the image and to the machine's Shape must change nothing.
	Boot(node plan.Node, config pulumi.StringOutput) (Machine, error)
	IDs() IDs
}

// Slot is what a node's config needs to know before its machine exists. Leave out what does not apply.
type Slot struct {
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

// Machine is a node's server.
type Machine struct {
	// ID changes when the machine is made anew, which makes Rollout visit it.
	ID pulumi.StringOutput
	// Server is the resource that holds the node's disk. It is nil where the platform makes none.
	Server pulumi.Resource
	// Resources must exist before the node is called: the server, its firewall rules, its routes.
	Resources []pulumi.Resource
	Shape     []Trait
}

// Trait is a pool setting that a machine keeps for life, such as its size. The component refuses a
// program whose Want differs from what was Built, and says how to roll the pool instead.
type Trait struct {
	// Property is the pool's: size, diskGb, zones or public.
	Property string
	Want     input.Value[string]
	// Built comes from the outputs of the server, which ignores changes to the setting.
	Built pulumi.StringOutput
}

// IDs are what a program needs to build on the cluster. Leave out what does not apply.
type IDs struct {
	// Network is the network's or the VPC's.
	Network                   pulumi.StringInput
	Subnets                   pulumi.StringArrayInput
	ControlPlaneSecurityGroup pulumi.StringInput
	WorkerSecurityGroup       pulumi.StringInput
	// Regions is set on OpenStack. A cluster that lists its regions has no other ids.
	Regions []RegionIDs
	// IngressVIP is nil unless the site has reserved one.
	IngressVIP *IngressVIP
}

// RegionIDs are a cluster's IDs in one region.
type RegionIDs struct {
	// Key is for the names of resources. It is empty in a cluster that does not list its regions.
	Key string
	// Name is the cloud's, also where the user left it to the provider.
	Name pulumi.StringInput
	// ExternalNetwork is nil in a cluster without one.
	Network, ExternalNetwork pulumi.StringInput
	// Subnet is the first of Subnets: the IPv4 one, and of two the public one.
	Subnet                    pulumi.StringInput
	Subnets                   pulumi.StringArray
	ControlPlaneSecurityGroup pulumi.StringInput
	WorkerSecurityGroup       pulumi.StringInput
	// IngressSecurityGroup is on the nodes that run the ingress add-on. It is nil where none does.
	IngressSecurityGroup pulumi.StringInput
	// VIP and NATAddress are set only in a listed region.
	VIP, NATAddress pulumi.StringInput
}
