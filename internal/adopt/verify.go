package adopt

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"

	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/brief"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/liveconfig"
	"github.com/hatalos/pulumi-hatalos/internal/machineconfig"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
	"github.com/hatalos/pulumi-hatalos/internal/problem"
	"github.com/hatalos/pulumi-hatalos/internal/talosversion"
)

// render passes on each node with the config that the program gives it, less the VIP and the workers' list of control planes.
func (p *program) render(c cluster, platform plan.Platform, use func(*node, *liveconfig.Config) error) error {
	var problems problem.List
	planned := plan.Build(&problems, p.request(), platform)
	if err := problems.Err(); err != nil {
		return err
	}
	first, host := c.nodes[0], cmp.Or(p.Endpoint.VIP, p.Endpoint.DNSName)
	renderer := machineconfig.NewRenderer(machineconfig.Cluster{
		Plan: planned, Secrets: c.secrets, Schematic: machineconfig.EmptySchematic,
		Contract: min(first.Config.Contract(), talosversion.ContractFor(first.Talos)),
		Endpoint: machineconfig.Endpoint{
			URL: "https://" + net.JoinHostPort(host, strconv.Itoa(planned.Endpoint.KubernetesPort)), SANs: []string{host}, VIP: planned.Endpoint.VIP.V,
		},
	})
	var failures []error
	for _, planned := range planned.Nodes {
		n := c.nodes[slices.IndexFunc(c.nodes, func(n *node) bool { return n.address == planned.Machine.Address.V })]
		text, err := renderer.Render(machineconfig.Node{Plan: planned, Address: n.address, Schematic: planned.Pool.Schematic.ID})
		var config *liveconfig.Config
		if err == nil {
			config, err = liveconfig.Parse(text)
		}
		if err == nil {
			err = use(n, config)
		}
		if err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", n.Name, err))
		}
	}
	return brief.Join(failures)
}

// verify fails where a deployment of the program would be refused, or would stop for a difference.
func (p *program) verify(c cluster, platform plan.Platform) error {
	return p.render(c, platform, func(n *node, next *liveconfig.Config) error {
		if n.Config.Contract() != next.Contract() {
			return errors.New("it and the first control plane differ in whether a HostnameConfig document has the host name; make them alike first")
		}
		if paths := liveconfig.BeyondAdoption(n.Config, next, next, n.Name); len(paths) > 0 {
			return fmt.Errorf("no patch gives it its own %s; change that on the node first", brief.Paths(paths))
		}
		return nil
	})
}
