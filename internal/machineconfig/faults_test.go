package machineconfig_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/internal/dev/plantest"
	"github.com/hatalos/pulumi-hatalos/internal/input"
	"github.com/hatalos/pulumi-hatalos/internal/machineconfig"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
	"github.com/hatalos/pulumi-hatalos/internal/problem"
	"github.com/hatalos/pulumi-hatalos/internal/talosversion"
)

// judge returns all that a preview would say. Patches are secret, as they are outside Go.
func judge(req plan.Request, platform plan.Platform) (refusals, warnings string) {
	for i := range req.Patches {
		req.Patches[i].Secret = true
	}
	var problems problem.List
	planned := plan.Build(&problems, req, platform)
	machineconfig.Trial(&problems, planned, talosversion.ContractFor(planned.Talos))
	if problems.Err() != nil {
		refusals = problems.Err().Error()
	}
	return refusals, fmt.Sprint(problems.Warnings)
}

func document(kind, fields string) string {
	return "{apiVersion: v1alpha1, kind: " + kind + ", " + fields + "}"
}

func rule(ports, subnet string) string {
	return "\n---\n" + document("NetworkRuleConfig", fmt.Sprintf("name: %q, portSelector: {protocol: tcp, ports: [%[1]s]}, ingress: [{subnet: %s}]", ports, subnet))
}

var block = document("NetworkDefaultActionConfig", "ingress: block")

func TestPatchesThatWouldBreakANode(t *testing.T) {
	const apiServer = "cluster: {apiServer: {%s}}"
	for patch, want := range map[string]string{
		document("LinkConfig", "name: lo, addresses: [{address: 169.254.20.10/32}]"):        "ends Talos's default DHCP",
		document("VLANConfig", "name: eth0.2, vlanID: 2, parent: eth0"):                     "add a DHCPv4Config",
		document("LinkConfig", "name: eth0, addresses: [{address: 10.5.0.99/24}]"):          "its maintenanceAddress to where it waits",
		"machine: {network: {interfaces: [{interface: eth1, addresses: [10.9.0.1/24]}]}}":   "would get the same static address",
		"machine: {files: [{path: /etc/agent.conf, op: create, content: x}]}":               "creates a file outside /var",
		"machine: {files: [{path: /var/agent.conf, content: x}]}":                           "has no valid op",
		"machine: {nodeTaints: {dedicated: 'db:NoSchedule'}}":                               "may not taint itself with dedicated",
		"machine: {nodeLabels: {node-role.kubernetes.io/db: ''}}":                           "put it in the pool's labels",
		"machine: {kubelet: {extraArgs: {node-labels: 'a=b,node-role.kubernetes.io/db='}}}": "the kubelet does not start",
		"machine: {kubelet: {extraArgs: {--max-pods: '200'}}}":                              "write --max-pods without them",
		"machine: {kubelet: {extraConfig: {maxPod: 200}}}":                                  `unknown field "maxPod"`,
		"machine: {kubelet: {extraConfig: {maxPods: '200'}}}":                               "extraConfig.maxPods has a value of the wrong type",
		block: "shut tcp port 50000",
		block + rule("50000, 6443, 2379-2380", "0.0.0.0/0"):                                                             "shut tcp port 50001",
		rule("2380", "10.5.0.11/32"):                                                                                    "shut tcp port 2380",
		fmt.Sprintf(apiServer, "extraArgs: {authentication-config: /var/auth.yaml}"):                                    "mount it with cluster.apiServer.extraVolumes",
		fmt.Sprintf(apiServer, "extraArgs: {oidc-issuer-url: 'https://a.example'}"):                                     "only one of oidc-issuer-url and oidc-client-id",
		fmt.Sprintf(apiServer, "extraVolumes: [{hostPath: /var/a, mountPath: /a}, {hostPath: /var/b, mountPath: /a/}]"): "a mountPath twice",
		document("RegistryTLSConfig", "name: r.example, clientIdentity: {cert: one, key: two}"):                         "does not match its certificate",
		document("Layer2VIPConfig", "name: 10.5.0.10, link: eth0"):                                                      "it configures the endpoint's VIP",
		"machine: {network: {interfaces: [{interface: eth0, dhcp: true, vlans: [{vlanId: 2, vip: {ip: 10.5.0.10}}]}]}}": "it configures the endpoint's VIP",
	} {
		refusals, _ := judge(withPatches(patch), plantest.Metal)
		assert.Contains(t, refusals, want, patch)
	}
}

