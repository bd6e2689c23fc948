package kubelet

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/siderolabs/talos/pkg/machinery/constants"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hatalos/pulumi-hatalos/tests/lab/machine"
	"github.com/hatalos/pulumi-hatalos/tests/lab/node/internal/host"
	"github.com/hatalos/pulumi-hatalos/tests/lab/node/internal/kube"
)

const (
	nodesPath   = "/api/v1/nodes"
	leasePeriod = 10 * time.Second
)

func nodeNamed(name string) kube.Collection {
	return kube.Collection{Path: nodesPath, FieldSelector: "metadata.name=" + name}
}

// register creates the Node, or adopts one of the same name. It happens once a start: a Node that is deleted later
// stays deleted until the kubelet restarts.
func (k *kubelet) register(ctx context.Context) error {
	taints, err := k.initialTaints()
	if err != nil {
		return err
	}
	node := &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{
			Name: k.nodeName(),
			Labels: map[string]string{
				corev1.LabelHostname: k.nodeName(), corev1.LabelOSStable: "linux", corev1.LabelArchStable: k.host.Spec.Arch,
			},
			Annotations: map[string]string{"volumes.kubernetes.io/controller-managed-attach-detach": "true"},
		},
		Spec: corev1.NodeSpec{Taints: taints, ProviderID: k.Flags["provider-id"]},
	}
	for label := range strings.SplitSeq(k.Flags["node-labels"], ",") {
		if key, value, _ := strings.Cut(label, "="); key != "" {
			node.Labels[key] = value
		}
	}
	k.fillStatus(node, cmp.Or(networkProblem(k.host.State()), "container runtime status check may not have completed yet"))
	return kube.Ignore(http.StatusConflict, k.client.Create(ctx, nodesPath, node))
}

func (k *kubelet) initialTaints() ([]corev1.Taint, error) {
	var config struct{ RegisterWithTaints []corev1.Taint }
	data, err := json.Marshal(k.ExtraConfig)
	if err == nil {
		err = json.Unmarshal(data, &config)
	}
	if err != nil {
		return nil, fmt.Errorf("reading extraConfig: %w", err)
	}
	taints := config.RegisterWithTaints
	hasRoleTaint := slices.ContainsFunc(taints, func(taint corev1.Taint) bool { return taint.Key == constants.LabelNodeRoleControlPlane })
	if flag := k.Flags["register-with-taints"]; flag != "" {
		taints = nil
		for text := range strings.SplitSeq(flag, ",") {
			keyValue, effect, _ := strings.Cut(text, ":")
			key, value, _ := strings.Cut(keyValue, "=")
			taints = append(taints, corev1.Taint{Key: key, Value: value, Effect: corev1.TaintEffect(effect)})
		}
	} else if k.TaintControlPlane && !hasRoleTaint {
		taints = append(taints, corev1.Taint{Key: constants.LabelNodeRoleControlPlane, Effect: corev1.TaintEffectNoSchedule})
	}
	if k.Flags["cloud-provider"] == "external" {
		taints = append(taints, corev1.Taint{
			Key: "node.cloudprovider.kubernetes.io/uninitialized", Value: "true", Effect: corev1.TaintEffectNoSchedule,
		})
	}
	return taints, nil
}

// fillStatus writes the kubelet's view into a Node, and reports whether that changed anything.
func (k *kubelet) fillStatus(node *corev1.Node, problem string) bool {
	var addresses []corev1.NodeAddress
	for _, address := range k.nodeIPs() {
		addresses = append(addresses, corev1.NodeAddress{Type: corev1.NodeInternalIP, Address: address.String()})
	}
	addresses = append(addresses, corev1.NodeAddress{Type: corev1.NodeHostName, Address: k.nodeName()})
	if k.Flags["cloud-provider"] == "external" && len(node.Status.Addresses) > 0 {
		addresses = node.Status.Addresses // They belong to the cloud controller now.
	}
	info := corev1.NodeSystemInfo{
		BootID: k.host.BootID, OSImage: "Talos (" + k.host.Image.Version + ")", KubeletVersion: k.version(),
		OperatingSystem: "linux", Architecture: k.host.Spec.Arch,
	}
	changed := node.Status.NodeInfo != info || !slices.Equal(node.Status.Addresses, addresses)
	node.Status.NodeInfo, node.Status.Addresses = info, addresses
	node.Status.Capacity = corev1.ResourceList{
		corev1.ResourceCPU:    resource.MustParse("2"),
		corev1.ResourceMemory: resource.MustParse(fmt.Sprintf("%dMi", k.host.Spec.MemoryMiB)),
		corev1.ResourcePods:   resource.MustParse("110"),
	}
	return setReady(node, problem) || changed
}

