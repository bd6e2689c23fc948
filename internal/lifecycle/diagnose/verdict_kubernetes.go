package diagnose

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/siderolabs/talos/pkg/machinery/resources/k8s"
	corev1 "k8s.io/api/core/v1"

	"github.com/hatalos/pulumi-hatalos/internal/kube"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/desired"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
)

const kubeletFix = "correct what the message names, usually machine.kubelet in a config patch or access to ghcr.io for its image. " +
	"A kubelet also needs an address in network.nodeCidrs."

func (f facts) endpoint(controlPlanes nodeSet) []*Finding {
	serving := controlPlanes.where(f.serves).where((*nodeFacts).etcdWorks)
	if f.endpointErr == nil || len(serving) == 0 {
		return nil
	}
	finding := &Finding{Stage: Endpoint, Evidence: []string{oneLine(f.endpointErr), "kube-apiserver runs on " + serving.String()}}
	url := f.access.KubernetesURL
	switch code := kube.StatusCode(f.endpointErr); {
	case code >= http.StatusInternalServerError:
		finding.Summary = fmt.Sprintf("the API server behind %s answers, but is not ready", url)
		finding.Fix = "read its log for the checks that fail: `talosctl containers -k` lists it, `talosctl logs -k` shows it."
	case code != 0:
		finding.Summary = fmt.Sprintf("the API server behind %s refuses the administrator's certificate", url)
		finding.Fix = "check this machine's clock, and any config patch that changes authentication or authorization."
	case containsAny(f.endpointErr.Error(), "x509:"):
		finding.Summary = fmt.Sprintf("the API servers are healthy, but %s leads to something else", url)
		finding.Fix = "check that the address belongs to this cluster, that nothing on the way ends TLS, and that the port's " +
			"members are control planes on 6443, never 50000."
	case controlPlanes.any(f.restarts):
		finding.Summary = fmt.Sprintf("kube-apiserver is restarting on %s", controlPlanes.where(f.restarts))
		finding.Fix = "wait for it, which can take a minute. `talosctl containers -k` shows whether it runs."
	default:
		finding.Summary = fmt.Sprintf("the API servers are healthy, but %s %s is not passing traffic", endpointNoun(f.access), url)
		finding.Fix = EndpointFix(f.access, SymptomOf(f.endpointErr), plan.KubernetesPort)
	}
	return []*Finding{finding}
}

// restarts reports whether the node's API server has a new manifest, or has only just started. Talos reports such a pod
// as running, and the endpoint may lead to it.
func (f facts) restarts(n *nodeFacts) bool {
	p, exists := n.pods[k8s.APIServerID]
	return exists && !p.crashing(f.at) && (!p.current || p.runningSince.IsZero() || f.at.Sub(p.runningSince).Abs() < provenAfter)
}

func endpointNoun(access desired.Access) string {
	switch {
	case access.AtControlPlanes:
		return "the public address in"
	case access.Kind.Balanced:
		return "the load balancer at"
	case access.Kind.Shared:
		return "the VIP at"
	}
	return "the name in"
}

// EndpointFix says where to look when the endpoint does not lead to the API that nodes serve on a port.
func EndpointFix(access desired.Access, symptom Symptom, port int) string {
	var fix string
	switch {
	case symptom == Unresolved:
		return "create the DNS record, or wait until a new one has spread, and run `pulumi up` again."
	case access.Kind.Balanced:
		fix = fmt.Sprintf("check in the cloud's console that the load balancer has a listener for this API, and healthy members "+
			"on port %d. Its health check must be TCP, since both APIs refuse anonymous requests.", port)
	case port == plan.TalosPort || access.AtControlPlanes:
		fix = fmt.Sprintf("check that the address is a running control plane's, and that nothing blocks TCP port %d on the way.", port)
	case access.Kind.Shared:
		fix = "check that the VIP is a free address on the control planes' own layer 2 network, that the switch lets them " +
			"announce it, and that nothing blocks TCP port 6443 on the way. `talosctl get addresses` shows who holds it."
	default:
		fix = "check that the name's records lead to the control planes, or to a balancer of which they are healthy members, " +
			"and that nothing blocks the port on the way."
	}
	if !access.Filtered {
		return fix
	}
	hint := AllowListHint("access.kubernetesCidrs")
	if port == plan.TalosPort {
		hint = AllowListHint("access.talosCidrs")
	}
	if symptom == Silent || symptom == NoRoute {
		return hint + " If it does, " + fix
	}
	return fix + " Then " + hint
}

// kubeNode finds a machine's Node by its name, or else by its address.
func (f facts) kubeNode(n *nodeFacts) *corev1.Node {
	i := slices.IndexFunc(f.kubeNodes, func(k corev1.Node) bool { return k.Name == n.Name })
	if i < 0 {
		i = slices.IndexFunc(f.kubeNodes, func(k corev1.Node) bool { return slices.Contains(kube.Addresses(&k), n.Address) })
	}
	if i < 0 {
		return nil
	}
	return &f.kubeNodes[i]
}

