package steps

import (
	"errors"
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/desired"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/observe"
	"github.com/hatalos/pulumi-hatalos/internal/pki"
)

// What a preview says of each rotation.
const (
	rotatingKubernetes = "rotate.kubernetes: every API server and kubelet restarts three times, one control plane at a time; no node reboots. " +
		"Every kubeconfig stops working, and the outputs have new ones. Pods that call the Kubernetes API lose it until they restart: " +
		"the package restarts the Deployments and DaemonSets of kube-system and of its add-ons, and you must restart yours."
	rotatingTalos = "rotate.talos: every node takes three configs, and nothing restarts. Every talosconfig stops working, and the outputs have new ones."
	saveSecrets   = "The secrets output changes: save it again, since older copies cannot reach the nodes."
)

// rotate makes the keys that a new text asks for. A new stack only notes its texts. In a preview the keys are unknown.
func (o *GuardOutputs) rotate(change *guardChange) error {
	texts, rotations := change.New.Rotate, ptr.Deref(o.Rotations, pki.Rotations{})
	if change.Old == nil {
		rotations.Talos.Text, rotations.Kubernetes.Text = texts.Talos, texts.Kubernetes
	}
	var said []string
	if rotations.Kubernetes.Due(texts.Kubernetes) {
		said = append(said, rotatingKubernetes)
	}
	if rotations.Talos.Due(texts.Talos) {
		said = append(said, rotatingTalos)
	}
	if o.Rotations = &rotations; len(said) == 0 {
		return nil
	}
	if change.Preview {
		change.Warn(strings.Join(append(said, saveSecrets), "\n"))
		o.Rotations = nil
		return nil
	}

	var talosErr, kubernetesErr error
	given := change.New.Authorities
	rotations.Talos, talosErr = rotations.Talos.Rotate(texts.Talos, given.Talos, pki.NewTalosAuthority)
	rotations.Kubernetes, kubernetesErr = rotations.Kubernetes.Rotate(texts.Kubernetes, given.Kubernetes, pki.NewKubernetesAuthority)
	return errors.Join(talosErr, kubernetesErr)
}

// access returns the way to the nodes, with the authorities that they may still hold.
func access(change *rolloutChange) desired.Access {
	var last pki.Authorities
	if change.Old != nil {
		last = change.Old.Access.Authorities
	}
	way := change.New.Access
	way.Replaced = change.New.Rotations.Since(last, way.Authorities)
	return way
}

func rotating(change *rolloutChange) bool {
	return slices.Contains(change.Unknown, "rotations") || len(observe.RotatedAPIs(access(change))) > 0
}
