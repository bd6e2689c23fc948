package openstack

import (
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/internals"

	binding "github.com/hatalos/pulumi-hatalos/internal/bindings/openstack"
	"github.com/hatalos/pulumi-hatalos/internal/input"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
	"github.com/hatalos/pulumi-hatalos/providers"
)

var uuid = regexp.MustCompile(`^(?i)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`)

// routerPortOwners are the owners of a plain, a distributed and a highly available router's interface.
var routerPortOwners = []string{
	"network:router_interface", "network:router_interface_distributed", "network:ha_router_replicated_interface",
}

// cloud looks up what the inputs name, and reports what it cannot find. What it has not found is unknown, which spares
// the user follow-on problems. In a preview with a provider whose settings are unknown, every lookup comes back empty.
type cloud struct {
	in     *providers.Inputs
	region *string
	parent pulumi.InvokeOption
}

func (b *backend) cloud(in *providers.Inputs) cloud {
	return cloud{in: in, region: regionQuery(b.region), parent: pulumi.Parent(in.Parent)}
}

// regionQuery is nil for the provider's own region.
func regionQuery(name string) *string {
	if name == "" {
		return nil
	}
	return &name
}

type externalNetwork struct {
	id, name input.Value[string]
}

// where finishes a message about something that was looked up.
func (c cloud) where() string {
	if c.region == nil {
		return ""
	}
	return " in " + *c.region
}

func (c cloud) network(nameOrID string, external bool) (binding.NetworkInfo, error) {
	query := binding.NetworkQuery{Region: c.region, Name: &nameOrID, External: &external}
	if uuid.MatchString(nameOrID) {
		query.Name, query.ID = nil, &nameOrID
	}
	return binding.LookupNetwork(c.in.Ctx, query, c.parent)
}

func (c cloud) externalNetwork(path string, given input.Value[string]) *externalNetwork {
	unknown := input.Value[string]{Unknown: true}
	if given.Unknown {
		return &externalNetwork{id: unknown, name: unknown}
	}
	found, err := c.network(given.V, true)
	if err != nil {
		c.in.Addf(path, "cannot find the external network %s%s; `openstack network list --external` "+
			"shows the choices: %s", given, c.where(), reason(err, given))
	}
	if found.ID == "" {
		return &externalNetwork{id: unknown, name: unknown}
	}
	return &externalNetwork{id: input.Derive(given, found.ID), name: input.Derive(given, found.Name)}
}

type existingSubnet struct {
	id, networkID input.Value[string]
	cidr          input.Value[netip.Prefix]
	gateway       netip.Addr
	// mtu is zero while the subnet is unknown.
	mtu    int
	shared bool
}

// givenID is empty for a subnet that the user did not name.
func (s *existingSubnet) givenID() input.Value[string] {
	if s == nil {
		return input.Value[string]{}
	}
	return s.id
}

func (c cloud) subnet(path string, id input.Value[string], family plan.Family) *existingSubnet {
	subnet := &existingSubnet{id: id}
	subnet.networkID.Unknown, subnet.cidr.Unknown = true, true
	if id.Unknown {
		return subnet
	}
	found, err := binding.LookupSubnet(c.in.Ctx, binding.SubnetQuery{Region: c.region, ID: id.V}, c.parent)
	if err != nil {
		c.in.Addf(path, "cannot find the subnet %s; `openstack subnet list` shows the ids: %s", id, reason(err, id))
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
		c.in.Addf(path, "cannot read the network of the subnet %s: %s", id, reason(err, id))
		return subnet
	}
	subnet.networkID, subnet.cidr = input.Of(found.NetworkID), input.Of(cidr)
	subnet.gateway, _ = netip.ParseAddr(found.GatewayIP) // A subnet need not have one.
	subnet.mtu, subnet.shared = network.MTU, network.Shared == "true"
	return subnet
}

// lacksRouter reports whether it is certain that no router joins the subnet to the external network. A project cannot
// see the routers of others, so a shared network or a failed lookup proves nothing.
func (c cloud) lacksRouter(subnet *existingSubnet, external *externalNetwork) bool {
	if subnet.networkID.Unknown || external.id.Unknown || subnet.shared {
		return false
	}
	// The component is registered once its dependsOn exist, and the router's interface may be among those.
	if _, err := internals.UnsafeAwaitOutput(c.in.Ctx.Context(), c.in.Parent.URN()); err != nil {
		return false
	}
	for _, owner := range routerPortOwners {
		query := binding.PortIDsQuery{Region: c.region, NetworkID: subnet.networkID.V, DeviceOwner: owner}
		ports, err := binding.LookupPortIDs(c.in.Ctx, query, c.parent)
		if err != nil || slices.ContainsFunc(ports.IDs, func(id string) bool { return c.mayJoin(id, subnet, external) }) {
			return false
		}
	}
	return true
}

func (c cloud) mayJoin(routerPortID string, subnet *existingSubnet, external *externalNetwork) bool {
	port, err := binding.LookupPort(c.in.Ctx, binding.PortQuery{Region: c.region, ID: routerPortID}, c.parent)
	if err != nil {
		return true
	}
	if _, onSubnet := addressIn(subnet.cidr.V, port.Addresses); !onSubnet {
		return false
	}
	router, err := binding.LookupRouter(c.in.Ctx, binding.RouterQuery{Region: c.region, ID: port.DeviceID}, c.parent)
	return err != nil || router.ExternalNetworkID == external.id.V
}

// imageID takes a name or an id.
func (c cloud) imageID(path string, given input.Value[string]) input.Value[string] {
	if given.Unknown || uuid.MatchString(given.V) {
		return given
	}
	found, err := binding.LookupImage(c.in.Ctx, binding.ImageQuery{Region: c.region, Name: given.V}, c.parent)
	if err != nil {
		c.in.Addf(path, "cannot find one image named %s%s; `openstack image list` shows the names and ids: %s",
			given, c.where(), reason(err, given))
	}
	return input.Value[string]{V: found.ID, Unknown: found.ID == "", Secret: given.Secret}
}

// isFlavorID reports whether a size is a flavor's id and not its name; ids need not be UUIDs. A missing flavor is only
// a warning, because clouds retire flavors that live servers still have.
func (c cloud) isFlavorID(path string, size input.Value[string]) bool {
	if size.Unknown || size.V == "" {
		return false
	}
	_, err := binding.LookupFlavor(c.in.Ctx, binding.FlavorQuery{Region: c.region, Name: &size.V}, c.parent)
	if err == nil {
		return false
	}
	if _, err := binding.LookupFlavor(c.in.Ctx, binding.FlavorQuery{Region: c.region, ID: &size.V}, c.parent); err == nil {
		return true
	}
	c.in.Warnf(path, "cannot find the flavor %s%s, so new servers of this pool will fail; `openstack flavor list` "+
		"shows the choices: %s", size, c.where(), reason(err, size))
	return false
}

var providerPreamble = regexp.MustCompile(`(?s)^.*errors? occurred:\s*\*\s*`)

// reason returns the provider's own words on one line, without the value that was looked up if that is secret.
func reason(err error, subject input.Value[string]) string {
	text := strings.Join(strings.Fields(providerPreamble.ReplaceAllString(err.Error(), "")), " ")
	return strings.ReplaceAll(text, subject.V, subject.String())
}