func TestTheirHarmlessNeighboursAreAccepted(t *testing.T) {
	for _, patch := range []string{
		document("LinkConfig", "name: lo, addresses: [{address: 10.99.0.1/32}]") + "\n---\n" + document("DHCPv4Config", "name: eth0"),
		"machine: {files: [{path: /var/a, op: create}, {path: /etc/cri/conf.d/20-customization.part, op: create}, {path: /etc/hosts, op: append}]}",
		"machine: {kubelet: {extraConfig: {maxPods: 200, shutdownGracePeriod: 30s, featureGates: {A: true}, evictionHard: {memory.available: 1Gi}}}}",
		"machine: {nodeLabels: {topology.kubernetes.io/zone: a, feature.node.kubernetes.io/gpu: b}}",
		"machine: {nodeTaints: {db: 'x:NoSchedule'}, kubelet: {extraConfig: {registerWithTaints: [{key: db, value: x, effect: NoSchedule}]}}}",
		block + rule("50000-50001, 6443, 2379-2380", "10.5.0.0/24"),
		"cluster: {apiServer: {extraArgs: {authentication-config: /var/auth/a.yaml}, extraVolumes: [{hostPath: /var/auth, mountPath: /var/auth}]}}",
	} {
		refusals, _ := judge(withPatches(patch), plantest.Metal)
		assert.Empty(t, refusals, patch)
	}

	cloud, req := plantest.Cloud, plantest.CloudRequest()
	req.Patches = input.ListOf(document("LinkConfig", "name: eth0, mtu: 1400"))
	refusals, _ := judge(req, cloud)
	assert.Contains(t, refusals, "ends Talos's default DHCP")
	cloud.AsksForDHCP = true
	refusals, _ = judge(req, cloud)
	assert.Empty(t, refusals)
}

func TestWarnings(t *testing.T) {
	for patch, want := range map[string]string{
		"machine: {install: {extensions: [{image: 'ghcr.io/siderolabs/iscsi-tools:v0.1.6'}]}}": "use the input extensions",
		block + rule("50000-50001, 6443, 2379-2380", "10.5.0.0/24"):                            "shut udp port 4789",
	} {
		refusals, warnings := judge(withPatches(sysctl, patch), plantest.Metal)
		assert.Empty(t, refusals)
		assert.Contains(t, warnings, "configPatches[1]")
		assert.Contains(t, warnings, want)
	}
}

func TestWhatIsRestatedOrAbsentChangesNothing(t *testing.T) {
	config := func(node int, patches ...string) string {
		return render(t, metalCluster(t, withPatches(append(patches, sysctl)...)), node, machineconfig.Link{Name: "eth0"})
	}
	for patch, node := range map[string]int{
		"machine: {kubelet: {nodeIP: {validSubnets: [10.5.0.0/24, '!10.5.0.10']}}}":                                                 worker,
		"machine: {kubelet: {nodeIP: {validSubnets: [10.0.0.0/8]}}}":                                                                controlPlane,
		"cluster: {etcd: {advertisedSubnets: [10.5.0.0/24]}}":                                                                       controlPlane,
		"machine: {install: {image: 'ghcr.io/siderolabs/installer:v1.12.6'}}":                                                       worker,
		"machine: {install: {image: 'factory.talos.dev/installer/" + machineconfig.EmptySchematic + ":v1.12.6'}}":                   worker,
		"machine: {network: {hostname: prod-worker-10-5-0-21}}":                                                                     worker,
		"machine: {nodeLabels: {node.kubernetes.io/exclude-from-external-load-balancers: {$patch: delete}}}":                        worker,
		document("TimeSyncConfig", "$patch: delete"):                                                                                worker,
		document("UserVolumeConfig", "name: data, $patch: delete"):                                                                  worker,
		"cluster: {apiServer: {admissionControl: [{name: PodSecurity, configuration: {exemptions: {namespaces: [kube-system]}}}]}}": controlPlane,
	} {
		assert.Equal(t, config(node), config(node, patch), patch)
	}

	req := withPatches("cluster: {controlPlane: {endpoint: 'https://10.5.0.10:6443'}}", "machine: {kubelet: {image: 'ghcr.io/siderolabs/kubelet:v1.34.3-fat'}}")
	req.ControlPlanes[0].Patches = input.ListOf(document("Layer2VIPConfig", "name: 10.5.0.10, link: bond0"),
		"cluster: {controllerManager: {extraArgs: {node-cidr-mask-size: '26'}}}")
	req.PodCIDRs = input.ListOf("10.244.0.0/23")
	assert.Empty(t, trial(t, req))
	assert.Equal(t, 1, strings.Count(render(t, metalCluster(t, req), controlPlane, machineconfig.Link{Name: "eth0"}), "Layer2VIPConfig"))
}

