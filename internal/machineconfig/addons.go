package machineconfig

import (
	"github.com/siderolabs/talos/pkg/machinery/config"
	"github.com/siderolabs/talos/pkg/machinery/config/types/v1alpha1"
	"github.com/siderolabs/talos/pkg/machinery/constants"

	"github.com/hatalos/pulumi-hatalos/internal/plan"
)

// rotateFlag makes a kubelet ask Kubernetes for its serving certificate, in place of signing its own.
const rotateFlag = "rotate-server-certificates"

// prepareForAddons changes nothing that needs a reboot.
func (c Cluster) prepareForAddons(raw *v1alpha1.Config) {
	on, kubelet := c.Plan.Addons.On, raw.MachineConfig.MachineKubelet
	if on[plan.Cilium] {
		raw.ClusterConfig.ClusterNetwork.CNI = &v1alpha1.CNIConfig{CNIName: constants.NoneCNI}
		if proxy := raw.ClusterConfig.ProxyConfig; proxy != nil {
			proxy.Disabled = new(true)
		}
	}
	if on[plan.CloudController] && c.Plan.WorkloadRole() == plan.ControlPlane {
		// With Talos's label, a Service's load balancer would have no members.
		delete(raw.MachineConfig.MachineNodeLabels, constants.LabelExcludeFromExternalLB)
	}
	if on[plan.MetricsServer] {
		kubelet.KubeletExtraArgs = Args(map[string]string{rotateFlag: "true"})
	}
	if on[plan.LocalPath] {
		// The kubelet sees only its own mounts, and must see a volume to serve a subPath of it.
		kubelet.KubeletExtraMounts = append(kubelet.KubeletExtraMounts, v1alpha1.ExtraMount{
			Source: plan.LocalPathDirectory, Destination: plan.LocalPathDirectory, Type: "bind", Options: []string{"bind", "rshared", "rw"},
		})
	}
}

// undoneForAddons returns what the patches took away that Cilium depends on.
func (c Cluster) undoneForAddons(patched config.Provider, node Node) []fault {
	if !c.Plan.Addons.On[plan.Cilium] {
		return nil
	}
	var faults []fault
	k, prism := patched.Cluster(), patched.Machine().Features().KubePrism()
	if k.Network().CNI().Name() != constants.NoneCNI || node.Plan.Pool.Role == plan.ControlPlane && k.Proxy().Enabled() {
		faults = append(faults, fault{text: "it turns on another CNI or kube-proxy, whose place addons.cilium takes; remove that setting"})
	}
	if !prism.Enabled() || prism.Port() != constants.DefaultKubePrismPort {
		faults = append(faults, fault{text: "it turns off or moves KubePrism, through which addons.cilium reaches Kubernetes; remove that setting"})
	}
	return faults
}
