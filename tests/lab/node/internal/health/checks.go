package health

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/cosi-project/runtime/pkg/safe"
	machineapi "github.com/siderolabs/talos/pkg/machinery/api/machine"
	"github.com/siderolabs/talos/pkg/machinery/client"
	"github.com/siderolabs/talos/pkg/machinery/resources/block"
	"github.com/siderolabs/talos/pkg/machinery/resources/k8s"
	"github.com/siderolabs/talos/pkg/machinery/resources/runtime"
	"github.com/siderolabs/talos/pkg/machinery/resources/v1alpha1"
	corev1 "k8s.io/api/core/v1"

	"github.com/hatalos/pulumi-hatalos/tests/lab/node/internal/host"
	"github.com/hatalos/pulumi-hatalos/tests/lab/node/internal/kube"
)

// A check without run is skipped, because the lab cannot honestly answer it.
type check struct {
	name string
	run  func(*cluster, context.Context) error
}

// checks are Talos's, under its names and in its order.
var checks = []check{
	{"etcd to be healthy", serviceHealthy("etcd")},
	{"etcd members to be consistent across nodes", (*cluster).membersAgree},
	{"etcd members to be control plane nodes", (*cluster).membersAreControlPlanes},
	{"apid to be ready", (*cluster).apidReady},
	{"all nodes memory sizes", (*cluster).enoughMemory},
	{"all nodes disk sizes", (*cluster).enoughDisk},
	{"no diagnostics", nil},
	{"kubelet to be healthy", serviceHealthy("kubelet")},
	{"all nodes to finish boot sequence", (*cluster).booted},
	{"all k8s nodes to report", (*cluster).nodesReported},
	{"all control plane static pods to be running", (*cluster).staticPodsExist},
	{"all control plane components to be ready", (*cluster).componentsReady},
	{"all k8s nodes to report ready", everyNode("ready", func(n *corev1.Node) bool { return kube.NodeReady(n).Status == corev1.ConditionTrue })},
	{"kube-proxy to report ready", nil},
	{"coredns to report ready", nil},
	{"all k8s nodes to report schedulable", everyNode("schedulable", func(n *corev1.Node) bool { return !n.Spec.Unschedulable })},
}

var components = []string{k8s.APIServerID, k8s.ControllerManagerID, k8s.SchedulerID}

// onEach asks each node through apid's proxy.
func onEach(ctx context.Context, nodes []string, ask func(ctx context.Context, node string) error) (failures error) {
	for _, node := range nodes {
		if err := ask(client.WithNode(ctx, node), node); err != nil {
			failures = errors.Join(failures, fmt.Errorf("%s: %w", node, err))
		}
	}
	return failures
}

func serviceHealthy(id string) func(*cluster, context.Context) error {
	return func(c *cluster, ctx context.Context) error {
		return onEach(ctx, c.controlPlanes, func(ctx context.Context, _ string) error {
			service, err := safe.StateGetByID[*v1alpha1.Service](ctx, c.talos.COSI, id)
			if err == nil && !service.TypedSpec().Healthy {
				return fmt.Errorf("service is not healthy: %s", id)
			}
			return err
		})
	}
}

// peerHosts lists the first peer address of each member, as one node sees them.
func (c *cluster) peerHosts(ctx context.Context) ([]string, error) {
	reply, err := c.talos.EtcdMemberList(ctx, &machineapi.EtcdMemberListRequest{QueryLocal: true})
	if err != nil {
		return nil, err
	}
	var hosts []string
	for _, member := range reply.Messages[0].Members {
		peer, err := url.Parse(member.PeerUrls[0])
		if err != nil {
			return nil, err
		}
		hosts = append(hosts, peer.Hostname())
	}
	return hosts, nil
}

func (c *cluster) membersAgree(ctx context.Context) error {
	own, err := c.peerHosts(ctx)
	if err != nil {
		return err
	}
	return onEach(ctx, c.controlPlanes, func(ctx context.Context, _ string) error {
		theirs, err := c.peerHosts(ctx)
		return errors.Join(err, same("etcd members", own, theirs))
	})
}

