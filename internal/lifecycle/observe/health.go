package observe

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/hatalos/pulumi-hatalos/internal/kube"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/brief"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/liveconfig"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/planner"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/probe"
	"github.com/hatalos/pulumi-hatalos/internal/machineconfig"
)

// proofPeriod is how long an API server or a kubelet must have run. It outlasts a start that fails, and what the
// process before it left behind.
const proofPeriod = 10 * time.Second

// grade returns how well a node runs the config that it holds, and what keeps it from the next level.
func (o *Observer) grade(n *Node, object *corev1.Node, view View) (planner.Health, error) {
	if n.Report == nil {
		return planner.Down, n.Trouble
	}
	if !n.ControlPlane() {
		err := o.kubeletTrouble(n, object, view)
		switch {
		case err == nil:
			return gradeMetadata(n, view)
		case n.Report.Kubelet.Up && view.Err != nil:
			return planner.Serving, err
		default:
			return planner.Down, err
		}
	}
	if err := etcdTrouble(n.Report); err != nil {
		return planner.Down, err
	}
	if n.Report.Config.IsWithdrawn() {
		return planner.Voting, errors.New("its API server is withdrawn from clients")
	}
	for _, pod := range n.Report.Pods {
		if err := o.podTrouble(n, pod, object, view); err != nil {
			if pod.Component == liveconfig.APIServer {
				return planner.Voting, err
			}
			return planner.Serving, err
		}
	}
	if alarms := n.Report.Etcd.Alarms; len(alarms) > 0 {
		return planner.Serving, fmt.Errorf("etcd reports %s", strings.Join(alarms, "; "))
	}
	if err := o.kubeletTrouble(n, object, view); err != nil {
		return planner.Serving, err
	}
	return gradeMetadata(n, view)
}

// gradeMetadata is the last check of a node that is otherwise healthy.
func gradeMetadata(n *Node, view View) (planner.Health, error) {
	if mirror := view.mirrorOf(n.Report, machineconfig.MetadataPod); n.shutsMetadata() && (mirror == nil || !kube.PodReady(mirror.Status)) {
		return planner.Serving, fmt.Errorf("its pods may still read its user data, since the pod that prevents that is not ready; "+
			"see `kubectl -n kube-system describe pod %s-%s`", machineconfig.MetadataPod, n.Report.Name)
	}
	return planner.Healthy, nil
}

func (n *Node) shutsMetadata() bool {
	return n.Report != nil && n.Report.Config.HasPod(machineconfig.MetadataPod)
}

// Regrade judges one node anew, from the last look at it. It also returns the node's Kubernetes Node, if there is one.
func (o *Observer) Regrade(ctx context.Context, n *Node) (health planner.Health, object *corev1.Node, why error) {
	view := o.view(ctx, []*Node{n}, n.NodeName())
	if len(view.Nodes) > 0 {
		object = &view.Nodes[0]
	}
	health, why = o.grade(n, object, view)
	return health, object, why
}

// RunsWrittenAPIServer reports whether a control plane's kubelet has taken up the API server of the node's config.
func (o *Observer) RunsWrittenAPIServer(ctx context.Context, n *Node) (bool, error) {
	view, pod := o.view(ctx, []*Node{n}, n.NodeName()), n.Report.Pods[0]
	mirror := view.mirrorOf(n.Report, string(pod.Component))
	return pod.Current && mirror != nil && isTakenUp(mirror, pod), view.Err
}

func etcdTrouble(report *probe.Report) error {
	switch {
	case report.Etcd.Voting():
		return nil
	case report.Etcd.Trouble != nil:
		return report.Etcd.Trouble
	default:
		return errors.New("etcd has not started")
	}
}

