package machineconfig_test

import (
	"flag"
	"fmt"
	"net/netip"
	"os"
	"regexp"
	"testing"
	"time"

	"github.com/siderolabs/talos/pkg/machinery/config"
	"github.com/siderolabs/talos/pkg/machinery/config/configloader"
	"github.com/siderolabs/talos/pkg/machinery/config/configpatcher"
	"github.com/siderolabs/talos/pkg/machinery/config/generate"
	"github.com/siderolabs/talos/pkg/machinery/config/generate/secrets"
	"github.com/siderolabs/talos/pkg/machinery/config/machine"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/internal/dev/plantest"
	"github.com/hatalos/pulumi-hatalos/internal/input"
	"github.com/hatalos/pulumi-hatalos/internal/machineconfig"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
	"github.com/hatalos/pulumi-hatalos/internal/talosversion"
	"github.com/hatalos/pulumi-hatalos/providers"
)

var update = flag.Bool("update", false, "rewrite the golden configs")

var vip = netip.MustParseAddr("10.5.0.10")

const controlPlane, worker = 0, 3

func metalCluster(t *testing.T, req plan.Request) machineconfig.Cluster {
	planned := plantest.Build(t, req, plantest.Metal)
	return machineconfig.Cluster{
		ControlPlanes: []netip.Addr{netip.MustParseAddr("10.5.0.13"), netip.MustParseAddr("10.5.0.11"), netip.MustParseAddr("10.5.0.12")},
		Plan:          planned, Contract: talosversion.ContractFor(planned.Talos), Secrets: machineconfig.StandInSecrets(), Schematic: machineconfig.EmptySchematic,
		Endpoint: machineconfig.Endpoint{URL: "https://10.5.0.10:6443", SANs: []string{"10.5.0.10", "api.example.com"}, VIP: planned.Endpoint.VIP.V},
	}
}

func render(t *testing.T, c machineconfig.Cluster, i int, link machineconfig.Link) string {
	node := c.Plan.Nodes[i]
	text, err := c.Render(machineconfig.Node{Plan: node, Address: node.Machine.Address.V, Link: link})
	require.NoError(t, err)
	return text
}

func parse(t *testing.T, text string) config.Provider {
	cfg, err := configloader.NewFromBytes([]byte(text))
	require.NoError(t, err)
	return cfg
}

var pem = regexp.MustCompile(`LS0tLS1CRUdJTi\S+`)

// A change to a golden file reaches every live cluster on its next deployment, and may reboot it.
func assertGolden(t *testing.T, path, got string) {
	got = pem.ReplaceAllString(got, "PEM")
	if *update {
		require.NoError(t, os.WriteFile(path, []byte(got), 0o600))
	}
	want, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, string(want), got, path)
}

func TestGoldenConfigs(t *testing.T) {
	for minor := talosversion.Oldest; minor <= int(talosversion.NewestContract); minor++ {
		req := plantest.MetalRequest()
		req.TalosVersion, req.KubernetesVersion = fmt.Sprintf("v1.%d.5", minor), "1.32.3"
		req.Workers[0].Labels = map[string]string{"example.com/tier": "true", "node-role.kubernetes.io/gpu": ""}
		req.Workers[0].Taints = []string{"dedicated=gpu:NoSchedule"}
		for role, i := range map[string]int{"controlplane": controlPlane, "worker": worker} {
			got := render(t, metalCluster(t, req), i, machineconfig.Link{MAC: "52:54:00:12:34:56", MTU: 1450})
			assertGolden(t, fmt.Sprintf("testdata/v1.%d-%s.yaml", minor, role), got)
		}
	}
}

func TestWhatThePackageDependsOn(t *testing.T) {
	c := metalCluster(t, plantest.MetalRequest())
	text, err := c.Render(machineconfig.Node{Plan: c.Plan.Nodes[controlPlane], PublicAddress: netip.MustParseAddr("203.0.113.7")})
	require.NoError(t, err)
	cfg := parse(t, text)

	sans, pinned := []string{"10.5.0.10", "api.example.com", "203.0.113.7"}, []string{"10.5.0.0/24", "!10.5.0.10/32"}
	assert.Equal(t, sans, cfg.Machine().Security().CertSANs())
	assert.Equal(t, sans, cfg.Cluster().CertSANs())
	assert.Equal(t, pinned, cfg.Cluster().Etcd().AdvertisedSubnets())
	assert.Equal(t, pinned, cfg.Machine().Kubelet().NodeIP().ValidSubnets())
	assert.Equal(t, []string{"https://kubernetes.default.svc.cluster.local"}, cfg.Cluster().APIServer().ExtraArgs()["service-account-issuer"])
	assert.False(t, cfg.Cluster().ScheduleOnControlPlanes())
}

func TestWithoutANodeRangeEachNodeIsPinnedToItsAddress(t *testing.T) {
	req := plantest.MetalRequest()
	req.NodeCIDRs, req.Workers, req.Endpoint = nil, nil, plan.EndpointRequest{Kind: "dns", DNSName: input.Of("api.example.com")}
	cfg := parse(t, render(t, metalCluster(t, req), 1, machineconfig.Link{}))
	assert.Equal(t, []string{"10.5.0.12/32"}, cfg.Cluster().Etcd().AdvertisedSubnets())
	assert.True(t, cfg.Cluster().ScheduleOnControlPlanes(), "there are no workers")
}