func (c *cluster) membersAreControlPlanes(ctx context.Context) error {
	hosts, err := c.peerHosts(ctx)
	if err == nil && slices.ContainsFunc(hosts, func(host string) bool { return !slices.Contains(c.controlPlanes, host) }) {
		return fmt.Errorf("etcd member addresses %q are not all those of the control planes %q", hosts, c.controlPlanes)
	}
	return err
}

func (c *cluster) apidReady(ctx context.Context) error {
	return onEach(ctx, c.all(), func(ctx context.Context, _ string) error {
		_, err := c.talos.Version(ctx)
		return err
	})
}

func (c *cluster) enoughMemory(ctx context.Context) error {
	return onEach(ctx, c.all(), func(ctx context.Context, node string) error {
		minimumMiB := uint64(874)
		if slices.Contains(c.controlPlanes, node) {
			minimumMiB = 1698
		}
		reply, err := c.talos.Memory(ctx)
		if err == nil && reply.Messages[0].Meminfo.Memtotal>>10 < minimumMiB {
			return fmt.Errorf("node does not meet memory requirements: expected at least %d MiB", minimumMiB)
		}
		return err
	})
}

func (c *cluster) enoughDisk(ctx context.Context) error {
	return onEach(ctx, c.all(), func(ctx context.Context, _ string) error {
		volume, err := safe.StateGetByID[*block.VolumeStatus](ctx, c.talos.COSI, host.EphemeralPartition)
		if err == nil && volume.TypedSpec().Size < 6<<30 {
			return errors.New("ephemeral partition is too small: expected at least 6 GiB")
		}
		return err
	})
}

func (c *cluster) booted(ctx context.Context) error {
	return onEach(ctx, c.all(), func(ctx context.Context, _ string) error {
		status, err := safe.StateGetByID[*runtime.MachineStatus](ctx, c.talos.COSI, runtime.MachineStatusID)
		if err == nil && status.TypedSpec().Stage != runtime.MachineStageRunning {
			return fmt.Errorf("stage is %s", status.TypedSpec().Stage)
		}
		return err
	})
}

func (c *cluster) nodesReported(ctx context.Context) error {
	controlPlanes, workers, err := c.registered(ctx)
	if err != nil {
		return err
	}
	return same("nodes", c.all(), slices.Concat(controlPlanes, workers))
}

func (c *cluster) staticPodsExist(ctx context.Context) error {
	return onEach(ctx, c.controlPlanes, func(ctx context.Context, _ string) error {
		pods, err := safe.StateListAll[*k8s.StaticPodStatus](ctx, c.talos.COSI)
		if err == nil && pods.Len() < len(components) {
			return fmt.Errorf("missing static pods: %d of %s", pods.Len(), strings.Join(components, ", "))
		}
		return err
	})
}

func (c *cluster) componentsReady(ctx context.Context) (failures error) {
	var pods corev1.PodList
	if err := c.kubernetes.Get(ctx, "/api/v1/namespaces/kube-system/pods", &pods); err != nil {
		return err
	}
	for _, component := range components {
		ready := 0
		for _, pod := range pods.Items {
			if pod.Labels["k8s-app"] == component && kube.PodReady(&pod) {
				ready++
			}
		}
		if ready != len(c.controlPlanes) {
			failures = errors.Join(failures, fmt.Errorf("expected number of ready pods for %s to be %d, got %d", component, len(c.controlPlanes), ready))
		}
	}
	return failures
}

func everyNode(quality string, has func(*corev1.Node) bool) func(*cluster, context.Context) error {
	return func(c *cluster, ctx context.Context) error {
		nodes, err := c.nodes(ctx)
		var lacking []string
		for _, node := range nodes {
			if !has(&node) {
				lacking = append(lacking, node.Name)
			}
		}
		if len(lacking) > 0 {
			return fmt.Errorf("some nodes are not %s: %v", quality, lacking)
		}
		return err
	}
}

func same(what string, expected, actual []string) error {
	expected, actual = slices.Sorted(slices.Values(expected)), slices.Sorted(slices.Values(actual))
	if !slices.Equal(expected, actual) {
		return fmt.Errorf("expected %s %q, got %q", what, expected, actual)
	}
	return nil
}
