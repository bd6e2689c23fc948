package diagnose

import (
	"context"
	"errors"
	"net/netip"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/probe"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
	"github.com/hatalos/pulumi-hatalos/internal/talosclient"
)

const (
	// answerTimeout outlasts a handshake's own limit, whose error says more.
	answerTimeout = 12 * time.Second
	parallelNodes = 64
)

// gather asks every control plane, and up to maxWorkers of the workers concerned.
func gather(ctx context.Context, goal Goal, maxWorkers int) (facts, error) {
	f := facts{access: goal.Access, upTo: goal.UpTo, nodes: nodesToAsk(goal, maxWorkers)}
	if f.upTo == 0 {
		f.upTo = Initialized
	}
	var group errgroup.Group
	group.SetLimit(parallelNodes)
	if f.upTo >= Endpoint {
		group.Go(func() error { return f.askKubernetes(ctx) })
	}
	for _, n := range f.nodes {
		group.Go(func() error {
			n.ask(ctx, goal.Talos.Node(n.Address), f.upTo)
			return nil
		})
	}
	err := group.Wait()
	f.at = time.Now()
	return f, errors.Join(err, ctx.Err())
}

func nodesToAsk(goal Goal, maxWorkers int) nodeSet {
	concerned := map[netip.Addr]bool{}
	for _, node := range goal.Concerned {
		concerned[node.Address] = true
	}
	var nodes nodeSet
	seen := map[netip.Addr]bool{}
	for _, node := range slices.Concat(goal.Concerned, goal.Nodes) {
		n := &nodeFacts{Node: node, concerned: len(concerned) == 0 || concerned[node.Address]}
		if seen[node.Address] || node.Role != plan.ControlPlane && (!n.concerned || maxWorkers == 0) {
			continue
		}
		if n.isWorker() {
			maxWorkers--
		}
		seen[node.Address] = true
		nodes = append(nodes, n)
	}
	return nodes
}

func (f *facts) askKubernetes(ctx context.Context) error {
	client, err := f.access.Kubernetes()
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	if f.endpointErr = client.Ready(ctx); f.endpointErr != nil || f.upTo < Kubelet {
		return nil
	}
	if list, err := client.Core.Nodes().List(ctx, metav1.ListOptions{}); err == nil {
		f.kubeNodes, f.kubeListed = list.Items, true
	}
	return nil
}

// ask fills in what the node says. Only the first call's failure matters: after that, a missing
// answer is missing evidence.
func (n *nodeFacts) ask(ctx context.Context, api talosclient.API, upTo Stage) {
	first, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	services, err := probe.Services(first, api)
	if n.err = err; err != nil {
		return
	}
	for _, s := range services {
		switch {
		case s.ID == "etcd":
			n.etcd = s
		case s.ID == "kubelet":
			n.kubelet = s
		case strings.HasPrefix(s.ID, "ext-") && (s.State == "Waiting" || s.State == "Failed"):
			n.stuckExtensions = append(n.stuckExtensions, s.ID+" is "+s.String())
		}
	}

	ctx, cancel = context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	n.clockUnsynced, n.timeServers = probe.ClockUnsynced(ctx, api)
	n.warnings, n.kubeletUnsigned = probe.Warnings(ctx, api)
	n.prismDown = probe.PrismDown(ctx, api)
	if upTo >= Kubelet && n.concerned || !n.kubelet.Up() {
		n.kubeletLog = splitLog(probe.ServiceLog(ctx, api, "kubelet"))
	}
	if n.isControlPlane() {
		n.pods = askPods(ctx, api)
		n.holdsWantedConfig = slices.ContainsFunc(components, func(c string) bool { return n.pods[c].crashing(time.Now()) }) &&
			holdsConfig(ctx, api, n.Config)
		n.askEtcd(ctx, api)
	}
}

func (n *nodeFacts) askEtcd(ctx context.Context, api talosclient.API) {
	if !n.etcd.Up() {
		n.etcdLog = splitLog(probe.ServiceLog(ctx, api, "etcd"))
	}
	if !n.etcd.Running() {
		return
	}
	if member, _ := probe.MemberStatus(ctx, api); member != nil {
		n.leaderless, n.etcdAlarms = member.GetLeader() == 0, member.GetErrors()
	}
}
