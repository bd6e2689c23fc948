package binding

import "github.com/pulumi/pulumi/sdk/v3/go/pulumi"

// PortAddressQuery selects the port on a network that has an address.
type PortAddressQuery struct {
	Region    *string `pulumi:"region"`
	NetworkID string  `pulumi:"networkId"`
	Address   string  `pulumi:"fixedIp"`
}

// NamedPort identifies an existing port. Its name may be empty.
type NamedPort struct {
	ID   string `pulumi:"id"`
	Name string `pulumi:"name"`
}

// LookupPortHolding returns the zero value if no port that the project can see has the address.
func LookupPortHolding(ctx *pulumi.Context, query PortAddressQuery, opts ...pulumi.InvokeOption) (NamedPort, error) {
	ports, err := invoke[PortIDs](ctx, "openstack:networking/getPortIds:getPortIds", query, opts)
	if err != nil || len(ports.IDs) == 0 {
		return NamedPort{}, err
	}
	return invoke[NamedPort](ctx, "openstack:networking/getPort:getPort", PortQuery{Region: query.Region, ID: ports.IDs[0]}, opts)
}
