// Package machineconfig renders and checks Talos machine configs. It is pure: no Pulumi, no network.
package machineconfig

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/siderolabs/talos/pkg/machinery/config"
	"github.com/siderolabs/talos/pkg/machinery/config/configpatcher"
	"github.com/siderolabs/talos/pkg/machinery/config/encoder"
	"github.com/siderolabs/talos/pkg/machinery/config/generate"
	"github.com/siderolabs/talos/pkg/machinery/config/generate/secrets"
	"github.com/siderolabs/talos/pkg/machinery/config/generate/stdpatches"
	"github.com/siderolabs/talos/pkg/machinery/config/machine"
	"github.com/siderolabs/talos/pkg/machinery/config/types/v1alpha1"

	"github.com/hatalos/pulumi-hatalos/internal/plan"
	"github.com/hatalos/pulumi-hatalos/internal/problem"
	"github.com/hatalos/pulumi-hatalos/internal/talosversion"
)

// PoolLabel holds the name of a node's pool. It marks the node as one that the package manages.
const PoolLabel = plan.LabelPrefix + "pool"

// Cluster is what all nodes' configs share: the plan, and what was learned after planning.
type Cluster struct {
	Plan     *plan.Cluster
	Contract talosversion.Contract
	Secrets  *secrets.Bundle
	Endpoint Endpoint
	// Schematic is the Image Factory's id for the cluster's build of Talos.
	Schematic string
	// ControlPlanes are their addresses, for the pools that [NeedsFallback] names.
	ControlPlanes []netip.Addr

	// warnings, if set, gets those about the patches.
	warnings *problem.List
}

// Node is what one node's config adds.
type Node struct {
	Plan    plan.Node
	Address netip.Addr
	// These are invalid for a node without them.
	PublicAddress, IPv6Address, PublicIPv6Address netip.Addr
	// Link holds Address, and carries the VIP. If it is zero, the VIP is left for WithVIP.
	Link Link
	// Schematic, if set, takes the place of the cluster's.
	Schematic string
	// PlatformNamed leaves the node with the platform's full host name.
	PlatformNamed bool
}

// AwaitsVIP reports whether the node's config is rendered without the VIP that it must get.
func (c Cluster) AwaitsVIP(node Node) bool { return c.sharesVIP(node) && node.Link == Link{} }

func (c Cluster) sharesVIP(node Node) bool {
	return c.Endpoint.VIP.IsValid() && node.Plan.Pool.Role == plan.ControlPlane
}

// Render returns a node's config as YAML without comments. A fault in a patch is a *problem.Error.
func (c Cluster) Render(node Node) (string, error) { return c.render(node, Cluster.patched) }

func (c Cluster) render(node Node, patched func(Cluster, Node) (config.Provider, error)) (string, error) {
	c = c.seenFrom(node)
	cfg, err := patched(c, node)
	if m := node.Plan.Machine; err == nil && m != nil {
		var problems problem.List
		checkInstallDisk(&problems, cfg, m)
		c.checkMove(&problems, cfg, node)
		err = problems.Err()
	}
	if err == nil && !c.AwaitsVIP(node) {
		cfg, err = c.withLinks(cfg, node)
	}
	if err == nil && c.Plan.Platform.OpenMetadata {
		cfg, err = c.shutMetadata(cfg)
	}
	if err != nil {
		return "", err
	}
	return encode(cfg)
}

// withLinks adds what the package says about the node's network to a config that has the user's patches.
func (c Cluster) withLinks(cfg config.Provider, node Node) (config.Provider, error) {
	switch {
	case node.Plan.Pool.Placement != nil:
		return c.withLocalLink(cfg, node)
	case c.sharesVIP(node):
		return addVIP(cfg, c.Endpoint.VIP, node.Link)
	case NeedsFallback(c.Plan, node.Plan.Pool):
		return c.withFallback(cfg)
	default:
		return cfg, nil
	}
}