func TestARefusalNamesItsCause(t *testing.T) {
	for patch, want := range map[string]string{
		document("UserVolume", "name: data"):                                                      "the kind UserVolume is not one that Talos 1.12.6 knows (did you mean UserVolumeConfig?)",
		document("BondConfig", "name: bond0, bondMode: lacp"):                                     "lacp does not belong to BondMode values; for bondMode, use one of balance-rr",
		document("BondConfig", "name: bond0, bondMode: balance-r"):                                "did you mean balance-rr?",
		document("LinkConfig", "name: eth0, adresses: []"):                                        "adresses (did you mean addresses?)",
		"machine: {kubelet: {extraArg: {a: b}}}":                                                  "machine.kubelet.extraArg.a (did you mean extraArgs?)",
		"machine: {sysctl: {$patch: delete}}":                                                     "machine.sysctl (did you mean sysctls?)",
		"{apiVersion: v1, kind: ConfigMap}":                                                       "ConfigMap looks like a Kubernetes object",
		"{machine: {token: 'ENC[AES256_GCM,data:x]'}, sops: {mac: 'ENC[x]'}}":                     "still encrypted with SOPS",
		"machine: {install: {extraKernelArgs: [quiet]}}":                                          "use the input kernelArgs",
		document("KubeSpanConfig", "enabled: true"):                                               "does not know KubeSpanConfig, which came with 1.13",
		"cluster: {network: {cni: {name: flannel, flannel: {kubeNetworkPoliciesEnabled: true}}}}": "which came with 1.13",
		"cluster: {apiServer: {extraArgs: {a: [b]}}}":                                             "a list of values for a flag",
	} {
		refusals, _ := judge(withPatches(patch), plantest.Metal)
		assert.Contains(t, refusals, want)
		assert.NotContains(t, refusals, "[redacted]")
	}
}

func TestNewerTalos(t *testing.T) {
	req := withPatches(document("KubeSpanConfig", "enabled: true"), "cluster: {apiServer: {extraArgs: {a: [b, c]}}}")
	req.TalosVersion = "v1.13.9"
	assert.Empty(t, trial(t, req))

	const newer = "apiVersion: v1alpha1\nkind: EtcFileConfig\nname: a.conf\nmode: 0o644\ncontents: |\n    one\n"
	req = withPatches(newer, sysctl, document("EtcFileConfig", "name: gone"), document("EtcFileConfig", "name: gone, $patch: delete"))
	req.TalosVersion = "v1.14.0"
	refusals, warnings := judge(req, plantest.Metal)
	assert.Empty(t, refusals)
	assert.Equal(t, 1, strings.Count(warnings, "does not know the kind EtcFileConfig"), warnings)
	text, err := machineconfig.WithVIP(render(t, metalCluster(t, req), controlPlane, machineconfig.Link{}), vip, "eth0")
	require.NoError(t, err)
	assert.Contains(t, text, "---\n"+newer)
	assert.NotContains(t, text, "gone")

	req.Patches = input.ListOf(newer, newer)
	refusals, _ = judge(req, plantest.Metal)
	assert.Contains(t, refusals, "configPatches[1]: it does not apply: an earlier patch has this EtcFileConfig")
}

func TestAMachinesOwnSettings(t *testing.T) {
	req := withPatches(sysctl)
	req.NodeCIDRs = input.ListOf("10.6.0.0/24", "10.5.0.0/24")
	req.Workers[0].Patches = input.ListOf("machine: {sysctls: {vm.swappiness: '8'}}")
	req.Workers[0].DiskSelector = &plan.DiskSelector{Size: "<=500GB", Kind: "NVMe"}
	req.Workers[0].Machines = append(req.Workers[0].Machines, plan.MachineRequest{Address: input.Of("10.6.0.22"), MaintenanceAddress: input.Of("10.6.0.200")})
	refusals, _ := judge(req, plantest.Metal)
	assert.Contains(t, refusals, "workers[0].machines[1].maintenanceAddress: no patch gives the machine its address 10.6.0.22")

	req.Workers[0].Machines[1].Patches = input.ListOf("machine: {sysctls: {vm.swappiness: '9'}}", document("LinkConfig", "name: eth0, addresses: [{address: 10.6.0.22/24}]"))
	assert.Empty(t, trial(t, req))
	c := metalCluster(t, req)
	for i, want := range [][2]string{{"8", "10.5.0.0/24"}, {"9", "10.6.0.0/24"}} {
		text := render(t, c, worker+i, machineconfig.Link{})
		assert.Equal(t, want[0], parse(t, text).Machine().Sysctls()["vm.swappiness"])
		assert.Equal(t, []string{want[1], "!10.5.0.10/32"}, parse(t, text).Machine().Kubelet().NodeIP().ValidSubnets())
		assert.Contains(t, text, "diskSelector:\n            size: <=500GB\n            type: nvme\n")
	}

	req.ControlPlanes[0].Machines[2].Address = input.Of("10.6.0.13")
	req.Workers[0].DiskSelector = &plan.DiskSelector{Size: "500", Kind: "flash"}
	refusals, _ = judge(req, plantest.Metal)
	for _, want := range []string{"controlPlanes: they are in several of network.nodeCidrs", "installDiskSelector.size: ", "installDiskSelector.kind: "} {
		assert.Contains(t, refusals, want)
	}
}