// setReady makes a Node Ready unless there is a problem, and reports whether that changed anything.
func setReady(node *corev1.Node, problem string) bool {
	old := kube.NodeReady(node)
	ready := corev1.NodeCondition{
		Type: corev1.NodeReady, Status: corev1.ConditionTrue, Reason: "KubeletReady", Message: "kubelet is posting ready status",
		LastHeartbeatTime: metav1.Now(), LastTransitionTime: old.LastTransitionTime,
	}
	if problem != "" {
		ready.Status, ready.Reason, ready.Message = corev1.ConditionFalse, "KubeletNotReady", problem
	}
	if ready.Status != old.Status {
		ready.LastTransitionTime = metav1.Now()
	}
	node.Status.Conditions = []corev1.NodeCondition{ready}
	return ready.Status != old.Status || ready.Message != old.Message
}

func (k *kubelet) reportStatus(ctx context.Context) {
	recordReady := sync.OnceFunc(func() { k.host.RecordComponent(machine.ComponentReady, ServiceID, k.version()) })
	kube.Loop[corev1.Node, *corev1.Node]{
		Collection: nodeNamed(k.nodeName()), Log: k.log,
		Wake: host.Changes(ctx, k.host, networkProblem),
		Act: func(nodes []*corev1.Node) error {
			if len(nodes) == 0 {
				k.log.Printf("Error updating node status: nodes %q not found", k.nodeName())
				return nil
			}
			node := nodes[0].DeepCopy()
			if k.fillStatus(node, networkProblem(k.host.State())) {
				return kube.Ignore(http.StatusConflict, k.client.Update(ctx, nodesPath+"/"+node.Name+"/status", node))
			}
			recordReady()
			return nil
		},
	}.Run(ctx, k.client)
}

func (k *kubelet) renewLease(ctx context.Context) {
	const leases = "/apis/coordination.k8s.io/v1/namespaces/" + corev1.NamespaceNodeLease + "/leases"
	renew := func() error {
		lease := &coordinationv1.Lease{
			ObjectMeta: metav1.ObjectMeta{Name: k.nodeName()},
			Spec: coordinationv1.LeaseSpec{
				HolderIdentity: new(k.nodeName()), LeaseDurationSeconds: new(int32(40)), RenewTime: new(metav1.NowMicro()),
			},
		}
		err := k.client.Patch(ctx, leases+"/"+lease.Name, map[string]any{"spec": lease.Spec})
		if kube.Code(err) == http.StatusNotFound {
			return k.client.Create(ctx, leases, lease)
		}
		return err
	}
	for host.Retry(ctx, k.log, "Failed to update lease", renew) {
		host.Sleep(ctx, leasePeriod)
	}
}

// AnnounceShutdown marks the Node NotReady, as a stopped kubelet's last act before the machine goes down. It gives
// up quickly if the API does not answer.
func AnnounceShutdown(ctx context.Context, h *host.Host) error {
	state := h.State()
	if state.Node == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	access, _ := kube.AsKubelet(state)
	node := state.Node.DeepCopy()
	setReady(node, "node is shutting down")
	patch := map[string]any{"status": map[string]any{"conditions": node.Status.Conditions}}
	return access.Connect(ctx).Patch(ctx, nodesPath+"/"+node.Name+"/status", patch)
}
