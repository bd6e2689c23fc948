package probe

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/cosi-project/runtime/pkg/resource"
	"github.com/cosi-project/runtime/pkg/safe"
	"github.com/cosi-project/runtime/pkg/state"
	"github.com/siderolabs/talos/pkg/machinery/constants"
	"github.com/siderolabs/talos/pkg/machinery/resources/k8s"

	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/cluster"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/liveconfig"
)

// StaticPod is a control plane component as its node sees it.
type StaticPod struct {
	Component liveconfig.Component
	// Current says that Talos has written the pod for the config that the node holds.
	Current bool
	// Annotations have the versions of all that the pod was written from. Its mirror pod has the same once it runs.
	Annotations map[string]string
	// Written is when Talos last changed the pod, by the node's clock.
	Written time.Time
	// Status may still be that of the pod's previous version.
	Status PodStatus
	// StatusHidden says that Talos sees no pod at all, as when the kubelet's serving certificate awaits approval.
	StatusHidden bool
}

// PodStatus is the part of a pod's status that a rollout reads.
type PodStatus struct {
	Phase             string                  `json:"phase"`
	Conditions        []cluster.KubeCondition `json:"conditions"`
	ContainerStatuses []struct {
		State struct {
			Running struct {
				StartedAt time.Time `json:"startedAt"`
			} `json:"running"`
		} `json:"state"`
	} `json:"containerStatuses"`
}

// Ready reports whether the pod's Ready condition holds.
func (s PodStatus) Ready() bool {
	return slices.ContainsFunc(s.Conditions, func(c cluster.KubeCondition) bool { return c.Type == "Ready" && c.Status == "True" })
}

// Started returns when the pod's container last started, to the second. It is zero if none runs.
func (s PodStatus) Started() time.Time {
	if len(s.ContainerStatuses) == 0 {
		return time.Time{}
	}
	return s.ContainerStatuses[0].State.Running.StartedAt
}

var settingsTypes = []struct {
	component liveconfig.Component
	settings  resource.Type
}{
	{liveconfig.APIServer, k8s.APIServerConfigType},
	{liveconfig.ControllerManager, k8s.ControllerManagerConfigType},
	{liveconfig.Scheduler, k8s.SchedulerConfigType},
}

// readPods lists the components that the config enables, the API server first.
func (r *Report) readPods(ctx context.Context, m cluster.Machine) error {
	if !r.Config.ControlPlane() {
		return nil
	}
	statuses, err := safe.StateListAll[*k8s.StaticPodStatus](ctx, m.COSI)
	if err != nil {
		return err
	}
	for _, kind := range settingsTypes {
		if !r.Config.Runs(kind.component) {
			continue
		}
		pod, err := r.readPod(ctx, m, kind.component, kind.settings)
		if err != nil {
			return err
		}
		for status := range statuses.All() {
			if strings.HasPrefix(status.Metadata().ID(), "kube-system/"+string(kind.component)+"-"+r.Name) {
				if err := convert(status.TypedSpec().PodStatus, &pod.Status); err != nil {
					return err
				}
			}
		}
		pod.StatusHidden = statuses.Len() == 0
		r.Pods = append(r.Pods, pod)
	}
	return nil
}

func (r *Report) readPod(ctx context.Context, m cluster.Machine, component liveconfig.Component, settingsType resource.Type) (StaticPod, error) {
	pod, id := StaticPod{Component: component}, string(component)
	var settings resource.Resource
	var err error
	// From Talos 1.14 the pod is written from a second resource, derived from the first.
	for _, name := range []string{"final-" + id, id} {
		settings, err = m.COSI.Get(ctx, resource.NewMetadata(k8s.ControlPlaneNamespaceName, settingsType, name, resource.VersionUndefined))
		if err == nil || !state.IsNotFoundError(err) {
			break
		}
	}
	if err != nil {
		return pod, unlessNotFound(err)
	}
	written, err := safe.StateGetByID[*k8s.StaticPod](ctx, m.COSI, id)
	if err != nil {
		return pod, unlessNotFound(err)
	}
	var manifest podManifest
	if err := convert(written.TypedSpec().Pod, &manifest); err != nil {
		return pod, err
	}
	pod.Annotations, pod.Written = manifest.Metadata.Annotations, written.Metadata().Updated()
	pod.Current = pod.Annotations[constants.AnnotationStaticPodConfigVersion] == settings.Metadata().Version().String() &&
		manifest.reflects(r.Config.Image(component), r.Config.Flags(component))
	return pod, nil
}

type podManifest struct {
	Metadata cluster.KubeMetadata `json:"metadata"`
	Spec     struct {
		Containers []struct {
			Image   liveconfig.Image `json:"image"`
			Command []string         `json:"command"`
			Args    []string         `json:"args"`
		} `json:"containers"`
	} `json:"spec"`
}

// reflects reports whether the pod has an image and some flags. Talos accepts a config from which it then cannot write
// the pod, and from 1.14 no version shows that. It merges some flags' lists with its own.
func (p podManifest) reflects(image liveconfig.Image, flags map[string]string) bool {
	if len(p.Spec.Containers) == 0 {
		return false
	}
	container, given := p.Spec.Containers[0], map[string]string{}
	for _, arg := range slices.Concat(container.Command, container.Args) {
		name, value, _ := strings.Cut(strings.TrimPrefix(arg, "--"), "=")
		given[name] += "," + value
	}
	for name, list := range flags {
		for item := range strings.SplitSeq(list, ",") {
			if !strings.Contains(given[name], strings.TrimSpace(item)) {
				return false
			}
		}
	}
	return image == "" || container.Image == image
}

// convert gives types to a Kubernetes object that Talos holds as maps.
func convert(from, to any) error {
	text, err := json.Marshal(from)
	if err != nil {
		return err
	}
	return json.Unmarshal(text, to)
}
