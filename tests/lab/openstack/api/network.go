package api

import (
	"context"
	"net/netip"
)

// Object is what every resource has.
type Object struct {
	ID   string   `json:"id"`
	Name string   `json:"name"`
	Tags []string `json:"tags"`
}

// Key returns the id, for generic code.
func (o Object) Key() string { return o.ID }

// Network is a Neutron network.
type Network struct {
	Object
	MTU      int  `json:"mtu"`
	External bool `json:"router:external"`
	// Wire is the physical network of a provider network. It is shown only to an administrator.
	Wire string `json:"provider:physical_network"`
}

// Subnet is an address range on a network.
type Subnet struct {
	Object
	NetworkID string       `json:"network_id"`
	CIDR      netip.Prefix `json:"cidr"`
	Gateway   netip.Addr   `json:"gateway_ip"`
	DHCP      bool         `json:"enable_dhcp"`
	// IPv6Mode is slaac, dhcpv6-stateless, dhcpv6-stateful or empty.
	IPv6Mode string  `json:"ipv6_address_mode"`
	Routes   []Route `json:"host_routes"`
}

// Route is an extra route of a subnet's hosts or of a router.
type Route struct {
	To  netip.Prefix `json:"destination"`
	Via netip.Addr   `json:"nexthop"`
}

// Router is a Neutron router. Its interfaces are the ports whose device it is.
type Router struct {
	Object
	Gateway *struct {
		NetworkID string    `json:"network_id"`
		SNAT      bool      `json:"enable_snat"`
		FixedIPs  []FixedIP `json:"external_fixed_ips"`
	} `json:"external_gateway_info"`
	Routes []Route `json:"routes"`
}

// Port is a network card or a reserved address.
type Port struct {
	Object
	NetworkID      string    `json:"network_id"`
	MAC            string    `json:"mac_address"`
	DeviceID       string    `json:"device_id"`
	DeviceOwner    string    `json:"device_owner"`
	FixedIPs       []FixedIP `json:"fixed_ips"`
	PortSecurity   bool      `json:"port_security_enabled"`
	SecurityGroups []string  `json:"security_groups"`
	AddressPairs   []struct {
		Range Range `json:"ip_address"`
	} `json:"allowed_address_pairs"`
}

// FixedIP is an address of a port.
type FixedIP struct {
	SubnetID string     `json:"subnet_id"`
	Address  netip.Addr `json:"ip_address"`
}

// Range is a CIDR or a bare address, which Neutron returns as it was given.
type Range struct{ netip.Prefix }

// UnmarshalText reads either form.
func (r *Range) UnmarshalText(text []byte) error {
	if address, err := netip.ParseAddr(string(text)); err == nil {
		r.Prefix = netip.PrefixFrom(address, address.BitLen())
		return nil
	}
	err := r.Prefix.UnmarshalText(text)
	r.Prefix = r.Masked()
	return err
}

// SecurityGroup is a set of rules.
type SecurityGroup struct {
	Object
	Rules []Rule `json:"security_group_rules"`
}

// Rule admits traffic. A zero field matches everything.
type Rule struct {
	Direction   string `json:"direction"`
	Ethertype   string `json:"ethertype"`
	Protocol    string `json:"protocol"`
	FirstPort   uint16 `json:"port_range_min"`
	LastPort    uint16 `json:"port_range_max"`
	Remote      Range  `json:"remote_ip_prefix"`
	RemoteGroup string `json:"remote_group_id"`
}

// FloatingIP is a public address. Unless it is associated, only Address is set.
type FloatingIP struct {
	Object
	Address  netip.Addr `json:"floating_ip_address"`
	Fixed    netip.Addr `json:"fixed_ip_address"`
	PortID   string     `json:"port_id"`
	RouterID string     `json:"router_id"`
}

// Networks lists the networks that the user can see.
func (c *Client) Networks(ctx context.Context) ([]Network, error) {
	return list[Network](ctx, c.Neutron, "networks", "networks")
}

// Subnets lists the subnets that the user can see.
func (c *Client) Subnets(ctx context.Context) ([]Subnet, error) {
	return list[Subnet](ctx, c.Neutron, "subnets", "subnets")
}

// Routers lists the routers that the user can see.
func (c *Client) Routers(ctx context.Context) ([]Router, error) {
	return list[Router](ctx, c.Neutron, "routers", "routers")
}

// Ports lists the ports that the user can see.
func (c *Client) Ports(ctx context.Context) ([]Port, error) {
	return list[Port](ctx, c.Neutron, "ports", "ports")
}

// SecurityGroups lists the security groups that the user can see.
func (c *Client) SecurityGroups(ctx context.Context) ([]SecurityGroup, error) {
	return list[SecurityGroup](ctx, c.Neutron, "security-groups", "security_groups")
}

// FloatingIPs lists the floating IPs that the user can see.
func (c *Client) FloatingIPs(ctx context.Context) ([]FloatingIP, error) {
	return list[FloatingIP](ctx, c.Neutron, "floatingips", "floatingips")
}

// FloatingIP reads one floating IP, which costs Neutron far less than the list.
func (c *Client) FloatingIP(ctx context.Context, id string) (FloatingIP, error) {
	return get[FloatingIP](ctx, c.Neutron, "floatingips/"+id, "floatingip")
}

// Port reads one port.
func (c *Client) Port(ctx context.Context, id string) (Port, error) {
	return get[Port](ctx, c.Neutron, "ports/"+id, "port")
}
