package properties_test

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"io"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/siderolabs/talos/pkg/machinery/config"
	"github.com/siderolabs/talos/pkg/machinery/config/configloader"
	"github.com/siderolabs/talos/pkg/machinery/config/validation"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/hatalos/pulumi-hatalos/components"
)

// node is a machine as the cluster's outputs describe it, with the config that it is sent.
type node struct {
	components.Node
	text   string
	config config.Provider
}

func (n node) controlPlane() bool { return n.Role == "controlplane" }

// configs returns the text that Rollout has for each node.
func (d *deployment) configs() map[string]string {
	configs := map[string]string{}
	for _, sent := range d.resources["Rollout prod.rollout"].Inputs.objects("nodes") {
		configs[sent.text("name")] = sent.text("config")
	}
	return configs
}

func (d *deployment) nodes(t require.TestingT) []node {
	if d.parsed != nil {
		return d.parsed
	}
	var nodes []node
	configs := d.configs()
	for _, described := range await[[]components.Node](t, d.cluster().Nodes) {
		parsed, err := configloader.NewFromBytes([]byte(configs[described.Name]))
		require.NoError(t, err, described.Name)
		nodes = append(nodes, node{described, configs[described.Name], parsed})
	}
	d.parsed = nodes
	return nodes
}

// runtimeMode is true on metal.
type runtimeMode bool

func (runtimeMode) String() string          { return "test" }
func (m runtimeMode) RequiresInstall() bool { return bool(m) }
func (runtimeMode) InContainer() bool       { return false }

func (d *deployment) requireValidConfigs(t require.TestingT) {
	for _, n := range d.nodes(t) {
		_, err := n.config.Validate(runtimeMode(d.program["metal"] != nil), validation.WithLocal())
		require.NoError(t, err, n.Name)
		require.Equal(t, n.controlPlane(), n.config.Machine().Type().IsControlPlane(), n.Name)
	}
}

func TestTalosAcceptsEveryConfig(t *testing.T) {
	forEachCluster(t, clustersPerPlatform, func(t *rapid.T, d *deployment) { d.requireValidConfigs(t) })
}

func TestUserDataIsTheConfigAndFitsTheCloud(t *testing.T) {
	forEachCluster(t, clustersPerPlatform, func(t *rapid.T, d *deployment) {
		for _, n := range d.nodes(t) {
			assert.NotContains(t, n.text, "\n#", "comments take room")
			if d.program["metal"] != nil {
				continue
			}
			server := d.state(n.MachineID)
			packed, err := base64.StdEncoding.DecodeString(server.text("userData") + server.text("userDataBase64"))
			require.NoError(t, err)
			assert.LessOrEqual(t, len(packed), 16384)
			reader, err := gzip.NewReader(bytes.NewReader(packed))
			require.NoError(t, err)
			text, err := io.ReadAll(reader)
			require.NoError(t, err)
			assert.True(t, string(text) == n.text, "%s boots with another config than it is sent", n.Name)
		}
	})
}

func hostOf(t require.TestingT, address string) string {
	parsed, err := url.Parse(address)
	require.NoError(t, err)
	return parsed.Hostname()
}

// addresses are those that Talos finds on the node's links, and puts into its certificates unasked.
func (n node) addresses() []string {
	return slices.DeleteFunc([]string{n.Address, n.IPv6Address, n.PublicIPv6Address}, func(address string) bool { return address == "" })
}

// endpointHosts are where the node's cluster endpoint leads, by its hosts file or else as it stands.
func (n node) endpointHosts() (hosts []string) {
	name := n.config.Cluster().Endpoint().Hostname()
	for _, entry := range n.config.NetworkStaticHostConfig() {
		if slices.Contains(entry.Aliases(), name) {
			hosts = append(hosts, entry.IP())
		}
	}
	if len(hosts) == 0 {
		return []string{name}
	}
	return hosts
}

