package machineconfig_test

import (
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

const sysctl = "machine:\n  sysctls:\n    vm.swappiness: \"7\"\n"

func withPatches(patches ...string) plan.Request {
	req := plantest.MetalRequest()
	req.Patches = input.ListOf(patches...)
	return req
}

func trial(t *testing.T, req plan.Request) []problem.Problem {
	t.Helper()
	var problems problem.List
	planned := plan.Build(&problems, req, plantest.Metal)
	machineconfig.Trial(&problems, planned, talosversion.ContractFor(planned.Talos))
	return problems.Problems
}

func TestPatchesAsPeopleSaveThem(t *testing.T) {
	config := func(patches ...string) string {
		return render(t, metalCluster(t, withPatches(patches...)), worker, machineconfig.Link{})
	}
	want := config(sysctl)
	require.Equal(t, "7", parse(t, want).Machine().Sysctls()["vm.swappiness"])

	for name, patches := range map[string][]string{
		"CRLF and a BOM":    {"\ufeff" + strings.ReplaceAll(sysctl, "\n", "\r\n")},
		"JSON":              {`{"machine":{"sysctls":{"vm.swappiness":"7"}}}`},
		"JSON with tabs":    {"{\n\t\"machine\": {\n\t\t\"sysctls\": {\"vm.swappiness\": \"7\"}\n\t}\n}\n"},
		"a bare number":     {"machine: {sysctls: {vm.swappiness: 7}}"},
		"indented":          {"\n    " + strings.ReplaceAll(sysctl, "\n", "\n    ")},
		"in a Go program":   {"\n\t\t" + strings.ReplaceAll(sysctl, "\n", "\n\t\t") + "\n\t"},
		"empty documents":   {"---\n# nothing\n---\n" + sysctl + "---\n"},
		"an empty mapping":  {"{}\n---\n" + sysctl},
		"two of one kind":   {"machine: {sysctls: {vm.swappiness: '1'}}\n---\n" + sysctl},
		"empty ones around": {"", " \n", "# later", "---\n", "{}", "[]", "null", "\ufeff", "machine:\n", sysctl},
		"twice":             {sysctl, sysctl},
	} {
		t.Run(name, func(t *testing.T) { assert.Equal(t, want, config(patches...)) })
	}
}

func TestPatchesThatAreAccepted(t *testing.T) {
	for name, patches := range map[string][]string{
		"several documents":          {sysctl + "---\napiVersion: v1alpha1\nkind: TimeSyncConfig\nntp: {servers: [ntp.example.com]}\n"},
		"more SANs":                  {"machine: {certSANs: [extra.example.com]}"},
		"an issuer of the user's":    {"cluster: {apiServer: {extraArgs: {service-account-issuer: 'https://oidc.example.com'}}}"},
		"one that a later one needs": {"cluster: {network: {cni: {name: custom}}}", "cluster: {network: {cni: {urls: ['https://example.com/cni.yaml']}}}"},
		"a cloud controller":         {"cluster: {externalCloudProvider: {enabled: true, manifests: ['https://example.com/ccm.yaml']}}"},
	} {
		assert.Empty(t, trial(t, withPatches(patches...)), name)
	}

	req := withPatches(`[{"op": "add", "path": "/machine/sysctls", "value": {"vm.swappiness": "7"}}]`)
	req.TalosVersion = "v1.11.5"
	assert.Equal(t, "7", parse(t, render(t, metalCluster(t, req), worker, machineconfig.Link{})).Machine().Sysctls()["vm.swappiness"])
}

func TestAPatchMayNotBeNewerThanTalos(t *testing.T) {
	for patch, want := range map[string]string{
		"{apiVersion: v1alpha1, kind: TimeSyncConfig, ntp: {servers: [a.example]}}": "Talos 1.11.5 does not know TimeSyncConfig, which came with 1.12",
		"machine: {install: {grubUseUKICmdline: true}}":                             "does not know machine.install.grubUseUKICmdline",
	} {
		req := withPatches(sysctl, patch)
		req.TalosVersion = "v1.11.5"
		if problems := trial(t, req); assert.Len(t, problems, 1) {
			assert.Equal(t, "configPatches[1]", problems[0].Path)
			assert.Contains(t, problems[0].Reason, want)
		}

		var problems problem.List
		machineconfig.Trial(&problems, plantest.Build(t, withPatches(patch), plantest.Metal), talosversion.Contract(11))
		assert.NoError(t, problems.Err(), "a cluster that was upgraded to 1.12 can read it")
	}
}

func TestTheFaultyPatchIsNamed(t *testing.T) {
	bomb := "a0: &a0 [x, x, x, x, x, x, x, x]\n"
	for _, n := range "12345678" {
		bomb += "a" + string(n) + ": &a" + string(n) + " [" + strings.Repeat("*a"+string(n-1)+", ", 8) + "]\n"
	}
	for _, c := range []struct{ patch, want string }{
		{"machine: [", "it is not valid YAML or JSON"},
		{"\xff\xfem\x00a\x00", "it is not UTF-8"},
		{"machine:\n\tsysctls: {a: b}", "indent with spaces"},
		{"machine:\n  sysctls:\u00a0{a: b}", "no-break spaces"},
		{"```yaml\n" + sysctl + "```", "Markdown fence"},
		{sysctl + "\n\n  env: [a]", "line 6"},
		{"@patch.yaml", "not a file's name"},
		{"/etc/hostname", "not a file's name"},
		{bomb, "once its aliases are expanded"},
		{"a: &a [*a]", "once its aliases are expanded"},
		{"machine: {kubelet: {extraArg: {a: b}}}", "unknown key machine.kubelet.extraArg"},
		{"apiVersion: v1alpha1\nkind: Nonsense", "the kind Nonsense is not one"},
		{"sysctls: {a: b}", "it is not a Talos config patch"},
		{"- op: remove\n  path: /machine/install", "it is a JSON 6902 patch"},

		{"machine: {network: {interfaces: [null]}}", "empty list entries"},
		{"cluster: {network: {cni: {name: calico}}}", "Talos rejects it on a"},
		{"cluster: {etcd: {extraArgs: {election-timeout: '5000'}}}", "move the patch to the control plane pool's configPatches"},
		{"cluster: {controlPlane: {endpoint: 'https://other:6443'}}", "it changes cluster.controlPlane"},
		{"cluster: {network: {podSubnets: [10.9.0.0/16]}}", "set network.podCidrs"},
		{"cluster: {network: {serviceSubnets: [10.9.0.0/16]}}", "set network.serviceCidrs"},
		{"machine: {certSANs: {$patch: delete}}", "machine.certSANs"},
		{"machine: {kubelet: {nodeIP: {validSubnets: [10.6.0.0/24]}}}", "machine.kubelet.nodeIP"},
		{"machine: {kubelet: {image: 'ghcr.io/siderolabs/kubelet:v1.35.0'}}", "set kubernetesVersion"},
		{"machine: {install: {image: 'ghcr.io/siderolabs/installer:latest'}}", "machine.install.image"},
		{"machine: {token: abcdef.0123456789abcdef}", "the cluster's keys or tokens"},
		{"machine: {$patch: delete}", "it deletes the machine or cluster section"},
		{"apiVersion: v1alpha1\nkind: HostnameConfig\nhostname: same", "the host name"},
		{"apiVersion: v1alpha1\nkind: Layer2VIPConfig\nname: 10.5.0.10\nlink: eth0", "it configures the endpoint's VIP"},
		{"cluster: {externalCloudProvider: {enabled: true}}", "installs no cloud controller"},
	} {
		t.Run(c.want, func(t *testing.T) {
			problems := trial(t, withPatches(sysctl, c.patch, "machine: {env: {A: b}}"))
			require.NotEmpty(t, problems)
			for _, p := range problems {
				assert.Equal(t, "configPatches[1]", p.Path, p.Reason)
			}
			assert.Contains(t, problems[0].Reason, c.want)
			assert.NotEmpty(t, trial(t, withPatches(c.patch)), "on its own")
		})
	}
}

func TestEveryFaultyPatchIsReportedAtOnce(t *testing.T) {
	req := withPatches("machine: [", "machine: {type: init}")
	req.Patches = append(req.Patches, input.Value[string]{Unknown: true})
	req.Workers[0].Patches = input.ListOf("machine: {nope: 1}")
	var paths []string
	for _, p := range trial(t, req) {
		paths = append(paths, p.Path)
	}
	assert.Equal(t, []string{"configPatches[0]", "configPatches[1]", "workers[0].configPatches[0]"}, paths)
}

func TestAProblemShowsNoSecretOfThePatch(t *testing.T) {
	const token = "hunter2-0123456789-abcdefghij"
	for _, text := range []input.Value[string]{
		input.Of("machine: {registries: {config: {r: {auth: {pasword: hunter2}}}}}"),
		input.Of("machine: {sysctls: hunter2}"),
		input.Of("machine: {env: {PASSWORD: *hunter2}}"),
		input.Of("machine: {nodeLabels: {a: '" + token + "!'}}"),
		input.Of("cluster: {extraManifests: [a], network: {dnsDomain: '" + token + "_!'}}"),
		{V: "machine: {nodeLabels: {a: 'hunter2!'}}", Secret: true},
	} {
		req := plantest.MetalRequest()
		req.Patches = input.List[string]{text}
		problems := trial(t, req)
		require.NotEmpty(t, problems, text.V)
		for _, p := range problems {
			assert.NotContains(t, p.Reason, "hunter")
		}
	}
}

func FuzzPatch(f *testing.F) {
	for _, seed := range []string{sysctl, "machine: {kubelet: {$patch: delete}}", "cluster: {network: {$patch: delete}}", "cluster: {inlineManifests: [null]}", "[{op: add}]"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, patch string) {
		for _, p := range trial(t, withPatches(patch)) {
			assert.Equal(t, "configPatches[0]", p.Path, p.Reason)
		}
	})
}

