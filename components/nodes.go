package components

import (
	"errors"
	"fmt"
	"net/netip"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumix"
	"github.com/siderolabs/talos/pkg/machinery/config/generate/secrets"

	"github.com/hatalos/pulumi-hatalos/internal/input"
	"github.com/hatalos/pulumi-hatalos/internal/machineconfig"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
	"github.com/hatalos/pulumi-hatalos/internal/problem"
	"github.com/hatalos/pulumi-hatalos/providers"
)

// node is a planned node, with what each step has added to it.
type node struct {
	plan.Node
	slot    providers.Slot
	config  pulumi.StringOutput
	machine providers.Machine
}

// name is that of the node's Kubernetes Node.
func (n *node) name() pulumi.StringOutput {
	if n.slot.PlatformName != nil {
		return n.slot.PlatformName.ToStringOutput()
	}
	return pulumi.String(n.Hostname).ToStringOutput()
}

func (b *builder) controlPlanes() []*node { return b.nodes[:len(b.plan.ControlPlanes())] }

// reserveAddresses comes before any config, so that certificates are right from the first boot.
func (b *builder) reserveAddresses() error {
	var err error
	if b.schematic, err = newSchematic(b.scope, b.plan.Extensions, b.plan.ImageFactory); err != nil {
		return err
	}
	image := providers.ImageSource{
		SchematicID: b.schematic,
		NewGlanceImages: func(regions []string, diskFormat string) (map[string]pulumi.StringOutput, error) {
			return newClusterImage(b.scope, b.plan, b.schematic, regions, diskFormat)
		},
	}
	if b.site, err = b.backend.NewSite(b.scope, b.plan, image); err != nil {
		return err
	}
	if b.pair, err = newChildEndpointPair(b.scope, b.site, b.plan.Endpoint); err != nil {
		return err
	}
	for _, planned := range b.plan.Nodes {
		slot, err := b.site.Reserve(planned)
		if err != nil {
			return err
		}
		b.nodes = append(b.nodes, &node{Node: planned, slot: slot})
	}
	return nil
}

func (b *builder) renderConfigs() error {
	// Nothing is rendered from a plan that still has unknown parts.
	complete := providers.StringOutput(input.Value[string]{Unknown: b.plan.Unknown()})
	shared := pulumix.Apply5Err(b.secrets, b.guard.Contract, b.pair.config, b.schematic, complete,
		func(bundle *secrets.Bundle, contract string, endpoint machineconfig.Endpoint, schematic, _ string) (machineconfig.Cluster, error) {
			cluster := machineconfig.Cluster{Plan: b.plan, Secrets: bundle, Endpoint: endpoint, Schematic: schematic}
			err := cluster.Contract.UnmarshalText([]byte(contract))
			return cluster, err
		})
	var controlPlanes pulumix.Array[machineconfig.Node]
	for _, n := range b.controlPlanes() {
		controlPlanes = append(controlPlanes, n.configFacts())
	}
	// Only the configs that list the control planes wait for all their addresses.
	plain := pulumix.Apply(shared, machineconfig.NewRenderer)
	listing := pulumix.Apply2(shared, controlPlanes, func(cluster machineconfig.Cluster, nodes []machineconfig.Node) *machineconfig.Renderer {
		for _, node := range nodes {
			cluster.ControlPlanes = append(cluster.ControlPlanes, node.Address)
		}
		return machineconfig.NewRenderer(cluster)
	})
	for _, n := range b.nodes {
		renderer := plain
		if machineconfig.NeedsFallback(b.plan, n.Pool) {
			renderer = listing
		}
		n.config = secretString(pulumix.Apply2Err(renderer, n.configFacts(), (*machineconfig.Renderer).Render))
	}
	return nil
}

func (n *node) configFacts() pulumix.Output[machineconfig.Node] {
	var mtu pulumi.IntInput = pulumi.Int(0)
	if n.slot.MTU != nil {
		mtu = n.slot.MTU
	}
	return pulumix.Apply3Err(n.addresses(), orEmpty(n.slot.MAC), mtu.ToIntOutput(),
		func(held Node, mac string, mtu int) (facts machineconfig.Node, err error) {
			facts = machineconfig.Node{Plan: n.Node, Link: machineconfig.Link{MAC: mac, MTU: mtu}, PlatformNamed: n.slot.PlatformName != nil}
			if n.Machine != nil {
				facts.Link.Name = n.Machine.Link
			}
			facts.Address, err = netip.ParseAddr(held.Address)
			return facts, errors.Join(err, // An empty text is no address.
				facts.PublicAddress.UnmarshalText([]byte(held.PublicAddress)),
				facts.IPv6Address.UnmarshalText([]byte(held.IPv6Address)),
				facts.PublicIPv6Address.UnmarshalText([]byte(held.PublicIPv6Address)))
		})
}

// addresses returns the node's description with only its addresses filled in.
func (n *node) addresses() pulumix.Output[Node] {
	return pulumix.Apply4(n.slot.Address.ToStringOutput(), orEmpty(n.slot.PublicAddress), orEmpty(n.slot.IPv6Address), orEmpty(n.slot.PublicIPv6Address),
		func(address, public, ipv6, publicIPv6 string) Node {
			return Node{Address: address, PublicAddress: public, IPv6Address: ipv6, PublicIPv6Address: publicIPv6}
		})
}

func (b *builder) bootMachines() error {
	for _, n := range b.nodes {
		machine, err := b.site.Boot(n.Node, b.firstConfig(n))
		if err != nil {
			return err
		}
		for _, trait := range machine.Shape {
			machine.ID = n.requireTrait(machine.ID, trait)
		}
		n.machine = machine
	}
	return nil
}

// requireTrait passes a machine's id on only if the machine is what the program says. The cloud would
// change every machine of the pool at once, so servers ignore such a change, and this refuses it.
func (n *node) requireTrait(id pulumi.StringOutput, trait providers.Trait) pulumi.StringOutput {
	if trait.Want.Unknown {
		return id
	}
	return pulumix.Cast[pulumi.StringOutput](pulumix.Apply2Err(id, trait.Built, func(id, built string) (string, error) {
		if built == trait.Want.V {
			return id, nil
		}
		return "", &problem.Error{Problems: []problem.Problem{{
			Path: n.Pool.Path + "." + trait.Property,
			Reason: fmt.Sprintf("%s was built with %q, not %q, and changing it in place would take the whole pool down at once; "+
				"set it back, or give the pool a new name in the same edit: new machines then join before the old ones leave, one at a time",
				n.Key, input.Derive(trait.Want, built).String(), trait.Want.String()),
		}}}
	}))
}

func describeNodes(nodes []*node) NodeArrayOutput {
	described := make(pulumix.Array[Node], len(nodes))
	for i, n := range nodes {
		described[i] = pulumix.Apply3(n.addresses(), n.name(), n.machine.ID, func(node Node, name, id string) Node {
			node.Name, node.Role, node.Pool, node.Region, node.MachineID = name, string(n.Pool.Role), n.Pool.Name, n.Pool.Region, id
			return node
		})
	}
	return pulumix.Cast[NodeArrayOutput](described)
}
