package lifecycle

import (
	"net/netip"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hatalos/pulumi-hatalos/internal/dev/scene"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/desired"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/observe"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
	"github.com/hatalos/pulumi-hatalos/internal/problem"
)

func TestDescribe(t *testing.T) {
	for name, test := range map[string]struct {
		edit func(*desired.Cluster)
		want string
	}{
		"nothing": {func(r *desired.Cluster) { r.WorkerBatchSize = 5 }, ""},
		"both versions": {func(r *desired.Cluster) {
			r.TalosVersion, r.KubernetesVersion = "1.12.6", "1.34.3"
			for i, node := range r.Nodes {
				r.Nodes[i].Config = scene.ConfigText(node.Role, "1.34.3", "")
			}
		}, "cp-1, cp-2, cp-3: upgrade Talos 1.11.6 to 1.12.6 (drain and reboot, one at a time); upgrade Kubernetes 1.33.4 to 1.34.3 (no reboot)\n" +
			"w-4, w-5: upgrade Talos 1.11.6 to 1.12.6 (drain and reboot, 2 at a time); upgrade Kubernetes 1.33.4 to 1.34.3 (no reboot)"},
		"paths and no values": {func(r *desired.Cluster) {
			r.Nodes[0].Config = scene.ConfigText(plan.ControlPlane, "1.33.4", "env: {PASSWORD: hunter2}")
			r.Nodes[3].Config = scene.ConfigText(plan.Worker, "1.33.4", "sysctls: {a: hunter2}")
		}, "cp-1: change machine.env (drain and reboot, one at a time)\nw-4: change machine.sysctls (live)"},
		"a retired control plane, whose successor has no address yet": {func(r *desired.Cluster) {
			r.Nodes[0] = desired.Node{Name: "cp-4", Role: plan.ControlPlane}
		}, "cp-4: join as a control plane\ncp-1: leave (drain, leave etcd, delete the Node, delete the machine)"},
		"another build for the workers": {func(r *desired.Cluster) {
			r.Contents = map[string]plan.Contents{r.Nodes[3].Pool: {Extensions: []string{"a/gpu"}, KernelArgs: []string{"quiet"}}}
			r.Nodes[3].Installer = &desired.Installer{Schematic: "other"}
		}, "w-4: upgrade Talos to gain a/gpu and change its kernel arguments and lose what else its image has (drain and reboot, 2 at a time)"},
		"a setting that waits": {func(r *desired.Cluster) {
			r.Nodes[3].Config = scene.ConfigText(plan.Worker, "1.33.4", "install: {wipe: true}")
		},
			"w-4: change machine.install (live); machine.install has no effect before the next install or upgrade"},
		"a machine made anew": {func(r *desired.Cluster) { r.Nodes[1].MachineID = "" }, "cp-2: join again as a new machine"},
		"an unknown config": {
			func(r *desired.Cluster) { r.Nodes[4].Config, r.Nodes[4].Address = "", netip.Addr{} },
			"w-5: the config may change, in ways that are not known until the deployment",
		},
		"many": {
			func(r *desired.Cluster) { r.Nodes = scene.Cluster(100).Nodes },
			"w-6, w-7, w-8, w-9, w-10, w-11, w-12, w-13 and 90 more: join as a worker",
		},
	} {
		t.Run(name, func(t *testing.T) {
			want := scene.Cluster(2)
			test.edit(&want)
			assert.Equal(t, test.want, Describe(scene.Cluster(2), want))
		})
	}
}

func TestRefusePatches(t *testing.T) {
	const encrypted = "\n---\n{apiVersion: v1alpha1, kind: VolumeConfig, name: STATE, encryption: {provider: luks2, keys: [{slot: 0, nodeID: {}}]}}"
	refusal := func(before, after string, drift ...observe.Drift) error {
		old, want := scene.Cluster(1), scene.Cluster(1)
		old.Nodes[3].Config += before
		want.Nodes[3].Config += after
		var problems problem.List
		RefusePatches(&problems, old, want, drift)
		return problems.Err()
	}
	assert.ErrorContains(t, refusal("", encrypted), "w-4 has formatted VolumeConfig[STATE] already")
	assert.ErrorContains(t, refusal(encrypted, ""), "w-4 has formatted VolumeConfig[STATE] already")
	assert.NoError(t, refusal(encrypted, strings.Replace(encrypted, "slot: 0", "slot: 1", 1)), "keys can change")
	assert.NoError(t, refusal("", encrypted, observe.Drift{Address: scene.Cluster(1).Nodes[3].Address, Blank: true}), "a wiped machine is formatted anew")
}
