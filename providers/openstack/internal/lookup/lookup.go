// Package lookup finds what the inputs name in the cloud.
package lookup

import (
	"net/netip"
	"regexp"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/hatalos/pulumi-hatalos/internal/input"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
	"github.com/hatalos/pulumi-hatalos/internal/plugin"
	"github.com/hatalos/pulumi-hatalos/providers"
	"github.com/hatalos/pulumi-hatalos/providers/openstack/internal/binding"
)

var uuid = regexp.MustCompile(`^(?i)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`)

// routerPortOwners are the owners of a plain, a distributed and a highly available router's interface.
var routerPortOwners = []string{
	"network:router_interface", "network:router_interface_distributed", "network:ha_router_replicated_interface",
}

// Cloud looks up what the inputs name, and reports what it cannot find. What it has not found is unknown, which spares
// the user follow-on problems. In a preview with a provider whose settings are unknown, every lookup comes back empty.
type Cloud struct {
	in     *providers.Inputs
	region *string
	parent pulumi.InvokeOption
}

// In returns the lookups of one region.
func In(in *providers.Inputs, region binding.Region) Cloud {
	return Cloud{in: in, region: region.Query(), parent: pulumi.Parent(in.Parent)}
}

// ExternalNetwork gives public addresses.
type ExternalNetwork struct {
	ID, Name input.Value[string]
}

// where finishes a message about something that was looked up.
func (c Cloud) where() string {
	if c.region == nil {
		return ""
	}
	return " in " + *c.region
}

func (c Cloud) network(nameOrID string, external bool) (binding.NetworkInfo, error) {
	query := binding.NetworkQuery{Region: c.region, Name: &nameOrID, External: &external}
	if IsID(nameOrID) {
		query.Name, query.ID = nil, &nameOrID
	}
	return binding.LookupNetwork(c.in.Ctx, query, c.parent)
}

// ExternalNetwork takes a name or an id.
func (c Cloud) ExternalNetwork(path string, given input.Value[string]) *ExternalNetwork {
	unknown := input.Value[string]{Unknown: true}
	if given.Unknown {
		return &ExternalNetwork{ID: unknown, Name: unknown}
	}
	found, err := c.network(given.V, true)
	if err != nil {
		c.in.Addf(path, "cannot find the external network %s%s; `openstack network list --external` "+
			"shows the choices: %s", given, c.where(), Reason(err, given))
	}
	if found.ID == "" {
		return &ExternalNetwork{ID: unknown, Name: unknown}
	}
	return &ExternalNetwork{ID: input.Derive(given, found.ID), Name: input.Derive(given, found.Name)}
}

// Subnet is one of the user's.
type Subnet struct {
	ID, NetworkID input.Value[string]
	CIDR          input.Value[netip.Prefix]
	Gateway       netip.Addr
	// MTU is zero while the subnet is unknown.
	MTU    int
	shared bool
}

// GivenID is empty for a subnet that the user did not name.
func (s *Subnet) GivenID() input.Value[string] {
	if s == nil {
		return input.Value[string]{}
	}
	return s.ID
}

// Subnet refuses one of another family.
func (c Cloud) Subnet(path string, id input.Value[string], family plan.Family) *Subnet {
	subnet := &Subnet{ID: id}
	subnet.NetworkID.Unknown, subnet.CIDR.Unknown = true, true
	if id.Unknown {
		return subnet
	}
	found, err := binding.LookupSubnet(c.in.Ctx, binding.SubnetQuery{Region: c.region, ID: id.V}, c.parent)
	if err != nil {
		c.in.Addf(path, "cannot find the subnet %s; `openstack subnet list` shows the ids: %s", id, Reason(err, id))
	}
	if found.ID == "" {
		return subnet
	}
	cidr, err := netip.ParsePrefix(found.CIDR)
	if err != nil || plan.FamilyOf(cidr.Addr()) != family {
		c.in.Addf(path, "the subnet %s has the range %s; give an %s subnet", id, found.CIDR, family)
		return subnet
	}
	network, err := binding.LookupNetwork(c.in.Ctx, binding.NetworkQuery{Region: c.region, ID: &found.NetworkID}, c.parent)
	if err != nil {
		c.in.Addf(path, "cannot read the network of the subnet %s: %s", id, Reason(err, id))
		return subnet
	}
	subnet.NetworkID, subnet.CIDR = input.Of(found.NetworkID), input.Of(cidr)
	subnet.Gateway, _ = netip.ParseAddr(found.GatewayIP) // A subnet need not have one.
	subnet.MTU, subnet.shared = network.MTU, network.Shared == "true"
	return subnet
}