// kubelets explains the nodes that answer and yet are no working Kubernetes Node, grouped by cause.
func (f facts) kubelets() []*Finding {
	var findings []*Finding
	nodes := f.nodes.where(func(n *nodeFacts) bool { return n.concerned && n.answers() && !n.clockUnsynced })
	blame := func(matches func(*nodeFacts) bool, summary, fix string, describe func(*nodeFacts) string) {
		matched := nodes.where(matches)
		if nodes = nodes.except(matches); len(matched) == 0 {
			return
		}
		finding := &Finding{Stage: Kubelet, Summary: fmt.Sprintf(summary, matched), Evidence: matched.each(describe), Fix: fix}
		finding.Evidence = append(finding.Evidence, matched[0].warnings...)
		if !matched[0].kubelet.Up() {
			finding.Evidence = append(finding.Evidence, excerpt(matched[0].kubeletLog)...)
		}
		findings = append(findings, finding)
	}

	blame(func(n *nodeFacts) bool { return !n.kubelet.Up() }, "the kubelet is not running on %s", kubeletFix,
		func(n *nodeFacts) string { return "the kubelet is " + n.kubelet.String() })
	if !f.kubeListed {
		return findings
	}

	blame(f.cutOff, "the endpoint cannot be reached from %s, although it works from here",
		"check that the nodes can resolve and reach "+f.endpointsOf(nodes.where(f.cutOff))+": their DNS servers, routes, and any firewall or "+
			"allow-list between the node network and that address."+f.regionsHint(), describeCutOff)
	blame(func(n *nodeFacts) bool { return f.kubeNode(n) == nil }, "no Kubernetes Node has been registered by %s",
		"read `talosctl logs kubelet` on that node, and check machine.kubelet in the config patches.",
		func(n *nodeFacts) string { return "the kubelet runs. " + tellingLine(n.kubeletLog) })
	blame(func(n *nodeFacts) bool { return f.kubeNode(n).Name != n.Name }, "an unexpected Node name was registered by %s",
		"remove the config patch that changes the hostname or the kubelet's name for it.",
		func(n *nodeFacts) string { return "its Node is called " + f.kubeNode(n).Name })
	blame(f.notReady, "Kubernetes does not count %s as Ready",
		"see `kubectl describe node`. A network plugin that is not ready means that the CNI is missing, or its pods do not start.",
		func(n *nodeFacts) string {
			condition := kube.ReadyCondition(f.kubeNode(n))
			return condition.Reason + ": " + condition.Message
		})
	return findings
}

// notReady leaves out a node that waits for a cloud controller, which its CNI may be waiting for too.
func (f facts) notReady(n *nodeFacts) bool {
	node := f.kubeNode(n)
	return !kube.Ready(node) && !kube.Unadopted(node)
}

// cutOff trusts the kubelet's log only while the Node is missing or silent, since old lines stay in it.
func (f facts) cutOff(n *nodeFacts) bool {
	node := f.kubeNode(n)
	silent := node == nil || kube.Lost(node)
	return n.prismDown || silent && lastMatch(n.kubeletLog, connectionTrouble) != ""
}

func describeCutOff(n *nodeFacts) string {
	line := lastMatch(n.kubeletLog, connectionTrouble)
	switch {
	case !n.prismDown:
		return "kubelet: " + line
	case line == "":
		return "KubePrism, its local balancer, reaches no API server"
	}
	return "KubePrism, its local balancer, reaches no API server; kubelet: " + line
}

func (f facts) stuckExtensions() []*Finding {
	stuck := f.nodes.where(func(n *nodeFacts) bool { return n.concerned && len(n.stuckExtensions) > 0 })
	if len(stuck) == 0 {
		return nil
	}
	name, _, _ := strings.Cut(stuck[0].stuckExtensions[0], " ")
	return []*Finding{{
		Stage:    Kubelet,
		Summary:  fmt.Sprintf("the service %s has not started on %s, and Talos's boot waits for it", name, stuck),
		Evidence: stuck.each(func(n *nodeFacts) string { return strings.Join(n.stuckExtensions, "; ") }),
		Fix: "give the service what it waits for, such as a device or an ExtensionServiceConfig in a config patch, or remove it from " +
			"extensions. The guest agent needs an image with hw_qemu_guest_agent=yes. Talos reboots a node whose boot takes 70 minutes.",
	}}
}

func (f facts) uninitialized() []*Finding {
	tainted := f.nodes.where(func(n *nodeFacts) bool {
		node := f.kubeNode(n)
		return n.concerned && node != nil && kube.Unadopted(node)
	})
	if len(tainted) == 0 {
		return nil
	}
	return []*Finding{{
		Stage:    Initialized,
		Summary:  fmt.Sprintf("no cloud controller has adopted %s, so ordinary pods cannot run there", tainted),
		Evidence: []string{"the taint " + kube.UninitializedTaint + " is still set"},
		Fix: "install the cloud's controller manager, or read its log if it is installed. Without one, remove the config patch " +
			"that gives the kubelet --cloud-provider=external, and the taint with `kubectl taint`.",
	}}
}
