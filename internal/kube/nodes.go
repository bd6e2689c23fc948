package kube

import (
	"context"
	"encoding/json"
	"errors"
	"net/netip"
	"slices"
	"strings"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	k8stypes "k8s.io/apimachinery/pkg/types"
)

// UninitializedTaint keeps pods off a node until a cloud controller has adopted it.
const UninitializedTaint = "node.cloudprovider.kubernetes.io/uninitialized"

// providedAddresses is all that a Node says of its addresses until a cloud controller has adopted it.
const providedAddresses = "alpha.kubernetes.io/provided-node-ip"

// ReadyCondition returns a Node's Ready condition, which is zero until the kubelet has reported.
func ReadyCondition(node *corev1.Node) corev1.NodeCondition {
	for _, condition := range node.Status.Conditions {
		if condition.Type == corev1.NodeReady {
			return condition
		}
	}
	return corev1.NodeCondition{}
}

// Ready reports whether the Node can run pods.
func Ready(node *corev1.Node) bool { return ReadyCondition(node).Status == corev1.ConditionTrue }

// Lost reports whether Kubernetes has stopped hearing from the Node's kubelet.
func Lost(node *corev1.Node) bool { return ReadyCondition(node).Status == corev1.ConditionUnknown }

// Unadopted reports whether the Node waits for a cloud controller.
func Unadopted(node *corev1.Node) bool {
	return slices.ContainsFunc(node.Spec.Taints, func(taint corev1.Taint) bool { return taint.Key == UninitializedTaint })
}

// Addresses returns those that a Node has on the node network.
func Addresses(node *corev1.Node) []netip.Addr {
	texts := strings.Split(node.Annotations[providedAddresses], ",")
	for _, listed := range node.Status.Addresses {
		if listed.Type == corev1.NodeInternalIP {
			texts = append(texts, listed.Address)
		}
	}
	var addresses []netip.Addr
	for _, text := range texts {
		if address, err := netip.ParseAddr(text); err == nil {
			addresses = append(addresses, address)
		}
	}
	return addresses
}

// EditNode reads a Node and writes what edit changes in it, if anything. A Node that is gone is no error. The write is
// a patch, since an update would drop the fields that a newer Kubernetes has, and it fails if the Node has changed meanwhile.
func (c *Client) EditNode(ctx context.Context, name string, edit func(*corev1.Node)) error {
	before, err := c.Core.Nodes().Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return UnlessGone(err)
	}
	after := before.DeepCopy()
	if edit(after); equality.Semantic.DeepEqual(before, after) {
		return nil
	}
	before.ResourceVersion = "" // The patch then names the version.
	from, fromErr := json.Marshal(before)
	to, toErr := json.Marshal(after)
	patch, patchErr := jsonpatch.CreateMergePatch(from, to)
	if err := errors.Join(fromErr, toErr, patchErr); err != nil {
		return err
	}
	_, err = c.Core.Nodes().Patch(ctx, name, k8stypes.MergePatchType, patch, metav1.PatchOptions{FieldManager: FieldManager})
	return UnlessGone(err)
}