func (o *Observer) podTrouble(n *Node, pod probe.StaticPod, object *corev1.Node, view View) error {
	if !pod.Current {
		return fmt.Errorf("the %s pod has not been written for the node's config", pod.Component)
	}
	mirror := view.mirrorOf(n.Report, string(pod.Component))
	// A mirror pod outlives a reboot, so it stands in only once the kubelet has reported from this boot.
	if pod.StatusHidden && mirror != nil && object != nil && object.Status.NodeInfo.BootID == n.Report.BootID {
		pod.Status = mirror.Status
	}
	if !kube.PodReady(pod.Status) {
		return fmt.Errorf("%s is not ready", pod.Component)
	}
	started := kube.PodStarted(pod.Status)
	if mirror == nil {
		// Without a mirror pod, only the node's clock tells the new pod from the old.
		if started.Before(pod.Written.Truncate(time.Second)) {
			return fmt.Errorf("%s has not restarted with the node's config", pod.Component)
		}
	} else {
		if !isTakenUp(mirror, pod) {
			return fmt.Errorf("%s has not restarted with the node's config", pod.Component)
		}
		if !kube.PodReady(mirror.Status) {
			return fmt.Errorf("%s is not ready", pod.Component)
		}
		// Either status may lag behind the other.
		if kube.PodStarted(mirror.Status).After(started) {
			started = kube.PodStarted(mirror.Status)
		}
	}
	if pod.Component == liveconfig.APIServer {
		return o.apiServerTrouble(n, started, object, view)
	}
	return nil
}

// apiServerTrouble looks past the pod, which has no readiness probe: it is Ready while the server
// starts, and for a moment in each round of a crash loop.
func (o *Observer) apiServerTrouble(n *Node, started time.Time, object *corev1.Node, view View) error {
	if !o.proven(n, liveconfig.APIServer, started) {
		return errors.New("kube-apiserver has only just started")
	}
	own := []netip.Addr{n.Address}
	if object != nil {
		own = append(own, kube.Addresses(object)...)
	}
	listed := slices.ContainsFunc(own, func(address netip.Addr) bool { return slices.Contains(view.Servers, address) })
	if !listed && view.Err == nil && n.Report.Config.AdvertisesNode() {
		return errors.New("kube-apiserver runs, but has not joined the kubernetes Service as ready")
	}
	return nil
}

// proven reports whether a component had run for long enough when its machine was looked at.
func (o *Observer) proven(n *Node, component liveconfig.Component, started time.Time) bool {
	// Our own clock serves when the node's is ahead of it.
	return max(n.Looked.Sub(started), o.lasted(n.Address, string(component), started.UnixNano())) >= proofPeriod
}

func (o *Observer) kubeletTrouble(n *Node, object *corev1.Node, view View) error {
	report := n.Report
	switch {
	case !report.Kubelet.Up:
		return errors.New("the kubelet is not healthy")
	case view.Err != nil:
		return view.Err
	case object == nil && !report.Kubelet.Signed:
		return errors.New("the kubelet waits for the controller manager to sign its certificate")
	case object == nil:
		return errors.New("the kubelet has not registered its Node")
	case !report.Booted && len(report.Waiting) > 0:
		return fmt.Errorf("the machine is still booting, and waits for %s", brief.List(report.Waiting, brief.Shown))
	case !report.Booted:
		return errors.New("the machine is still booting")
	}
	info := object.Status.NodeInfo
	configured, known := report.Config.Image(liveconfig.Kubelet).Version()
	running, _ := liveconfig.Image(info.KubeletVersion).Version()
	switch {
	case info.BootID != report.BootID:
		return errors.New("the kubelet has not reported since the machine booted")
	case known && !running.EQ(configured):
		return fmt.Errorf("the kubelet is %s, not yet v%s", info.KubeletVersion, configured)
	case !kube.Ready(object) && report.Config.HasCNI():
		return fmt.Errorf("the Node is not Ready: %s", kube.ReadyCondition(object).Message)
	case kube.Unadopted(object) && !o.Want.CloudControllerPending:
		return errors.New("no cloud controller has adopted the Node")
	case !o.proven(n, liveconfig.Kubelet, report.Kubelet.Started):
		// The Node stays Ready for most of a minute while its kubelet crashes.
		return errors.New("the kubelet has only just started")
	}
	return nil
}