func TestFlagsThatTalosDenies(t *testing.T) {
	refusals := func(talos, patch string) (reasons string) {
		req := withPatches(patch)
		req.TalosVersion = talos
		for _, p := range trial(t, req) {
			reasons += p.String()
		}
		return reasons
	}
	for patch, want := range map[string]string{
		"cluster: {apiServer: {extraArgs: {etcd-servers: x}}}":         "configPatches[0]: Talos 1.12.6 sets etcd-servers itself",
		"cluster: {controllerManager: {extraArgs: {root-ca-file: x}}}": "cluster.controllerManager.extraArgs has it; remove that flag",
		"cluster: {scheduler: {extraArgs: {config: x}}}":               "sets config itself",
		"machine: {kubelet: {extraArgs: {cert-dir: x}}}":               "machine.kubelet.extraArgs",
	} {
		assert.Contains(t, refusals("v1.12.6", patch), want)
	}
	const hardening = "cluster: {apiServer: {extraArgs: {tls-min-version: VersionTLS13}}}"
	assert.Empty(t, refusals("v1.13.9", hardening))
	assert.Contains(t, refusals("v1.14.0", hardening), "Talos 1.14.0 sets tls-min-version itself")
}

func TestWorkersWithoutKubePrismKeepTheVIPAndAreWarned(t *testing.T) {
	req := withPatches("machine: {features: {kubePrism: {enabled: false}}}")
	assert.Equal(t, "10.5.0.10:6443", parse(t, render(t, metalCluster(t, req), worker, machineconfig.Link{})).Cluster().Endpoint().Host)

	var problems problem.List
	machineconfig.Trial(&problems, plantest.Build(t, req, plantest.Metal), talosversion.NewestContract)
	require.Len(t, problems.Warnings, 1)
	assert.Contains(t, problems.Warnings[0].String(), "workers[0]: a patch turns KubePrism off")
}

