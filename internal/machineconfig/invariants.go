package machineconfig

import (
	"reflect"
	"slices"
	"strings"

	"github.com/siderolabs/crypto/x509"
	"github.com/siderolabs/talos/pkg/machinery/config"
	"github.com/siderolabs/talos/pkg/machinery/config/types/v1alpha1"

	"github.com/hatalos/pulumi-hatalos/internal/plan"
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
		func(before, after config.Provider) bool {
			return strings.Trim(plan.AsDNSLabel(after.Cluster().Name()), "-") == before.Cluster().Name() || after.Cluster().Name() == before.Cluster().Name()
		}},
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
		keepsAll(func(c config.Provider) []string {
			// Talos adds the endpoint's own host by itself.
			return append(slices.Clone(c.Cluster().CertSANs()), c.Cluster().Endpoint().Hostname())
		})},
	{"the host name", "it comes from the pool, or on metal from the machine's hostname", nil, same(naming)},
	{"machine.kubelet.skipNodeRegistration", "every node must register with Kubernetes", nil,
		same(func(c config.Provider) bool { return c.Machine().Kubelet().SkipNodeRegistration() })},
	{"the label " + PoolLabel, "use another key", nil,
		same(func(c config.Provider) string { return c.Machine().NodeLabels()[PoolLabel] })},
	{"machine.install.image", "set talosVersion, and schematic, extensions or secureBoot", nil,
		same(func(c config.Provider) string { return c.Machine().Install().Image() })},
	{"the kubelet's version", "set kubernetesVersion, and give any image of your own that version as its tag", nil,
		same(func(c config.Provider) string { return versionOf(c.Machine().Kubelet().Image()) })},
	{"a Kubernetes component's version", "set kubernetesVersion, and give any image of your own that version as its tag", controlPlanes,
		same(func(c config.Provider) [4]string {
			k := c.Cluster()
			return [4]string{
				versionOf(k.APIServer().Image()), versionOf(k.ControllerManager().Image()), versionOf(k.Scheduler().Image()), versionOf(k.Proxy().Image()),
			}
		})},

	{"the port of kube-apiserver", "set endpoint.kubernetesPort", controlPlanes,
		same(func(c config.Provider) []string { return c.Cluster().APIServer().ExtraArgs()["secure-port"] })},
	{"cluster.externalCloudProvider.enabled", "remove that setting, since addons.cloudController needs it on", nil,
		func(before, after config.Provider) bool {
			return !before.Cluster().ExternalCloudProvider().Enabled() || after.Cluster().ExternalCloudProvider().Enabled()
		}},
}

// additions are the package's own settings that a config from talosctl lacks, and whose arrival would restart a part of
// the node. So on metal a patch may delete them, or give a filter of its own that suits the node.
func (c Cluster) additions(node Node) []invariant {
	metal := node.Plan.Machine != nil
	filter := func(get func(config.Provider) []string) func(before, after config.Provider) bool {
		return func(before, after config.Provider) bool {
			return slices.Equal(get(before), get(after)) || metal && c.filterSuits(get(after), get(before), node)
		}
	}
	return []invariant{
		{"machine.kubelet.nodeIP", "set network.nodeCidrs", nil,
			filter(func(c config.Provider) []string { return c.Machine().Kubelet().NodeIP().ValidSubnets() })},
		{"the subnets of cluster.etcd", "set network.nodeCidrs", controlPlanes,
			filter(func(c config.Provider) []string { return c.Cluster().Etcd().AdvertisedSubnets() })},
		{"the pinned " + issuerFlag + " or " + audienceFlag, "keep both in cluster.apiServer.extraArgs, with your own values if you like", controlPlanes,
			func(_, after config.Provider) bool {
				args := after.Cluster().APIServer().ExtraArgs()
				return metal || len(args[issuerFlag]) > 0 && len(args[audienceFlag]) > 0
			}},
	}
}

// undone returns what the patches took away from the base config.
func (c Cluster) undone(base, patched config.Provider, node Node) []fault {
	faults := append(c.undoneForPlacement(patched, node), c.undoneForAddons(patched, node)...)
	for _, inv := range slices.Concat(invariants, c.additions(node)) {
		if (len(inv.roles) == 0 || slices.Contains(inv.roles, node.Plan.Pool.Role)) && !inv.kept(base, patched) {
			faults = append(faults, fault{text: "it changes " + inv.setting + ", which the package depends on; " + inv.instead})
		}
	}
	// On metal, a control plane's patch may say which link carries the VIP.
	if c.Endpoint.VIP.IsValid() && slices.Contains(SharedAddresses(patched), c.Endpoint.VIP) && (!c.sharesVIP(node) || node.Plan.Machine == nil) {
		faults = append(faults, fault{text: "it configures the endpoint's VIP, which the package puts on the control planes; remove it"})
	}
	if k := patched.Cluster(); node.Plan.Pool.Role == plan.ControlPlane && k.ExternalCloudProvider().Enabled() &&
		!c.Plan.CloudController && !c.Plan.Lifecycle.Adopt &&
		len(k.ExternalCloudProvider().ManifestURLs())+len(k.ExtraManifestURLs())+len(k.InlineManifests()) == 0 {
		faults = append(faults, fault{text: "it turns on an external cloud provider but installs no cloud controller, so nodes would stay tainted; " +
			"list the controller under cluster.externalCloudProvider.manifests, or on a cloud set addons.cloudController"})
	}
	return faults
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
	n := nodeNaming{override: strings.Join(kubelet.ExtraArgs()["hostname-override"], ","), withFQDN: kubelet.RegisterWithFQDN()}
	if hostname := c.NetworkHostnameConfig(); hostname != nil {
		n.hostname = hostname.Hostname()
	}
	return n
}

// versionOf returns an image's tag without a variant such as -slim, and without a digest.
func versionOf(image string) string {
	name, _, _ := strings.Cut(image, "@")
	version, _, _ := strings.Cut(name[strings.LastIndexByte(name, ':')+1:], "-")
	return version
}