// LacksRouter reports whether it is certain that no router joins the subnet to the external network. A project cannot
// see the routers of others, so a shared network or a failed lookup proves nothing.
func (c Cloud) LacksRouter(subnet *Subnet, external *ExternalNetwork) bool {
	if subnet.NetworkID.Unknown || external.ID.Unknown || subnet.shared {
		return false
	}
	// The component is registered once its dependsOn exist, and the router's interface may be among those.
	if _, _, err := plugin.Await[pulumi.URN](c.in.Ctx.Context(), c.in.Parent.URN()); err != nil {
		return false
	}
	for _, owner := range routerPortOwners {
		query := binding.PortIDsQuery{Region: c.region, NetworkID: subnet.NetworkID.V, DeviceOwner: &owner}
		ports, err := binding.LookupPortIDs(c.in.Ctx, query, c.parent)
		if err != nil || slices.ContainsFunc(ports.IDs, func(id string) bool { return c.mayJoin(id, subnet, external) }) {
			return false
		}
	}
	return true
}

func (c Cloud) mayJoin(routerPortID string, subnet *Subnet, external *ExternalNetwork) bool {
	port, err := binding.LookupPort(c.in.Ctx, binding.PortQuery{Region: c.region, ID: routerPortID}, c.parent)
	if err != nil {
		return true
	}
	if _, onSubnet := AddressIn(subnet.CIDR.V, port.Addresses); !onSubnet {
		return false
	}
	router, err := binding.LookupRouter(c.in.Ctx, binding.RouterQuery{Region: c.region, ID: port.DeviceID}, c.parent)
	return err != nil || router.ExternalNetworkID == external.ID.V
}

// IsID reports whether a text is an id of Neutron's or Glance's, and not a name.
func IsID(text string) bool { return uuid.MatchString(text) }

// InternalNetwork returns the id and the MTU of a network that is not external.
func (c Cloud) InternalNetwork(path string, given input.Value[string]) (input.Value[string], int) {
	var found binding.NetworkInfo
	if !given.Unknown {
		var err error
		if found, err = c.network(given.V, false); err != nil {
			c.in.Addf(path, "cannot find one network %s%s that is not external; `openstack network list --internal` shows the choices: %s",
				given, c.where(), Reason(err, given))
		}
	}
	return input.Value[string]{V: found.ID, Unknown: found.ID == "", Secret: given.Secret}, found.MTU
}

// IPv4SubnetsOf returns those of a network that the project can see.
func (c Cloud) IPv4SubnetsOf(path string, networkID input.Value[string]) (subnets []*Subnet) {
	if networkID.Unknown {
		return nil
	}
	found, err := binding.LookupSubnetIDs(c.in.Ctx, binding.SubnetIDsQuery{Region: c.region, NetworkID: networkID.V, IPVersion: 4}, c.parent)
	if err != nil {
		c.in.Addf(path, "cannot list the subnets of the network %s%s: %s", networkID, c.where(), Reason(err, networkID))
	}
	for _, id := range found.IDs {
		subnets = append(subnets, c.Subnet(path, input.Derive(networkID, id), plan.IPv4))
	}
	return subnets
}

// IPv6SubnetOf returns the id of an IPv6 subnet, the same on each run.
func (c Cloud) IPv6SubnetOf(path string, external *ExternalNetwork) input.Value[string] {
	if external.ID.Unknown {
		return external.ID
	}
	found, err := binding.LookupSubnetIDs(c.in.Ctx, binding.SubnetIDsQuery{Region: c.region, NetworkID: external.ID.V, IPVersion: 6}, c.parent)
	switch {
	case err != nil:
		c.in.Addf(path, "cannot list the subnets of %s%s: %s", external.Name, c.where(), Reason(err, external.ID))
	case len(found.IDs) == 0:
		c.in.Addf(path, "%s%s shows this project no IPv6 subnet, so nodes would have no public IPv6 address; "+
			"name a network that has one, or remove the IPv6 range from network.nodeCidrs", external.Name, c.where())
	default:
		return input.Of(slices.Min(found.IDs))
	}
	return input.Value[string]{Unknown: true}
}

// AddressIn returns the first of some addresses that lies in a subnet.
func AddressIn(subnet netip.Prefix, addresses []string) (netip.Addr, bool) {
	for _, text := range addresses {
		if address, err := netip.ParseAddr(text); err == nil && subnet.Contains(address) {
			return address, true
		}
	}
	return netip.Addr{}, false
}
