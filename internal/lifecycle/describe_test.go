package lifecycle

import (
	"fmt"
	"net/netip"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/cluster"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
)

func configText(role plan.Role, kubernetes, more string) string {
	section := "clusterName: test"
	if role == plan.ControlPlane {
		section = "apiServer: {image: 'api:v" + kubernetes + "'}"
	}
	return fmt.Sprintf("version: v1alpha1\nmachine: {type: %s, kubelet: {image: 'kubelet:v%s'}, %s}\ncluster: {%s}\n", role, kubernetes, more, section)
}

// request has the control planes cp-1 to cp-3, and workers from w-4 on. Node n is at 10.0.0.n.
func request(workers int) RolloutRequest {
	r := RolloutRequest{TalosVersion: "1.11.6", KubernetesVersion: "1.33.4", Disposal: ShutDown, WorkerBatchSize: 2}
	for n := 1; n <= 3+workers; n++ {
		node := cluster.Node{Name: fmt.Sprintf("cp-%d", n), Role: plan.ControlPlane, MachineID: fmt.Sprintf("id-%d", n)}
		if n > 3 {
			node.Name, node.Role = fmt.Sprintf("w-%d", n), plan.Worker
		}
		node.Address, node.Config = netip.AddrFrom4([4]byte{10, 0, 0, byte(n)}), configText(node.Role, "1.33.4", "")
		r.Nodes = append(r.Nodes, node)
	}
	return r
}

func TestDescribe(t *testing.T) {
	for name, test := range map[string]struct {
		edit func(*RolloutRequest)
		want string
	}{
		"nothing": {func(r *RolloutRequest) { r.WorkerBatchSize = 5 }, ""},
		"both versions": {func(r *RolloutRequest) {
			r.TalosVersion, r.KubernetesVersion = "1.12.6", "1.34.3"
			for i, node := range r.Nodes {
				r.Nodes[i].Config = configText(node.Role, "1.34.3", "")
			}
		}, "cp-1, cp-2, cp-3: upgrade Talos 1.11.6 to 1.12.6 (drain and reboot, one at a time); upgrade Kubernetes 1.33.4 to 1.34.3 (no reboot)\n" +
			"w-4, w-5: upgrade Talos 1.11.6 to 1.12.6 (drain and reboot, 2 at a time); upgrade Kubernetes 1.33.4 to 1.34.3 (no reboot)"},
		"paths and no values": {func(r *RolloutRequest) {
			r.Nodes[0].Config = configText(plan.ControlPlane, "1.33.4", "env: {PASSWORD: hunter2}")
			r.Nodes[3].Config = configText(plan.Worker, "1.33.4", "sysctls: {a: hunter2}")
		}, "cp-1: change machine.env (drain and reboot, one at a time)\nw-4: change machine.sysctls (live)"},
		"a retired control plane, whose successor has no address yet": {func(r *RolloutRequest) {
			r.Nodes[0] = cluster.Node{Name: "cp-4", Role: plan.ControlPlane}
		}, "cp-4: join as a control plane\ncp-1: leave (drain, leave etcd, delete the Node, delete the machine)"},
		"a machine made anew": {func(r *RolloutRequest) { r.Nodes[1].MachineID = "" }, "cp-2: join again as a new machine"},
		"an unknown config": {
			func(r *RolloutRequest) { r.Nodes[4].Config, r.Nodes[4].Address = "", netip.Addr{} },
			"w-5: the config may change, in ways that are not known until the deployment",
		},
		"many": {
			func(r *RolloutRequest) { r.Nodes = request(100).Nodes },
			"w-6, w-7, w-8, w-9, w-10, w-11, w-12, w-13 and 90 more: join as a worker",
		},
	} {
		t.Run(name, func(t *testing.T) {
			want := request(2)
			test.edit(&want)
			assert.Equal(t, test.want, Describe(request(2), want))
		})
	}
}
