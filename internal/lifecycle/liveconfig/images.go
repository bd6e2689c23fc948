package liveconfig

import (
	"strings"

	"github.com/blang/semver"
	"github.com/siderolabs/talos/pkg/machinery/config/types/v1alpha1"
)

// Component is a part of Kubernetes whose version a machine config sets.
type Component string

// The components.
const (
	APIServer         Component = "kube-apiserver"
	ControllerManager Component = "kube-controller-manager"
	Scheduler         Component = "kube-scheduler"
	Proxy             Component = "kube-proxy"
	Kubelet           Component = "kubelet"
)

// UpgradeOrder is the order of talosctl upgrade-k8s, which keeps within Kubernetes's version skew policy.
var UpgradeOrder = []Component{APIServer, ControllerManager, Scheduler, Proxy, Kubelet}

// Path is where the config names the component's image.
func (c Component) Path() string {
	return map[Component]string{
		APIServer:         "cluster.apiServer.image",
		ControllerManager: "cluster.controllerManager.image",
		Scheduler:         "cluster.scheduler.image",
		Proxy:             "cluster.proxy.image",
		Kubelet:           "machine.kubelet.image",
	}[c]
}

// Image is a container image's reference.
type Image string

// Version returns the release that the image's tag names, without a suffix such as -slim.
func (i Image) Version() (version semver.Version, known bool) {
	name, _, _ := strings.Cut(string(i), "@")
	version, err := semver.ParseTolerant(name[strings.LastIndexByte(name, ':')+1:])
	return semver.Version{Major: version.Major, Minor: version.Minor, Patch: version.Patch}, err == nil
}

// OlderThan reports whether both images name a release, and this one's is the earlier.
func (i Image) OlderThan(other Image) bool {
	mine, known := i.Version()
	theirs, alsoKnown := other.Version()
	return known && alsoKnown && mine.LT(theirs)
}

// Image returns the image that the config names for a component, if any.
func (c *Config) Image(component Component) Image {
	if field := imageField(c.provider.RawV1Alpha1(), component); field != nil {
		return Image(*field)
	}
	return ""
}

// ImagesOf returns the config's images as they are for another version of Kubernetes, such as 1.33.4.
func (c *Config) ImagesOf(version string) Images {
	images := Images{}
	for _, component := range UpgradeOrder {
		image, _, _ := strings.Cut(string(c.Image(component)), "@")
		if tag := strings.LastIndexByte(image, ':'); tag >= 0 {
			images[component] = Image(image[:tag] + ":v" + version)
		}
	}
	return images
}

// Text returns the config as YAML, with other images for some of the components that it names.
func (c *Config) Text(images Images) (string, error) {
	provider, err := c.provider.PatchV1Alpha1(func(raw *v1alpha1.Config) error {
		for component, image := range images {
			if field := imageField(raw, component); field != nil {
				*field = string(image)
			}
		}
		return nil
	})
	if err != nil {
		return "", errUnreadable
	}
	text, err := encode(provider)
	return string(text), err
}

func imageField(raw *v1alpha1.Config, component Component) *string {
	switch cluster := raw.ClusterConfig; {
	case component == APIServer && cluster.APIServerConfig != nil:
		return &cluster.APIServerConfig.ContainerImage
	case component == ControllerManager && cluster.ControllerManagerConfig != nil:
		return &cluster.ControllerManagerConfig.ContainerImage
	case component == Scheduler && cluster.SchedulerConfig != nil:
		return &cluster.SchedulerConfig.ContainerImage
	case component == Proxy && cluster.ProxyConfig != nil:
		return &cluster.ProxyConfig.ContainerImage
	case component == Kubelet && raw.MachineConfig.MachineKubelet != nil:
		return &raw.MachineConfig.MachineKubelet.KubeletImage
	}
	return nil
}

// Runs reports whether a control plane with this config runs a component as a static pod.
func (c *Config) Runs(component Component) bool {
	switches := c.provider.Machine().Controlplane()
	return component == APIServer ||
		component == ControllerManager && !switches.ControllerManager().Disabled() ||
		component == Scheduler && !switches.Scheduler().Disabled()
}

// Flags returns the extra flags that the config gives to a static pod's component. Several values have commas between them.
func (c *Config) Flags(component Component) map[string]string {
	var given map[string][]string
	switch cluster := c.provider.Cluster(); component {
	case APIServer:
		given = cluster.APIServer().ExtraArgs()
	case ControllerManager:
		given = cluster.ControllerManager().ExtraArgs()
	case Scheduler:
		given = cluster.Scheduler().ExtraArgs()
	}
	flags := map[string]string{}
	for name, values := range given {
		flags[name] = strings.Join(values, ",")
	}
	return flags
}

// Images holds the images of some components.
type Images map[Component]Image
