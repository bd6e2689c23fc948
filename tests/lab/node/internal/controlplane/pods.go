// Package controlplane derives Kubernetes's control plane from the machine config: the static pods, the files that
// the real kube-apiserver needs, the bootstrap manifests, and a stand-in for kube-controller-manager.
package controlplane

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/cosi-project/runtime/pkg/resource"
	"github.com/cosi-project/runtime/pkg/resource/typed"
	"github.com/siderolabs/talos/pkg/machinery/config"
	"github.com/siderolabs/talos/pkg/machinery/constants"
	"github.com/siderolabs/talos/pkg/machinery/resources/k8s"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hatalos/pulumi-hatalos/tests/lab/node/internal/configs"
	"github.com/hatalos/pulumi-hatalos/tests/lab/node/internal/etcd"
	"github.com/hatalos/pulumi-hatalos/tests/lab/node/internal/host"
	"github.com/hatalos/pulumi-hatalos/tests/lab/node/internal/kube"
)

// RenderStaticPods keeps the state's StaticPods true to the config. As in Talos, there are none until etcd is
// healthy, they do not change while it is unhealthy, and they go when it stops.
func RenderStaticPods(ctx context.Context, h *host.Host) {
	type inputs struct {
		Config                   config.Provider
		EtcdRunning, EtcdHealthy bool
	}
	want := func(s host.State) (inputs, bool) {
		service := s.Services[etcd.ServiceID]
		return inputs{s.Config, service.Phase == host.Running, service.Up()}, true
	}
	host.Supervise(ctx, h, want, func(_ context.Context, in inputs) {
		pods, err := staticPods(h, in.Config)
		switch {
		case !in.EtcdRunning:
			pods = nil
		case !in.EtcdHealthy:
			return
		case err != nil:
			log.Println("error updating static pods:", err)
			return
		}
		var published []resource.Resource
		for name, pod := range pods {
			published = append(published, host.Filled(k8s.NewStaticPod(k8s.NamespaceName, name), k8s.StaticPodSpec{Pod: host.AsMap(pod)}))
		}
		h.Resources.Replace(k8s.NewStaticPod(k8s.NamespaceName, ""), published)
		if !reflect.DeepEqual(pods, h.State().StaticPods) {
			h.Update(func(s *host.State) { s.StaticPods = pods })
		}
	})
}

// staticPods publishes each component's config resource, and renders a pod annotated with that resource's version,
// which is how `talosctl upgrade-k8s` recognises the new pod.
func staticPods(h *host.Host, cfg config.Provider) (map[string]*corev1.Pod, error) {
	cluster := cfg.Cluster()
	cloudProvider := ""
	if cluster.ExternalCloudProvider().Enabled() {
		cloudProvider = "external"
	}
	apiServer := k8s.APIServerConfigSpec{
		Image: cluster.APIServer().Image(), ExtraArgs: host.Published[k8s.ArgValues](cluster.APIServer().ExtraArgs()), EnvironmentVariables: cluster.APIServer().Env(),
		CloudProvider: cloudProvider, ControlPlaneEndpoint: cluster.Endpoint().String(), LocalPort: cluster.LocalAPIServerPort(),
		EtcdServers: []string{"https://" + etcd.LocalEndpoint}, ServiceCIDRs: cluster.Network().ServiceCIDRs(),
		AdvertisedAddress: "$(POD_IP)",
	}
	manager := k8s.ControllerManagerConfigSpec{
		Enabled: !cfg.Machine().Controlplane().ControllerManager().Disabled(), CloudProvider: cloudProvider,
		Image: cluster.ControllerManager().Image(), ExtraArgs: host.Published[k8s.ArgValues](cluster.ControllerManager().ExtraArgs()),
		EnvironmentVariables: cluster.ControllerManager().Env(),
		PodCIDRs:             cluster.Network().PodCIDRs(), ServiceCIDRs: cluster.Network().ServiceCIDRs(),
	}
	scheduler := k8s.SchedulerConfigSpec{
		Enabled: !cfg.Machine().Controlplane().Scheduler().Disabled(),
		Image:   cluster.Scheduler().Image(), ExtraArgs: host.Published[k8s.ArgValues](cluster.Scheduler().ExtraArgs()),
		EnvironmentVariables: cluster.Scheduler().Env(), Config: cluster.Scheduler().Config(),
	}
	apiServerVersion := h.Resources.Put(host.Filled(k8s.NewAPIServerConfig(), apiServer))
	managerVersion := h.Resources.Put(host.Filled(k8s.NewControllerManagerConfig(), manager))
	schedulerVersion := h.Resources.Put(host.Filled(k8s.NewSchedulerConfig(), scheduler))

	flags, err := apiServerFlags(h, apiServer)
	if err != nil {
		return nil, err
	}
	if configs.Minor(h.Image.Version) >= 14 {
		apiServerVersion = h.Resources.Put(finalSettings(apiServer))
	}
	pods := map[string]*corev1.Pod{k8s.APIServerID: staticPod(k8s.APIServerID, apiServer.Image, apiServerVersion, flags)}
	pods[k8s.APIServerID].Annotations[constants.AnnotationStaticPodConfigFileVersion] = fingerprint([]any{configFiles(cfg), scheduler})
	if manager.Enabled {
		pods[k8s.ControllerManagerID] = staticPod(k8s.ControllerManagerID, manager.Image, managerVersion, plainFlags(manager.ExtraArgs))
	}
	if scheduler.Enabled {
		pods[k8s.SchedulerID] = staticPod(k8s.SchedulerID, scheduler.Image, schedulerVersion, plainFlags(scheduler.ExtraArgs))
	}
	// A change to any of these restarts all three pods in Talos.
	secretsVersion := fingerprint([]any{
		cluster.Name(), cluster.Endpoint().String(), cluster.CertSANs(), cluster.Network().DNSDomain(), cluster.IssuingCA(),
		cluster.AcceptedCAs(), cluster.AggregatorCA(), cluster.ServiceAccount(), cluster.Token().Secret(), encryptionConfig(cfg),
	})
	for _, pod := range pods {
		pod.Annotations[constants.AnnotationStaticPodSecretsVersion] = secretsVersion
	}
	return pods, nil
}

