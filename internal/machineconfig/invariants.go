package machineconfig

import (
	"net/netip"
	"reflect"
	"slices"
	"strings"

	"github.com/siderolabs/crypto/x509"
	"github.com/siderolabs/talos/pkg/machinery/config"
	"github.com/siderolabs/talos/pkg/machinery/config/types/v1alpha1"

	"github.com/hatalos/pulumi-hatalos/internal/plan"
	"github.com/hatalos/pulumi-hatalos/internal/problem"
)

// invariant is a part of the config that the package depends on, so that no patch may undo it.
type invariant struct {
	setting string
	instead string
	// roles is empty for one that holds on every node.
	roles []plan.Role
	kept  func(before, after config.Provider) bool
}

func same[T any](get func(config.Provider) T) func(before, after config.Provider) bool {
	return func(before, after config.Provider) bool { return reflect.DeepEqual(get(before), get(after)) }
}

func keepsAll(get func(config.Provider) []string) func(before, after config.Provider) bool {
	return func(before, after config.Provider) bool {
		return !slices.ContainsFunc(get(before), func(entry string) bool { return !slices.Contains(get(after), entry) })
	}
}

var controlPlanes = []plan.Role{plan.ControlPlane}

var invariants = []invariant{
	{"machine.type", "a node's pool decides its role", nil,
		same(func(c config.Provider) string { return c.RawV1Alpha1().MachineConfig.MachineType })},
	{"the cluster's keys or tokens", "pass a whole bundle as secrets", nil, same(identity)},
	{"cluster.clusterName", "set clusterName", nil,
		same(func(c config.Provider) string { return c.Cluster().Name() })},
	{"cluster.controlPlane", "set endpoint", nil,
		same(func(c config.Provider) *v1alpha1.ControlPlaneConfig {
			return c.RawV1Alpha1().ClusterConfig.ControlPlane
		})},
	{"cluster.network.podSubnets", "set network.podCidrs", nil,
		same(func(c config.Provider) []string { return c.Cluster().Network().PodCIDRs() })},
	{"cluster.network.serviceSubnets", "set network.serviceCidrs", nil,
		same(func(c config.Provider) []string { return c.Cluster().Network().ServiceCIDRs() })},
	{"the endpoint's entries in machine.certSANs", "only add to that list, or set endpoint.extraSans", nil,
		keepsAll(func(c config.Provider) []string { return c.Machine().Security().CertSANs() })},
	{"the endpoint's entries in cluster.apiServer.certSANs", "only add to that list, or set endpoint.extraSans", controlPlanes,
		keepsAll(func(c config.Provider) []string { return c.Cluster().CertSANs() })},
	{"machine.kubelet.nodeIP", "set network.nodeCidrs", nil,
		same(func(c config.Provider) []string { return c.Machine().Kubelet().NodeIP().ValidSubnets() })},
	{"the subnets of cluster.etcd", "set network.nodeCidrs", controlPlanes,
		same(func(c config.Provider) []string { return c.Cluster().Etcd().AdvertisedSubnets() })},
	{"the host name", "it comes from the pool, or on metal from the machine's hostname", nil, same(naming)},
	{"machine.kubelet.skipNodeRegistration", "every node must register with Kubernetes", nil,
		same(func(c config.Provider) bool { return c.Machine().Kubelet().SkipNodeRegistration() })},
	{"the label " + PoolLabel, "use another key", nil,
		same(func(c config.Provider) string { return c.Machine().NodeLabels()[PoolLabel] })},
	{"machine.install.image", "set talosVersion, extensions or imageFactoryUrl", nil,
		same(func(c config.Provider) string { return c.Machine().Install().Image() })},
	{"the kubelet's version", "set kubernetesVersion; to use another registry, add a mirror", nil,
		same(func(c config.Provider) string { return c.Machine().Kubelet().Image() })},
	{"a Kubernetes component's image", "set kubernetesVersion; to use another registry, add a mirror", controlPlanes,
		same(func(c config.Provider) [4]string {
			k := c.Cluster()
			return [4]string{k.APIServer().Image(), k.ControllerManager().Image(), k.Scheduler().Image(), k.Proxy().Image()}
		})},
	{"the pinned " + issuerFlag + " or " + audienceFlag, "keep both in cluster.apiServer.extraArgs, with your own values if you like", controlPlanes,
		func(_, after config.Provider) bool {
			args := after.Cluster().APIServer().ExtraArgs()
			return args[issuerFlag] != "" && args[audienceFlag] != ""
		}},
	{"the port of kube-apiserver", "set endpoint.kubernetesPort", controlPlanes,
		same(func(c config.Provider) string { return c.Cluster().APIServer().ExtraArgs()["secure-port"] })},
	{"cluster.externalCloudProvider.enabled", "remove that setting, since addons.cloudController needs it on", nil,
		func(before, after config.Provider) bool {
			return !before.Cluster().ExternalCloudProvider().Enabled() || after.Cluster().ExternalCloudProvider().Enabled()
		}},
}