// base is the node's config before the user's patches.
func (c Cluster) base(node Node) (config.Provider, error) {
	contract := &config.VersionContract{Major: 1, Minor: int(c.Contract)}
	hasWorkers := slices.ContainsFunc(c.Plan.Pools, func(pool *plan.Pool) bool { return pool.Role == plan.Worker })
	options := []generate.Option{
		generate.WithVersionContract(contract),
		generate.WithSecretsBundle(c.Secrets),
		generate.WithInstallImage(c.installerImage(node)),
		generate.WithAllowSchedulingOnControlPlanes(!hasWorkers),
	}
	if node.Plan.Machine != nil {
		options = append(options, generate.WithInstallDisk(node.Plan.Machine.InstallDisk))
	}
	input, err := generate.NewInput(c.Plan.Name, c.Endpoint.URL, c.Plan.Kubernetes.String(), options...)
	if err != nil {
		return nil, err
	}
	input.PodNet, input.ServiceNet = texts(c.Plan.Network.Pods.Known()), texts(c.Plan.Network.Services.Known())

	role := machine.TypeWorker
	if node.Plan.Pool.Role == plan.ControlPlane {
		role = machine.TypeControlPlane
	}
	cfg, err := input.Config(role)
	if err != nil {
		return nil, err
	}
	cfg, err = cfg.PatchV1Alpha1(func(raw *v1alpha1.Config) error {
		c.configureNode(raw, node)
		c.configureInstall(raw.MachineConfig.MachineInstall, node)
		c.prepareForAddons(raw)
		c.signInToRegistry(raw, node.Plan)
		if role == machine.TypeControlPlane {
			c.configureControlPlane(raw.ClusterConfig, node)
		}
		return nil
	})
	if link := leasedIPv6Link(c.Plan); err == nil && link != "" {
		cfg, err = withDHCPv6(cfg, contract, link)
	}
	if err != nil || node.PlatformNamed {
		return cfg, err
	}
	return withHostname(cfg, contract, node.Plan.Hostname)
}

func (c Cluster) configureNode(raw *v1alpha1.Config, node Node) {
	m, pool := raw.MachineConfig, node.Plan.Pool
	m.MachineCertSANs = c.sans(node)
	m.MachineKubelet.KubeletNodeIP = &v1alpha1.KubeletNodeIPConfig{KubeletNodeIPValidSubnets: c.kubeletSubnets(node)}
	if node.PlatformNamed {
		m.MachineKubelet.KubeletRegisterWithFQDN = new(true)
	}
	if c.Plan.CloudController {
		raw.ClusterConfig.ExternalCloudProviderConfig = &v1alpha1.ExternalCloudProviderConfig{ExternalEnabled: new(true)}
	}

	if m.MachineNodeLabels == nil {
		m.MachineNodeLabels = map[string]string{}
	}
	m.MachineNodeLabels[PoolLabel] = pool.Name
	if pool.Role == plan.ControlPlane && c.Plan.Lifecycle.Backup.Schedule != "" {
		m.MachineNodeLabels[plan.BackupLabel] = c.Plan.Name
	}
	if pool.Placement != nil {
		m.MachineNodeLabels[plan.RegionLabel] = pool.Placement.Region
	}
	for key, value := range pool.Labels {
		if kubeletMaySet(key) {
			m.MachineNodeLabels[key] = value
		}
	}
	// A kubelet may taint its Node only as it registers it. That keeps pods off from the first second.
	var taints []any
	for _, taint := range pool.Taints {
		taints = append(taints, map[string]any{"key": taint.Key, "value": taint.Value, "effect": taint.Effect})
	}
	if len(taints) > 0 && pool.Role == plan.Worker {
		m.MachineKubelet.KubeletExtraConfig.Object = map[string]any{"registerWithTaints": taints}
	}
}

func (c Cluster) configureControlPlane(cluster *v1alpha1.ClusterConfig, node Node) {
	cluster.APIServerConfig.CertSANs = c.sans(node)
	cluster.APIServerConfig.ExtraArgsConfig = Args(issuerArgs())
	cluster.EtcdConfig.EtcdAdvertisedSubnets = c.etcdSubnets(node)
	// Machinery drops the key of an older cluster, whose Secrets could then not be read.
	cluster.ClusterAESCBCEncryptionSecret = c.Secrets.Secrets.AESCBCEncryptionSecret
}

func (c Cluster) sans(node Node) []string {
	sans := slices.Clone(c.Endpoint.SANs)
	for _, address := range []netip.Addr{node.PublicAddress, node.PublicIPv6Address} {
		if address.IsValid() && !slices.Contains(sans, address.String()) {
			sans = append(sans, address.String())
		}
	}
	return sans
}

// kubeletMaySet errs on the side of no: Kubernetes refuses a kubelet most keys in its own domains,
// and Talos then sets none of the node's labels. Rollout sets them all.
func kubeletMaySet(key string) bool {
	domain, _, found := strings.Cut(key, "/")
	return !found || !strings.HasSuffix("."+domain, ".kubernetes.io") && !strings.HasSuffix("."+domain, ".k8s.io")
}

func withHostname(cfg config.Provider, contract *config.VersionContract, hostname string) (config.Provider, error) {
	text, err := stdpatches.WithStaticHostname(contract, hostname)
	if err != nil {
		return nil, err
	}
	patch, err := configpatcher.LoadPatch(text)
	if err != nil {
		return nil, err
	}
	return apply(cfg, patch)
}

func encode(cfg config.Provider) (string, error) {
	return cfg.EncodeString(encoder.WithComments(encoder.CommentsDisabled))
}

func texts[T fmt.Stringer](values []T) []string {
	list := make([]string, len(values))
	for i, value := range values {
		list[i] = value.String()
	}
	return list
}