func TestAPatchMayNotContradictInstallDisk(t *testing.T) {
	for _, install := range []string{"{disk: /dev/sdb}", "{diskSelector: {type: ssd}}"} {
		req := withPatches("machine: {install: " + install + "}")
		assert.Empty(t, trial(t, req))
		req.ControlPlanes[0].Machines[1].InstallDisk = "/dev/sda"
		problems := trial(t, req)
		require.Len(t, problems, 1)
		assert.Contains(t, problems[0].String(), "controlPlanes[0].machines[1].installDisk: a patch of machine.install overrides it")
	}
}

func TestOnlyAMetalMachineMayGoWithoutAPinnedIssuer(t *testing.T) {
	const patch = "cluster: {apiServer: {extraArgs: {service-account-issuer: {$patch: delete}}}}"
	metal, cloud := plantest.MetalRequest(), plantest.CloudRequest()
	metal.ControlPlanes[0].Patches, cloud.ControlPlanes[0].Patches = input.ListOf(patch), input.ListOf(patch)
	assert.Empty(t, trial(t, metal))

	var problems problem.List
	planned := plantest.Build(t, cloud, plantest.Cloud)
	machineconfig.Trial(&problems, planned, talosversion.ContractFor(planned.Talos))
	assert.ErrorContains(t, problems.Err(), "the pinned service-account-issuer")
}