func plainFlags(args map[string]k8s.ArgValues) host.Flags {
	flags := host.Flags{}
	_ = flags.Merge(host.Configured(args), host.FlagRules{}) // Without rules, nothing is denied.
	return flags
}

// finalSettings is what Talos 1.14 writes the pod from. It keeps its version when a config has a denied flag.
func finalSettings(spec k8s.APIServerConfigSpec) resource.Resource {
	id := resource.NewMetadata(k8s.ControlPlaneNamespaceName, k8s.APIServerConfigType, "final-"+k8s.APIServerID, resource.VersionUndefined)
	return typed.NewResource[k8s.APIServerConfigSpec, k8s.APIServerConfigExtension](id, spec)
}

func staticPod(name, image, configVersion string, flags host.Flags) *corev1.Pod {
	return &corev1.Pod{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Pod"},
		ObjectMeta: metav1.ObjectMeta{
			Name:        name,
			Namespace:   metav1.NamespaceSystem,
			Annotations: map[string]string{constants.AnnotationStaticPodConfigVersion: configVersion},
			Labels: map[string]string{
				"tier": "control-plane", "k8s-app": name, "component": name,
				"app.kubernetes.io/name":       name,
				"app.kubernetes.io/version":    strings.TrimPrefix(host.ImageTag(image), "v"),
				"app.kubernetes.io/component":  "control-plane",
				"app.kubernetes.io/managed-by": "Talos",
			},
		},
		Spec: corev1.PodSpec{
			HostNetwork:       true,
			PriorityClassName: "system-cluster-critical",
			Containers: []corev1.Container{{
				Name: name, Image: image, Command: slices.Concat([]string{"/usr/local/bin/" + name}, flags.Args()),
			}},
		},
	}
}

// fingerprint changes whenever the value does.
func fingerprint(value any) string {
	sum := sha256.New()
	if err := json.NewEncoder(sum).Encode(value); err != nil {
		fmt.Fprint(sum, err)
	}
	return fmt.Sprintf("%x", sum.Sum(nil)[:4])
}

// RunContainer is the container runtime of the static pods. It runs a component until it fails or ctx ends, and
// calls serving once the component does its job.
func RunContainer(ctx context.Context, h *host.Host, container corev1.Container, output io.Writer, serving func()) error {
	if container.Name == k8s.APIServerID {
		return runAPIServer(ctx, h, container.Command[1:], output, serving)
	}
	serving()
	controllers := host.NewGroup(ctx)
	defer controllers.Stop()
	if container.Name == k8s.ControllerManagerID {
		controllers.Go(func(ctx context.Context) {
			if h.Dawdle(ctx, host.ControllerStart) {
				runControllers(ctx, h, log.New(output, "", 0))
			}
		})
	}
	if h.Spec.RealDelays {
		return exitWithoutAPI(ctx, h, output)
	}
	<-ctx.Done()
	return nil
}

// exitWithoutAPI fails as the controller manager and the scheduler do when they cannot renew their lease.
func exitWithoutAPI(ctx context.Context, h *host.Host, output io.Writer) error {
	const renewDeadline = 10 * time.Second
	cfg := h.State().Config
	client := kube.AsAdmin(kube.ForComponents(cfg), cfg).Connect(ctx)
	for renewed := time.Now(); host.Sleep(ctx, 2*time.Second); {
		if client.Get(ctx, "/version", &struct{}{}) == nil {
			renewed = time.Now()
		} else if time.Since(renewed) > renewDeadline {
			fmt.Fprintln(output, "leaderelection lost")
			return errors.New("leaderelection lost")
		}
	}
	return nil
}
