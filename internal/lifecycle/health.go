package lifecycle

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/cluster"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/liveconfig"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/planner"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/probe"
)

// proofPeriod is how long an API server or a kubelet must have run. It outlasts a start that fails, and what the
// process before it left behind.
const proofPeriod = 10 * time.Second

// grade returns how well a node runs the config that it holds, and what keeps it from the next level.
func (r *rollout) grade(m *machine, object *cluster.KubeNode, view kubeView) (planner.Health, error) {
	if m.report == nil {
		return planner.Down, m.trouble
	}
	if !m.controlPlane() {
		err := r.kubeletTrouble(m, object, view)
		switch {
		case err == nil:
			return planner.Healthy, nil
		case m.report.Kubelet.Up && view.err != nil:
			return planner.Serving, err
		default:
			return planner.Down, err
		}
	}
	if err := etcdTrouble(m.report); err != nil {
		return planner.Down, err
	}
	if m.report.Config.IsWithdrawn() {
		return planner.Voting, errors.New("its API server is withdrawn from clients")
	}
	for _, pod := range m.report.Pods {
		if err := r.podTrouble(m, pod, object, view); err != nil {
			if pod.Component == liveconfig.APIServer {
				return planner.Voting, err
			}
			return planner.Serving, err
		}
	}
	if alarms := m.report.Etcd.Alarms; len(alarms) > 0 {
		return planner.Serving, fmt.Errorf("etcd reports %s", strings.Join(alarms, "; "))
	}
	if err := r.kubeletTrouble(m, object, view); err != nil {
		return planner.Serving, err
	}
	return planner.Healthy, nil
}

// etcdVotes looks at a control plane, and fails unless it is part of a quorum.
func (f *fleet) etcdVotes(ctx context.Context, m *machine) error {
	f.look(ctx, m)
	err := m.trouble
	if err == nil {
		err = etcdTrouble(m.report)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", m, err)
	}
	return nil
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

func (r *rollout) podTrouble(m *machine, pod probe.StaticPod, object *cluster.KubeNode, view kubeView) error {
	if !pod.Current {
		return fmt.Errorf("the %s pod has not been written for the node's config", pod.Component)
	}
	mirror := view.mirrorOf(m.report, pod)
	// A mirror pod outlives a reboot, so it stands in only once the kubelet has reported from this boot.
	if pod.StatusHidden && mirror != nil && object != nil && object.Status.NodeInfo.BootID == m.report.BootID {
		pod.Status = mirror.Status
	}
	if !pod.Status.Ready() {
		return fmt.Errorf("%s is not ready", pod.Component)
	}
	started := pod.Status.Started()
	if mirror == nil {
		// Without a mirror pod, only the node's clock tells the new pod from the old.
		if started.Before(pod.Written.Truncate(time.Second)) {
			return fmt.Errorf("%s has not restarted with the node's config", pod.Component)
		}
	} else {
		if !mirror.mirrors(pod) {
			return fmt.Errorf("%s has not restarted with the node's config", pod.Component)
		}
		if !mirror.Status.Ready() {
			return fmt.Errorf("%s is not ready", pod.Component)
		}
		// Either status may lag behind the other.
		if mirror.Status.Started().After(started) {
			started = mirror.Status.Started()
		}
	}
	if pod.Component == liveconfig.APIServer {
		return r.apiServerTrouble(m, started, object, view)
	}
	return nil
}

// apiServerTrouble looks past the pod, which has no readiness probe: it is Ready while the server
// starts, and for a moment in each round of a crash loop.
func (r *rollout) apiServerTrouble(m *machine, started time.Time, object *cluster.KubeNode, view kubeView) error {
	if !r.proven(m, liveconfig.APIServer, started) {
		return errors.New("kube-apiserver has only just started")
	}
	own := []netip.Addr{m.Address}
	if object != nil {
		own = append(own, addressesOf(*object)...)
	}
	listed := slices.ContainsFunc(own, func(address netip.Addr) bool { return slices.Contains(view.servers, address) })
	if !listed && view.err == nil && m.report.Config.AdvertisesNode() {
		return errors.New("kube-apiserver runs, but has not joined the kubernetes Service as ready")
	}
	return nil
}

// proven reports whether a component had run for long enough when its machine was looked at.
func (r *rollout) proven(m *machine, component liveconfig.Component, started time.Time) bool {
	// Our own clock serves when the node's is ahead of it.
	return max(m.looked.Sub(started), r.lasted(m.Address, string(component), started.UnixNano())) >= proofPeriod
}

func (r *rollout) kubeletTrouble(m *machine, object *cluster.KubeNode, view kubeView) error {
	report := m.report
	switch {
	case !report.Kubelet.Up:
		return errors.New("the kubelet is not healthy")
	case view.err != nil:
		return view.err
	case object == nil && !report.Kubelet.Signed:
		return errors.New("the kubelet waits for the controller manager to sign its certificate")
	case object == nil:
		return errors.New("the kubelet has not registered its Node")
	case !report.Booted && len(report.Waiting) > 0:
		return fmt.Errorf("the machine is still booting, and waits for %s", listFew(report.Waiting, namesShown))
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
	case !object.Ready() && report.Config.HasCNI():
		return fmt.Errorf("the Node is not Ready: %s", object.ReadyCondition().Message)
	case object.HasTaint(cluster.UninitializedTaint) && !r.want.CloudControllerPending:
		return errors.New("no cloud controller has adopted the Node")
	case !r.proven(m, liveconfig.Kubelet, report.Kubelet.Started):
		// The Node stays Ready for most of a minute while its kubelet crashes.
		return errors.New("the kubelet has only just started")
	}
	return nil
}
