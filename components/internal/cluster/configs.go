package cluster

import (
	"errors"
	"net/netip"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumix"
	"github.com/siderolabs/talos/pkg/machinery/config/generate/secrets"

	"github.com/hatalos/pulumi-hatalos/internal/input"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/liveconfig"
	"github.com/hatalos/pulumi-hatalos/internal/machineconfig"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
	"github.com/hatalos/pulumi-hatalos/internal/talosversion"
	"github.com/hatalos/pulumi-hatalos/providers"
)

// renderConfigs returns the nodes with their configs.
func renderConfigs(c *plan.Cluster, k keys, g guard, p place) (nodes []Node) {
	// Nothing is rendered from a plan that still has unknown parts.
	complete := providers.StringOutput(input.Value[string]{Unknown: c.Unknown()})
	shared := pulumix.Apply5Err(k.bundle, g.Contract, p.endpoint.Config, p.schematics.Cluster, complete,
		func(bundle *secrets.Bundle, contract string, endpoint machineconfig.Endpoint, schematic, _ string) (machineconfig.Cluster, error) {
			cluster := machineconfig.Cluster{Plan: c, Secrets: bundle, Endpoint: endpoint, Schematic: schematic}
			err := cluster.Contract.UnmarshalText([]byte(contract))
			return cluster, err
		})

	// Only the configs that list the control planes wait for all their addresses.
	var listed pulumix.Array[machineconfig.Node]
	for _, n := range controlPlanes(p.nodes) {
		listed = append(listed, configFacts(n))
	}
	plain := pulumix.Apply(shared, machineconfig.NewRenderer)
	listing := pulumix.Apply2(shared, listed, func(cluster machineconfig.Cluster, nodes []machineconfig.Node) *machineconfig.Renderer {
		for _, node := range nodes {
			cluster.ControlPlanes = append(cluster.ControlPlanes, node.Address)
		}
		return machineconfig.NewRenderer(cluster)
	})

	for _, n := range p.nodes {
		renderer := plain
		if machineconfig.NeedsFallback(c, n.Pool) {
			renderer = listing
		}
		n.config = providers.Secret(pulumix.Apply3Err(renderer, configFacts(n), p.schematics.Of(n.Pool),
			func(r *machineconfig.Renderer, facts machineconfig.Node, schematic string) (string, error) {
				facts.Schematic = schematic
				return r.Render(facts)
			}))
		nodes = append(nodes, n)
	}
	return nodes
}

func configFacts(n Node) pulumix.Output[machineconfig.Node] {
	var mtu pulumi.IntInput = pulumi.Int(0)
	if n.reserved.MTU != nil {
		mtu = n.reserved.MTU
	}
	return pulumix.Apply3Err(n.Addresses(), providers.OrEmpty(n.reserved.MAC), mtu.ToIntOutput(), func(held Addresses, mac string, mtu int) (facts machineconfig.Node, err error) {
		facts = machineconfig.Node{Plan: n.Node, Link: machineconfig.Link{MAC: mac, MTU: mtu}, PlatformNamed: n.reserved.PlatformName != nil}
		if n.Machine != nil {
			facts.Link.Name = n.Machine.Link
		}
		facts.Address, err = netip.ParseAddr(held.Own)
		return facts, errors.Join(err, // An empty text is no address.
			facts.PublicAddress.UnmarshalText([]byte(held.Public)),
			facts.IPv6Address.UnmarshalText([]byte(held.IPv6)),
			facts.PublicIPv6Address.UnmarshalText([]byte(held.PublicIPv6)))
	})
}

// firstConfig is what a new machine boots with. One that comes with an upgrade of Kubernetes starts on the old
// version and takes its turn in the rollout, since no component may be ahead of an API server. Documents that only
// the node can judge wait for the rollout too, since a machine that refuses its user data never opens its API.
func firstConfig(c *plan.Cluster, n Node, g guard) pulumi.StringOutput {
	return providers.Secret(pulumix.Apply2Err(n.config, g.BootKubernetes, func(text, version string) (string, error) {
		if !c.Platform.CreatesMachines || version == "" && !talosversion.UnknownKinds.In(c.Talos) {
			return text, nil
		}
		config, err := liveconfig.Parse(text)
		if err == nil {
			config, err = config.WithoutUnknown()
		}
		if err != nil {
			return "", err
		}
		if version == "" {
			return config.Text(nil)
		}
		return config.Text(config.ImagesOf(version))
	}))
}
