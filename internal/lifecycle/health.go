package lifecycle

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/cluster"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/diagnose"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/liveconfig"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/planner"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/probe"
)

const (
	// apiServerProof is how long an API server must have run. It outlasts a start that fails, and
	// what the server before it left behind.
	apiServerProof = 10 * time.Second
	// reactionTime lets a node's controllers act on a new config before its health is believed.
	reactionTime = 2 * time.Second
	viewTimeout  = 20 * time.Second
)

// kubeView is what the Kubernetes API says, unless err is set.
type kubeView struct {
	err   error
	nodes []cluster.KubeNode
	// mirrors are the mirror pods of the control plane's components.
	mirrors []kubePod
	// servers are the addresses behind the kubernetes Service. An API server adds its own once it is ready.
	servers []netip.Addr
}

type kubePod struct {
	Metadata struct {
		cluster.KubeMetadata
		DeletionTimestamp string `json:"deletionTimestamp"`
		OwnerReferences   []struct {
			Kind string `json:"kind"`
		} `json:"ownerReferences"`
	} `json:"metadata"`
	Status probe.PodStatus `json:"status"`
}

func (r *rollout) listPods(ctx context.Context, path string) ([]kubePod, error) {
	var list struct {
		Items []kubePod `json:"items"`
	}
	err := r.kube.Get(ctx, path, &list)
	return list.Items, err
}

// viewKubernetes reads what it takes to judge some nodes.
func (r *rollout) viewKubernetes(ctx context.Context, records []*record, nodes func(context.Context) ([]cluster.KubeNode, error)) (view kubeView) {
	ctx, cancel := context.WithTimeout(ctx, viewTimeout)
	defer cancel()
	view.nodes, view.err = nodes(ctx)
	if view.err == nil && slices.ContainsFunc(records, func(rec *record) bool { return rec.controlPlane() }) {
		view.err = r.viewControlPlanes(ctx, &view)
	}
	if view.err != nil {
		return kubeView{err: fmt.Errorf("the Kubernetes API does not answer: %w", view.err)}
	}
	return view
}

func (r *rollout) viewControlPlanes(ctx context.Context, view *kubeView) (err error) {
	view.mirrors, err = r.listPods(ctx, "/api/v1/namespaces/kube-system/pods?labelSelector="+
		url.QueryEscape("k8s-app in (kube-apiserver,kube-controller-manager,kube-scheduler)"))
	if err != nil {
		return err
	}
	var slice struct {
		Endpoints []struct {
			Addresses []netip.Addr `json:"addresses"`
		} `json:"endpoints"`
	}
	err = r.kube.Get(ctx, "/apis/discovery.k8s.io/v1/namespaces/default/endpointslices/kubernetes", &slice)
	for _, endpoint := range slice.Endpoints {
		view.servers = append(view.servers, endpoint.Addresses...)
	}
	return unlessGone(err)
}

// grade returns how well a node runs the config that it holds, and what keeps it from the next level.
func (r *rollout) grade(m *machine, object *cluster.KubeNode, view kubeView) (planner.Health, error) {
	if m.report == nil {
		return planner.Down, m.trouble
	}
	if !m.controlPlane() {
		err := r.kubeletTrouble(m.report, object, view)
		switch {
		case err == nil:
			return planner.Healthy, nil
		case m.report.KubeletUp && view.err != nil:
			return planner.Serving, err
		default:
			return planner.Down, err
		}
	}
	if err := etcdTrouble(m.report); err != nil {
		return planner.Down, err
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
	if err := r.kubeletTrouble(m.report, object, view); err != nil {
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
	i := slices.IndexFunc(view.mirrors, func(p kubePod) bool { return p.Metadata.Name == string(pod.Component)+"-"+m.report.Name })
	// A mirror pod outlives a reboot, so it stands in only once the kubelet has reported from this boot.
	if pod.StatusHidden && i >= 0 && object != nil && object.Status.NodeInfo.BootID == m.report.BootID {
		pod.Status = view.mirrors[i].Status
	}
	if !pod.Status.Ready() {
		return fmt.Errorf("%s is not ready", pod.Component)
	}
	started := pod.Status.Started()
	if i < 0 {
		// Without a mirror pod, only the node's clock tells the new pod from the old.
		if started.Before(pod.Written.Truncate(time.Second)) {
			return fmt.Errorf("%s has not restarted with the node's config", pod.Component)
		}
	} else {
		mirror := view.mirrors[i]
		for key, version := range pod.Annotations {
			if mirror.Metadata.Annotations[key] != version {
				return fmt.Errorf("%s has not restarted with the node's config", pod.Component)
			}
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
	// Our own clock serves when the node's is ahead of it.
	if max(time.Since(started), r.lasted(m.Address, "API server", started.Unix())) < apiServerProof {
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

func (r *rollout) kubeletTrouble(report *probe.Report, object *cluster.KubeNode, view kubeView) error {
	switch {
	case !report.KubeletUp:
		return errors.New("the kubelet is not healthy")
	case view.err != nil:
		return view.err
	case object == nil:
		return errors.New("the kubelet has not registered its Node")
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
	}
	return nil
}

// settle waits until a changed node is as healthy as it was before, now on its new config.
func (r *rollout) settle(ctx context.Context, n *sighting, change string) error {
	if err := pause(ctx, reactionTime); err != nil {
		return err
	}
	upto := map[planner.Health]diagnose.Link{
		planner.Down: diagnose.TalosAPI, planner.Voting: diagnose.Etcd, planner.Serving: diagnose.APIServer, planner.Healthy: r.lastLink(),
	}[n.planned.Health]
	err := diagnose.Wait(ctx, r.goal(upto, fmt.Sprintf("%s to be healthy after %s", n, change), &n.machine), func(ctx context.Context) error {
		if r.look(ctx, &n.machine); n.report == nil {
			return n.trouble
		}
		if n.planned.Health == planner.Down {
			return nil
		}
		var object *cluster.KubeNode
		view := r.viewKubernetes(ctx, []*record{n.record}, func(ctx context.Context) ([]cluster.KubeNode, error) {
			found, err := r.kube.Node(ctx, n.nodeName())
			if err == nil {
				object = &found
			}
			return nil, unlessGone(err)
		})
		if health, why := r.grade(&n.machine, object, view); health < n.planned.Health {
			return why
		}
		// A CNI that Talos does not install is no part of a node's grade. One that worked must work again.
		if n.planned.Health == planner.Healthy && n.object != nil && n.object.Ready() && object != nil && !object.Ready() {
			return fmt.Errorf("the Node is not Ready again: %s", object.ReadyCondition().Message)
		}
		return nil
	})
	if err != nil && ctx.Err() == nil {
		return fmt.Errorf("%w\nThe rollout stopped at %s, and the nodes after it were not changed. Correct or undo the edit, and deploy again", err, n)
	}
	return err
}

func unlessGone(err error) error {
	if cluster.IsNotFound(err) {
		return nil
	}
	return err
}
