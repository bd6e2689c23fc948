package cluster

import (
	"context"
	"net/netip"
	"net/url"
	"slices"
	"time"

	"github.com/hatalos/pulumi-hatalos/internal/plan"
)

// UninitializedTaint keeps pods off a node until a cloud controller has adopted it.
const UninitializedTaint = "node.cloudprovider.kubernetes.io/uninitialized"

// KubeMetadata is the part of an object's metadata that the package reads.
type KubeMetadata struct {
	Name            string            `json:"name"`
	Namespace       string            `json:"namespace,omitempty"`
	UID             string            `json:"uid,omitempty"`
	ResourceVersion string            `json:"resourceVersion,omitempty"`
	Labels          map[string]string `json:"labels,omitempty"`
	Annotations     map[string]string `json:"annotations,omitempty"`
}

// KubeCondition is one entry of an object's status.conditions.
type KubeCondition struct {
	Type              string    `json:"type"`
	Status            string    `json:"status"`
	Reason            string    `json:"reason"`
	Message           string    `json:"message"`
	LastHeartbeatTime time.Time `json:"lastHeartbeatTime"`
}

// KubeTaint is a taint as it stands on a Node. TimeAdded survives when the list is written back.
type KubeTaint struct {
	plan.Taint
	TimeAdded string `json:"timeAdded,omitempty"`
}

// KubeNode is the part of a Kubernetes Node that the package reads.
type KubeNode struct {
	Metadata KubeMetadata `json:"metadata"`
	Spec     struct {
		Unschedulable bool        `json:"unschedulable"`
		ProviderID    string      `json:"providerID"`
		Taints        []KubeTaint `json:"taints"`
	} `json:"spec"`
	Status struct {
		Conditions []KubeCondition `json:"conditions"`
		Addresses  []struct {
			Type    string `json:"type"`
			Address string `json:"address"`
		} `json:"addresses"`
		NodeInfo struct {
			BootID         string `json:"bootID"`
			KubeletVersion string `json:"kubeletVersion"`
			OSImage        string `json:"osImage"`
		} `json:"nodeInfo"`
	} `json:"status"`
}

// ReadyCondition returns the Ready condition, which is zero until the kubelet has reported.
func (n KubeNode) ReadyCondition() KubeCondition {
	for _, condition := range n.Status.Conditions {
		if condition.Type == "Ready" {
			return condition
		}
	}
	return KubeCondition{}
}

// Ready reports whether the node can run pods.
func (n KubeNode) Ready() bool { return n.ReadyCondition().Status == "True" }

// Lost reports whether Kubernetes has stopped hearing from the kubelet.
func (n KubeNode) Lost() bool { return n.ReadyCondition().Status == "Unknown" }

// HasTaint reports whether the node has a taint with the key.
func (n KubeNode) HasTaint(key string) bool {
	return slices.ContainsFunc(n.Spec.Taints, func(t KubeTaint) bool { return t.Key == key })
}

// HasAddress reports whether the node lists the address as its own.
func (n KubeNode) HasAddress(address netip.Addr) bool {
	for _, listed := range n.Status.Addresses {
		if parsed, err := netip.ParseAddr(listed.Address); err == nil && parsed == address {
			return true
		}
	}
	return false
}

// NodePath returns the API path of a Node.
func NodePath(name string) string { return "/api/v1/nodes/" + url.PathEscape(name) }

// Node reads one Node.
func (k *Kubernetes) Node(ctx context.Context, name string) (KubeNode, error) {
	var node KubeNode
	err := k.Get(ctx, NodePath(name), &node)
	return node, err
}

// Nodes lists every Node.
func (k *Kubernetes) Nodes(ctx context.Context) ([]KubeNode, error) {
	var list struct {
		Items []KubeNode `json:"items"`
	}
	err := k.Get(ctx, "/api/v1/nodes", &list)
	return list.Items, err
}