// undone returns what the patches took away from the base config.
func (c Cluster) undone(base, patched config.Provider, node Node) []fault {
	faults := append(c.undoneForPlacement(patched, node), c.undoneForAddons(patched, node)...)
	for _, inv := range invariants {
		if (len(inv.roles) == 0 || slices.Contains(inv.roles, node.Plan.Pool.Role)) && !inv.kept(base, patched) {
			faults = append(faults, fault{text: "it changes " + inv.setting + ", which the package depends on; " + inv.instead})
		}
	}
	if c.Endpoint.VIP.IsValid() && slices.Contains(SharedAddresses(patched), c.Endpoint.VIP) {
		faults = append(faults, fault{text: "it configures the endpoint's VIP, which the package does; remove it, and pick the link with the machine's mac or link"})
	}
	if k := patched.Cluster(); node.Plan.Pool.Role == plan.ControlPlane && k.ExternalCloudProvider().Enabled() && !c.Plan.CloudController &&
		len(k.ExternalCloudProvider().ManifestURLs())+len(k.ExtraManifestURLs())+len(k.InlineManifests()) == 0 {
		faults = append(faults, fault{text: "it turns on an external cloud provider but installs no cloud controller, so nodes would stay tainted; " +
			"list the controller under cluster.externalCloudProvider.manifests, or on a cloud set addons.cloudController"})
	}
	return faults
}

// checkInstallDisk is apart from the invariants, since the machines of one pool may differ in it.
func checkInstallDisk(patched config.Provider, m *plan.Machine) error {
	if m == nil || !m.DiskNamed {
		return nil
	}
	var problems problem.List
	if overridesDisk(patched, m.InstallDisk) {
		problems.Addf(m.Path+".installDisk", "a patch of machine.install overrides it; name the disk in only one of the two")
	}
	return problems.Err()
}

func overridesDisk(patched config.Provider, disk string) bool {
	install := patched.RawV1Alpha1().MachineConfig.MachineInstall
	return install == nil || install.InstallDisk != disk || install.InstallDiskSelector != nil
}

// identity is the parts of a config that the secrets bundle decides.
func identity(c config.Provider) []string {
	m, k := c.RawV1Alpha1().MachineConfig, c.RawV1Alpha1().ClusterConfig
	parts := []string{m.MachineToken, k.ClusterID, k.ClusterSecret, k.BootstrapToken, k.ClusterSecretboxEncryptionSecret, k.ClusterAESCBCEncryptionSecret}
	for _, pair := range []*x509.PEMEncodedCertificateAndKey{m.MachineCA, k.ClusterCA, k.ClusterAggregatorCA, c.Cluster().Etcd().CA()} {
		if pair != nil {
			parts = append(parts, string(pair.Crt), string(pair.Key))
		}
	}
	if k.ClusterServiceAccount != nil {
		parts = append(parts, string(k.ClusterServiceAccount.Key))
	}
	return parts
}

type nodeNaming struct {
	hostname, override string
	withFQDN           bool
}

func naming(c config.Provider) nodeNaming {
	kubelet := c.Machine().Kubelet()
	n := nodeNaming{override: kubelet.ExtraArgs()["hostname-override"], withFQDN: kubelet.RegisterWithFQDN()}
	if hostname := c.NetworkHostnameConfig(); hostname != nil {
		n.hostname = hostname.Hostname()
	}
	return n
}

// SharedAddresses returns the VIPs that a config has, in either form.
func SharedAddresses(c config.Provider) []netip.Addr {
	var addresses []netip.Addr
	for _, document := range c.NetworkVirtualIPConfigs() {
		addresses = append(addresses, document.VIP())
	}
	if network := c.RawV1Alpha1().MachineConfig.MachineNetwork; network != nil {
		for _, device := range network.NetworkInterfaces { //nolint:staticcheck // patches may still use it
			if device == nil || device.DeviceVIPConfig == nil {
				continue
			}
			if address, err := netip.ParseAddr(strings.TrimSpace(device.DeviceVIPConfig.SharedIP)); err == nil {
				addresses = append(addresses, address)
			}
		}
	}
	return addresses
}
