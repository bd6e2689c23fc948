package diagnose

import (
	"context"
	"errors"
	"io"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/cosi-project/runtime/pkg/safe"
	"github.com/siderolabs/talos/pkg/machinery/api/common"
	machineapi "github.com/siderolabs/talos/pkg/machinery/api/machine"
	"github.com/siderolabs/talos/pkg/machinery/constants"
	"github.com/siderolabs/talos/pkg/machinery/resources/k8s"
	"github.com/siderolabs/talos/pkg/machinery/resources/network"
	"github.com/siderolabs/talos/pkg/machinery/resources/runtime"
	timeresource "github.com/siderolabs/talos/pkg/machinery/resources/time"
	"golang.org/x/sync/errgroup"
	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/cluster"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
)

const (
	// answerTimeout outlasts a handshake's own limit, whose error says more.
	answerTimeout = 12 * time.Second
	// etcdStatusTimeout is short because Talos holds the call for as long as etcd is not listening.
	etcdStatusTimeout = 4 * time.Second
	parallelNodes     = 64
	// logLines reaches past kube-apiserver's usage text to the error before it.
	logLines = 1000
)

// gather asks every control plane, and up to maxWorkers of the workers concerned.
func gather(ctx context.Context, goal Goal, maxWorkers int) (facts, error) {
	talos, err := cluster.NewTalos(goal.Access)
	if err != nil {
		return facts{}, err
	}
	defer talos.Close()

	f := facts{access: goal.Access, upto: goal.Upto, nodes: nodesToAsk(goal, maxWorkers)}
	if f.upto == 0 {
		f.upto = Initialized
	}
	var group errgroup.Group
	group.SetLimit(parallelNodes)
	if f.upto >= Endpoint {
		group.Go(func() error { return f.askKubernetes(ctx) })
	}
	for _, n := range f.nodes {
		group.Go(func() error {
			n.ask(ctx, talos.Node(n.Address), f.upto)
			return nil
		})
	}
	err = group.Wait()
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
	kube, err := cluster.NewKubernetes(f.access.Authorities, f.access.KubernetesURLs()...)
	if err != nil {
		return err
	}
	defer kube.Close()
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	if f.endpointErr = kube.Get(ctx, "/readyz", nil); f.endpointErr == nil && f.upto >= Kubelet {
		f.kubeNodes, err = kube.Nodes(ctx)
		f.kubeListed = err == nil
	}
	return nil
}

// ask fills in what the node says. Only the first call's failure matters: after that, a missing
// answer is missing evidence.
func (n *nodeFacts) ask(ctx context.Context, m cluster.Machine, upto Link) {
	first, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	services, err := m.ServiceList(first, &emptypb.Empty{})
	if n.err = err; err != nil {
		return
	}
	ctx, cancel = context.WithTimeout(ctx, answerTimeout)
	defer cancel()

	n.readServices(services)
	n.askClock(ctx, m)
	if warnings, err := safe.StateListAll[*runtime.Diagnostic](ctx, m.COSI); err == nil {
		for warning := range warnings.All() {
			spec := warning.TypedSpec()
			n.kubeletUnsigned = n.kubeletUnsigned || warning.Metadata().ID() == "kubelet-csr"
			n.warnings = append(n.warnings, strings.Join(append([]string{spec.Message}, spec.Details...), "; "))
		}
	}
	if prism, err := safe.StateGetByID[*k8s.KubePrismStatuses](ctx, m.COSI, k8s.KubePrismStatusesID); err == nil {
		n.prismDown = !prism.TypedSpec().Healthy
	}
	if upto >= Kubelet && n.concerned || !n.kubelet.up() {
		n.kubelet.log = readLog(ctx, m, serviceLog("kubelet"))
	}
	if n.isControlPlane() {
		n.pods = askPods(ctx, m)
		n.holdsWantedConfig = slices.ContainsFunc(components, func(c string) bool { return n.pods[c].crashing(time.Now()) }) &&
			holdsConfig(ctx, m, n.Config)
		n.askEtcd(ctx, m)
	}
}

func (n *nodeFacts) readServices(reply *machineapi.ServiceListResponse) {
	for _, message := range reply.GetMessages() {
		for _, info := range message.GetServices() {
			s := service{state: info.GetState(), healthy: info.GetHealth().GetHealthy()}
			if events := info.GetEvents().GetEvents(); len(events) > 0 {
				s.event = events[len(events)-1].GetMsg()
			}
			switch id := info.GetId(); {
			case id == "etcd":
				n.etcd = s
			case id == "kubelet":
				n.kubelet = s
			case strings.HasPrefix(id, "ext-") && (s.state == "Waiting" || s.state == "Failed"):
				n.stuckExtensions = append(n.stuckExtensions, id+" is "+s.String())
			}
		}
	}
}

func (n *nodeFacts) askClock(ctx context.Context, m cluster.Machine) {
	clock, err := safe.StateGetByID[*timeresource.Status](ctx, m.COSI, timeresource.StatusID)
	if n.clockUnsynced = err == nil && !clock.TypedSpec().Synced; !n.clockUnsynced {
		return
	}
	if servers, err := safe.StateGetByID[*network.TimeServerStatus](ctx, m.COSI, network.TimeServerID); err == nil {
		n.timeServers = servers.TypedSpec().NTPServers
	}
}

func (n *nodeFacts) askEtcd(ctx context.Context, m cluster.Machine) {
	if !n.etcd.up() {
		n.etcd.log = readLog(ctx, m, serviceLog("etcd"))
	}
	if !n.etcd.running() {
		return
	}
	reply, _ := m.EtcdStatus(ctx, &emptypb.Empty{}, cluster.CallTimeout(etcdStatusTimeout))
	for _, message := range reply.GetMessages() {
		if member := message.GetMemberStatus(); member != nil {
			n.leaderless, n.etcdAlarms = member.GetLeader() == 0, member.GetErrors()
		}
	}
}

func serviceLog(id string) *machineapi.LogsRequest {
	return &machineapi.LogsRequest{
		Namespace: constants.SystemContainerdNamespace, Driver: common.ContainerDriver_CONTAINERD, Id: id, TailLines: logLines,
	}
}

// readLog returns what it could get.
func readLog(ctx context.Context, m cluster.Machine, request *machineapi.LogsRequest) []string {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stream, err := m.Logs(ctx, request)
	var text strings.Builder
	for err == nil {
		var chunk *common.Data
		chunk, err = stream.Recv()
		text.Write(chunk.GetBytes())
	}
	if !errors.Is(err, io.EOF) && text.Len() == 0 {
		return nil
	}
	return splitLog(text.String())
}