func TestCertificatesCoverEveryEndpoint(t *testing.T) {
	forEachCluster(t, clustersPerPlatform, func(t *rapid.T, d *deployment) {
		nodes, endpoints := d.nodes(t), await[components.Endpoints](t, d.cluster().Endpoints)
		shared := append(d.program.object("endpoint").texts("extraSans"),
			hostOf(t, endpoints.Kubernetes.Internal), hostOf(t, endpoints.Kubernetes.External))
		if name := d.program.object("endpoint").text("dnsName"); name != "" {
			shared = append(shared, strings.TrimSuffix(strings.ToLower(name), "."))
		}
		for _, n := range nodes {
			// Workers also ask trustd for their certificates there, which shows the Talos API's certificate.
			shared = append(shared, n.endpointHosts()...)
		}
		shared = slices.Concat(shared, endpoints.Talos.Internal, endpoints.Talos.External)

		for _, n := range nodes {
			if !n.controlPlane() {
				continue
			}
			wanted := slices.DeleteFunc(append(slices.Clone(shared), n.PublicAddress), func(host string) bool {
				return host == "" || slices.ContainsFunc(nodes, func(other node) bool {
					return other.Name != n.Name && (host == other.PublicAddress || slices.Contains(other.addresses(), host))
				})
			})
			assert.Subset(t, append(n.addresses(), n.config.Machine().Security().CertSANs()...), wanted, "Talos on %s", n.Name)
			assert.Subset(t, append(n.addresses(), n.config.Cluster().CertSANs()...), wanted, "Kubernetes on %s", n.Name)
		}
	})
}

// passes applies one of Talos's address filters, in which a later entry overrides an earlier one.
func passes(filter []string, address string) (passed bool) {
	for _, entry := range filter {
		cidr, excluded := strings.CutPrefix(entry, "!")
		if netip.MustParsePrefix(cidr).Contains(netip.MustParseAddr(address)) {
			passed = !excluded
		}
	}
	return passed
}

func TestEtcdAndTheKubeletTakeOnlyTheNodesOwnAddress(t *testing.T) {
	forEachCluster(t, clustersPerPlatform, func(t *rapid.T, d *deployment) {
		nodes := d.nodes(t)
		for _, n := range nodes {
			// On metal the VIP joins the config later, once its link has been found.
			shared := n.vips()
			if d.program["metal"] != nil {
				shared = append(shared, d.program.object("endpoint").text("vip"))
			}
			filters := [][]string{n.config.Machine().Kubelet().NodeIP().ValidSubnets()}
			if n.controlPlane() {
				filters = append(filters, n.config.Cluster().Etcd().AdvertisedSubnets())
			}
			assert.True(t, n.IPv6Address == "" || passes(filters[0], n.IPv6Address), "%v lacks %s", filters[0], n.IPv6Address)
			for _, filter := range filters {
				assert.True(t, passes(filter, n.Address), "%v lacks %s", filter, n.Address)
				for _, other := range append(shared, n.PublicAddress, n.PublicIPv6Address) {
					// On AWS a node's one IPv6 address is also its public one.
					if other != "" && other != n.IPv6Address {
						assert.False(t, passes(filter, other), "%v admits %s", filter, other)
					}
				}
			}
		}
	})
}

func TestRangesAreApart(t *testing.T) {
	forEachCluster(t, clustersPerPlatform, func(t *rapid.T, d *deployment) {
		nodes := d.nodes(t)
		network := nodes[0].config.Cluster().Network()
		inner := slices.Concat(network.PodCIDRs(), network.ServiceCIDRs())
		ranges := slices.Clone(inner)
		for _, subnet := range d.all("Subnet") {
			for _, prefix := range subnet.ranges() {
				ranges = append(ranges, prefix.String())
			}
		}
		for i, cidr := range ranges {
			for _, other := range ranges[:i] {
				assert.False(t, netip.MustParsePrefix(cidr).Overlaps(netip.MustParsePrefix(other)), "%s overlaps %s", cidr, other)
			}
		}
		for _, n := range nodes {
			own := n.config.Cluster().Network()
			assert.Equal(t, inner, slices.Concat(own.PodCIDRs(), own.ServiceCIDRs()), n.Name)
			assert.False(t, passes(inner, n.Address), "%s is in %v", n.Address, inner)
		}
	})
}