func TestTheContractDoesNotMoveWithTalos(t *testing.T) {
	req := plantest.MetalRequest()
	req.TalosVersion = "v1.14.0"
	c := metalCluster(t, req)
	assert.Equal(t, "v1.12", c.Contract.String())
	c.Contract = 11
	cfg := parse(t, render(t, c, worker, machineconfig.Link{}))
	assert.Len(t, cfg.Documents(), 1)
	assert.Equal(t, "factory.talos.dev/metal-installer/"+machineconfig.EmptySchematic+":v1.14.0", cfg.Machine().Install().Image())
}

func TestAnOlderBundleKeepsItsEncryptionKey(t *testing.T) {
	c := metalCluster(t, plantest.MetalRequest())
	c.Secrets.Secrets.SecretboxEncryptionSecret, c.Secrets.Secrets.AESCBCEncryptionSecret = "", "old-key"
	assert.Equal(t, "old-key", parse(t, render(t, c, controlPlane, machineconfig.Link{})).Cluster().AESCBCEncryptionSecret())
}

func TestAVIPFoundLaterGivesTheSameConfig(t *testing.T) {
	for _, version := range []string{"v1.11.5", "v1.12.6"} {
		req := plantest.MetalRequest()
		req.TalosVersion = version
		c := metalCluster(t, req)
		later, err := machineconfig.WithVIP(render(t, c, controlPlane, machineconfig.Link{}), vip, "enp3s0")
		require.NoError(t, err)
		assert.Equal(t, render(t, c, controlPlane, machineconfig.Link{Name: "enp3s0"}), later)
		assert.Contains(t, later, "enp3s0")
	}
}

func TestTheVIPJoinsALinkThatAPatchConfigures(t *testing.T) {
	req := plantest.MetalRequest()
	req.TalosVersion = "v1.11.5"
	req.Patches = input.ListOf("machine: {network: {interfaces: [{interface: bond0, addresses: [10.5.0.11/24]}]}}")
	devices := parse(t, render(t, metalCluster(t, req), controlPlane, machineconfig.Link{Name: "bond0"})).Machine().Network().Devices()
	require.Len(t, devices, 1)
	assert.Equal(t, "10.5.0.10", devices[0].VIPConfig().IP())
	assert.False(t, devices[0].DHCP())
}

func TestAPatchForAnotherLinkLeavesTheVIPsLinkItsAddress(t *testing.T) {
	for entry, wantDHCP := range map[string]bool{
		"interface: eth1":                       true,
		"deviceSelector: {driver: e1000}":       false,
		"interface: eth1, vlans: [{vlanId: 7}]": false,
	} {
		req := withPatches("machine: {network: {interfaces: [{" + entry + ", addresses: [10.9.0.11/24]}]}}")
		req.TalosVersion = "v1.11.5"
		devices := parse(t, render(t, metalCluster(t, req), controlPlane, machineconfig.Link{Name: "eth0"})).Machine().Network().Devices()
		require.Len(t, devices, 2)
		assert.Equal(t, wantDHCP, devices[1].DHCP(), entry)
	}
}

func TestTheVIPUsesTheAliasThatAPatchGaveItsLink(t *testing.T) {
	for selector, want := range map[string]string{
		`mac(link.permanent_addr) == "52:54:00:00:00:11"`: "link: net0",
		`mac(link.permanent_addr) == "52:54:00:00:00:99"`: "link: vip0",
		`link.driver != "e1000"`:                          "link: vip0",
	} {
		req := withPatches("{apiVersion: v1alpha1, kind: LinkAliasConfig, name: net0, selector: {match: '" + selector + "'}}")
		assert.Contains(t, render(t, metalCluster(t, req), controlPlane, machineconfig.Link{MAC: "52:54:00:00:00:11"}), want, selector)
	}
}

func TestEndpointPatchesFitAPlainTalosConfig(t *testing.T) {
	endpoint := machineconfig.Endpoint{URL: "https://10.5.0.10:6443", SANs: []string{"10.5.0.10", "*.example.com"}, VIP: vip}
	given, err := generate.NewInput("own", "https://other:6443", "1.34.3", generate.WithSecretsBundle(machineconfig.StandInSecrets()))
	require.NoError(t, err)
	patched := func(role machine.Type, text string, err error) config.Provider {
		require.NoError(t, err)
		base, err := given.Config(role)
		require.NoError(t, err)
		patches, err := configpatcher.LoadPatches([]string{text})
		require.NoError(t, err)
		output, err := configpatcher.Apply(configpatcher.WithConfig(base), patches)
		require.NoError(t, err)
		cfg, err := output.Config()
		require.NoError(t, err)
		assert.Equal(t, endpoint.URL, cfg.Cluster().Endpoint().String())
		assert.Equal(t, endpoint.SANs, cfg.Machine().Security().CertSANs())
		return cfg
	}

	text, err := endpoint.ControlPlanePatch("")
	cfg := patched(machine.TypeControlPlane, text, err)
	assert.Equal(t, endpoint.SANs, cfg.Cluster().CertSANs())
	assert.Equal(t, "10.5.0.10", cfg.Machine().Network().Devices()[0].VIPConfig().IP())
	text, err = endpoint.WorkerPatch()
	assert.Empty(t, patched(machine.TypeWorker, text, err).Machine().Network().Devices())
}

func TestStandInSecretsTakeAsMuchUserDataAsRealOnes(t *testing.T) {
	c := metalCluster(t, plantest.MetalRequest())
	size := func() int {
		data, err := providers.UserData("node", render(t, c, controlPlane, machineconfig.Link{}), 1<<20)
		require.NoError(t, err)
		return len(data)
	}
	estimate := size()
	var err error
	c.Secrets, err = secrets.NewBundle(secrets.NewFixedClock(time.Now()), config.TalosVersion1_12)
	require.NoError(t, err)
	assert.InEpsilon(t, size(), estimate, 0.05)
}
