package adopt

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/blang/semver"

	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/liveconfig"
	"github.com/hatalos/pulumi-hatalos/internal/machineconfig"
	"github.com/hatalos/pulumi-hatalos/internal/pki"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
)

// describe returns the program for a cluster. What all nodes, or all of a pool, have in common is said once.
func describe(c cluster, platform plan.Platform) (*program, error) {
	first := c.nodes[0]
	settings := first.Config.Provider().Cluster()
	kubernetes, _ := first.Config.Image(liveconfig.APIServer).Version()
	p := &program{
		Adopt: true, ClusterName: strings.Trim(plan.AsDNSLabel(settings.Name()), "-"),
		TalosVersion: "v" + first.Talos.String(), KubernetesVersion: kubernetes.String(),
	}
	p.Network.PodCIDRs, p.Network.ServiceCIDRs = settings.Network().PodCIDRs(), settings.Network().ServiceCIDRs()
	bundle, err := pki.EncodeBundle(c.secrets)
	if err = errors.Join(err, c.checkVersions(kubernetes), p.setEndpoint(c)); err != nil {
		return nil, err
	}
	p.Secrets = p.secret("secrets", bundle)

	machines := map[*node]*machine{}
	for _, n := range c.nodes {
		machines[n] = p.add(n)
	}
	err = p.render(c, platform, func(n *node, own *liveconfig.Config) (err error) {
		machines[n].edits, err = editsFor(own.Provider(), n.Config.Provider())
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("the package cannot describe this cluster: %w", err)
	}

	pools := slices.Concat(p.ControlPlanes, p.Workers)
	p.ConfigPatches, err = p.patches(pools...)
	for _, pool := range pools {
		var poolErr error
		pool.ConfigPatches, poolErr = p.patches(pool)
		for _, m := range pool.Machines {
			var machineErr error
			m.ConfigPatches, machineErr = p.write(m.edits)
			err = errors.Join(err, poolErr, machineErr)
		}
	}
	return p, err
}

func (c cluster) checkVersions(kubernetes semver.Version) error {
	first := c.nodes[0]
	for _, n := range c.nodes {
		if kubelet, _ := n.Config.Image(liveconfig.Kubelet).Version(); !n.Talos.EQ(first.Talos) || !kubelet.EQ(kubernetes) {
			return fmt.Errorf("%s has Talos %s and the kubelet %s, and %s has Talos %s and the API server %s; "+
				"a program names one version of each, so finish that upgrade first", n.Name, n.Talos, kubelet, first.Name, first.Talos, kubernetes)
		}
	}
	return nil
}

func (p *program) setEndpoint(c cluster) error {
	config := c.nodes[0].Config
	url := config.Provider().Cluster().Endpoint()
	switch address, err := netip.ParseAddr(url.Hostname()); {
	case err != nil:
		p.Endpoint.Kind, p.Endpoint.DNSName = plan.DNS.Name, url.Hostname()
	case config.SharesVIP(address):
		p.Endpoint.VIP = address.String()
	default:
		return fmt.Errorf("the cluster's endpoint %s is neither a VIP of its control planes nor a DNS name; "+
			"point a name at it, and make that cluster.controlPlane.endpoint first", url)
	}
	if port, _ := strconv.Atoi(cmp.Or(url.Port(), "443")); port != plan.KubernetesPort {
		p.Endpoint.KubernetesPort = port
	}
	return nil
}

// add puts a node in the pool of its role and its build of Talos.
func (p *program) add(n *node) *machine {
	for _, subnet := range n.subnets {
		if !slices.Contains(p.Network.NodeCIDRs, subnet.String()) {
			p.Network.NodeCIDRs = append(p.Network.NodeCIDRs, subnet.String())
		}
	}
	build := pool{SecureBoot: n.Config.SecureBoot()}
	if n.SchematicOrEmpty() != machineconfig.EmptySchematic {
		build.Schematic = n.Schematic
		factory := "https://" + path.Dir(path.Dir(n.Config.Provider().Machine().Install().Image()))
		if n.Config.Schematic() == n.Schematic && factory != plan.DefaultImageFactory {
			p.ImageFactoryURL = factory
		}
	}
	pools := &p.Workers
	if build.Name = "worker"; n.Config.ControlPlane() {
		pools, build.Name = &p.ControlPlanes, "cp"
	}
	i := slices.IndexFunc(*pools, func(other *pool) bool {
		return other.Schematic == build.Schematic && other.SecureBoot == build.SecureBoot
	})
	if i < 0 {
		if i = len(*pools); i > 0 {
			build.Name += strconv.Itoa(i + 1)
		}
		*pools = append(*pools, &build)
	}
	m := &machine{Hostname: n.Name, Address: n.address.String()}
	// A selector overrides the disk, and stays in a patch.
	if selector, _ := n.Config.DiskSelector(); selector == nil {
		m.InstallDisk = n.Config.InstallDisk()
	}
	(*pools)[i].Machines = append((*pools)[i].Machines, m)
	return m
}

// patches writes the edits that all machines of some pools still have.
func (p *program) patches(pools ...*pool) ([]value, error) {
	var all []*[]edit
	for _, pool := range pools {
		for _, m := range pool.Machines {
			all = append(all, &m.edits)
		}
	}
	return p.write(takeShared(all))
}

// write gives up to three patches: what is deleted, what is set, and what is set and may be secret.
func (p *program) write(edits []edit) (patches []value, _ error) {
	where := func(holds bool, value any) any {
		if !holds {
			return nil
		}
		return value
	}
	deleted, deletedErr := patchOf(edits, func(e edit) any { return where(e.deletes, tree{"$patch": "delete"}) })
	plain, plainErr := patchOf(edits, func(e edit) any { return where(!e.secret, e.value) })
	secret, secretErr := patchOf(edits, func(e edit) any { return where(e.secret, e.value) })
	for _, text := range []string{deleted, plain} {
		if text != "" {
			patches = append(patches, value{text: text})
		}
	}
	if secret != "" {
		patches = append(patches, p.secret(fmt.Sprint("patch", len(p.secrets)), secret))
	}
	return patches, errors.Join(deletedErr, plainErr, secretErr)
}
