package servers

import (
	"fmt"
	"net/netip"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/hatalos/pulumi-hatalos/internal/input"
	"github.com/hatalos/pulumi-hatalos/providers"
	"github.com/hatalos/pulumi-hatalos/providers/openstack/internal/binding"
	"github.com/hatalos/pulumi-hatalos/providers/openstack/internal/lookup"
)

// AddressOn returns a port's address in a range. Neutron may add IPv6 addresses unasked, in any order.
func AddressOn(port *binding.Port, cidr input.Value[netip.Prefix]) pulumi.StringOutput {
	return pulumi.All(port.AllFixedIPs, providers.StringOutput(cidr)).ApplyT(func(values []any) (string, error) {
		addresses, _ := values[0].([]string)
		address, found := lookup.AddressIn(cidr.V, addresses)
		if !found {
			return "", fmt.Errorf("a port has the addresses %v, and none in %s", addresses, cidr)
		}
		return address.String(), nil
	}).(pulumi.StringOutput)
}

// FixedIPsOn asks for an address on each subnet.
func FixedIPsOn(subnetIDs pulumi.StringArray) []binding.FixedIP {
	fixed := make([]binding.FixedIP, len(subnetIDs))
	for i, id := range subnetIDs {
		fixed[i].SubnetID = id
	}
	return fixed
}
