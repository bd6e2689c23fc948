package probe

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/cosi-project/runtime/pkg/resource"
	"github.com/cosi-project/runtime/pkg/safe"
	"github.com/siderolabs/talos/pkg/machinery/constants"
	"github.com/siderolabs/talos/pkg/machinery/resources/k8s"
	corev1 "k8s.io/api/core/v1"

	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/liveconfig"
	"github.com/hatalos/pulumi-hatalos/internal/talosclient"
	"github.com/hatalos/pulumi-hatalos/internal/talosversion"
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
	Status corev1.PodStatus
	// StatusHidden says that Talos sees no pod at all, as when the kubelet's serving certificate awaits approval.
	StatusHidden bool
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
func (r *Report) readPods(ctx context.Context, api talosclient.API) error {
	if !r.Config.ControlPlane() {
		return nil
	}
	statuses, err := PodStatuses(ctx, api)
	if err != nil {
		return err
	}
	for _, kind := range settingsTypes {
		if !r.Config.Runs(kind.component) {
			continue
		}
		pod, err := r.readPod(ctx, api, kind.component, kind.settings)
		if err != nil {
			return err
		}
		for name, status := range statuses {
			if strings.HasPrefix(name, "kube-system/"+string(kind.component)+"-"+r.Name) {
				pod.Status = status
			}
		}
		pod.StatusHidden = len(statuses) == 0
		r.Pods = append(r.Pods, pod)
	}
	return nil
}

func (r *Report) readPod(ctx context.Context, api talosclient.API, component liveconfig.Component, settingsType resource.Type) (StaticPod, error) {
	pod, id := StaticPod{Component: component}, string(component)
	settingsNamed := func(name string) (resource.Resource, error) {
		return api.COSI.Get(ctx, resource.NewMetadata(k8s.ControlPlaneNamespaceName, settingsType, name, resource.VersionUndefined))
	}
	settings, err := settingsNamed(id)
	if err == nil && talosversion.FinalPodSettings.In(r.Talos) {
		final, finalErr := settingsNamed("final-" + id)
		if err = unlessNotFound(finalErr); finalErr == nil {
			settings = final
		}
	}
	if err != nil {
		return pod, unlessNotFound(err)
	}
	manifest, written, err := PodManifest(ctx, api, id)
	if err != nil {
		return pod, unlessNotFound(err)
	}
	pod.Annotations, pod.Written = manifest.Annotations, written
	pod.Current = pod.Annotations[constants.AnnotationStaticPodConfigVersion] == settings.Metadata().Version().String() &&
		reflects(manifest, r.Config.Image(component), r.Config.Flags(component))
	return pod, nil
}

// PodStatuses returns the statuses of the node's static pods, by namespace and name.
func PodStatuses(ctx context.Context, api talosclient.API) (map[string]corev1.PodStatus, error) {
	listed, err := safe.StateListAll[*k8s.StaticPodStatus](ctx, api.COSI)
	if err != nil {
		return nil, err
	}
	statuses := map[string]corev1.PodStatus{}
	for entry := range listed.All() {
		var status corev1.PodStatus
		if err := convert(entry.TypedSpec().PodStatus, &status); err != nil {
			return nil, err
		}
		statuses[entry.Metadata().ID()] = status
	}
	return statuses, nil
}

// PodManifest returns the static pod of a component, and when Talos last wrote it, by the node's clock.
func PodManifest(ctx context.Context, api talosclient.API, component string) (pod corev1.Pod, written time.Time, err error) {
	manifest, err := safe.StateGetByID[*k8s.StaticPod](ctx, api.COSI, component)
	if err != nil {
		return pod, written, err
	}
	err = convert(manifest.TypedSpec().Pod, &pod)
	return pod, manifest.Metadata().Updated(), err
}

// reflects reports whether the pod has an image and some flags. Talos accepts a config from which it then cannot write
// the pod, and from 1.14 no version shows that. It merges some flags' lists with its own.
func reflects(p corev1.Pod, image liveconfig.Image, flags map[string]string) bool {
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
	return image == "" || container.Image == string(image)
}

// convert gives types to a Kubernetes object that Talos holds as maps.
func convert(from, to any) error {
	text, err := json.Marshal(from)
	if err != nil {
		return err
	}
	return json.Unmarshal(text, to)
}
