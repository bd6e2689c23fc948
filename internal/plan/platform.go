package plan

import (
	"net/netip"

	"github.com/hatalos/pulumi-hatalos/internal/input"
	"github.com/hatalos/pulumi-hatalos/internal/problem"
)

// Platform is what planning must know about a backend.
type Platform struct {
	// Name is the backend's input key, and Talos's name for the platform.
	Name string
	// Kinds lists the endpoint kinds that it offers, the default first.
	Kinds []Kind
	// Drivers are those of its load balancer, the default first. There are none if it offers no choice.
	Drivers []string
	// CreatesMachines is false where pools list existing machines. ListNodes then reads a pool's list.
	CreatesMachines bool
	ListNodes       func(problems *problem.List, cluster *Cluster, pool *Pool, req PoolRequest) []Node
	// CloudController says whether addons.cloudController and addons.csi are offered.
	CloudController bool
	// DefaultNodeRange is used when the backend creates the network and the user gave no range.
	DefaultNodeRange netip.Prefix
	// ExistingNodeRanges are the ranges of the user's own network, if the nodes go there.
	ExistingNodeRanges input.List[netip.Prefix]
	// RefuseIPv6 is empty where IPv6 ranges are allowed. Otherwise it finishes "It is IPv6, and ..." with the reason and the fix.
	RefuseIPv6 string
	// AssignsIPv6 says that nodes also get an address from a global IPv6 range that does not exist yet.
	AssignsIPv6 bool
	// DHCPv6Link is the link on which a dual-stack node must ask for its IPv6 address, if Talos does not learn it otherwise.
	DHCPv6Link string
	// Place is optional. It gets a cluster with its pools and its network, and returns where each pool is.
	Place func(problems *problem.List, cluster *Cluster) map[*Pool]Placement
	// ReservedAddresses is how many addresses of the node range the platform and the endpoint take.
	ReservedAddresses int
	// UserDataLimit is the most that a compressed config may take, in bytes. Zero is no limit.
	UserDataLimit int
	// OpenMetadata says that the metadata service gives a machine's user data to whoever asks from it, pods too.
	OpenMetadata bool
	// AsksForDHCP says that Talos's platform asks for the node's address itself, whatever links a patch describes.
	AsksForDHCP bool
	// UploadsImages says that the backend makes the pools' images, and so must be told their architecture.
	UploadsImages bool
	// InstanceProfiles and FurtherNetworks say that a pool may name those.
	InstanceProfiles, FurtherNetworks bool
	// Registry is nil unless the platform's own images can sign in to a registry of the cloud's.
	Registry *Registry
	// OwnImage says that the user brought the image, so its extensions are unknown.
	OwnImage bool
}

// Registry is a cloud's private image registry, and the kubelet's helper for it.
type Registry struct {
	// Helper is the name of the program, and Extension that of the system extension which has it.
	Helper, Extension string
	// Hosts are the kubelet's patterns for its names.
	Hosts []string
}

// Placement is where a pool's nodes are, on a layer 2 network that several regions share and that has no DHCP.
type Placement struct {
	// Region is the cloud's name for it.
	Region string
	// Public says that the nodes have public addresses.
	Public bool
	// Subnets hold the nodes' addresses, with IPv4 first.
	Subnets input.List[netip.Prefix]
	// Gateway is the way out for nodes that are not public.
	Gateway input.Value[netip.Addr]
	// VIP is the endpoint that the nodes call, and that the pool's control planes share.
	VIP input.Value[netip.Addr]
	// SeveralVIPs says that the cluster has other VIPs, whose control planes a node finds through the discovery service.
	SeveralVIPs bool
}

// RegionLabel holds the region of a node that has a [Placement].
const RegionLabel = "topology.kubernetes.io/region"
