package diagnose

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/desired"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/probe"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
)

// facts is what one look at a cluster found. Where a question got no answer, a field's zero value
// blames nobody.
type facts struct {
	at     time.Time
	access desired.Access
	upTo   Stage
	// nodes has every control plane, and the workers concerned.
	nodes nodeSet
	// endpointErr is the outcome of asking Access.KubernetesURL for /readyz.
	endpointErr error
	// kubeNodes is meaningful only if kubeListed.
	kubeNodes  []corev1.Node
	kubeListed bool
}

type nodeFacts struct {
	desired.Node
	concerned bool
	// err is why the Talos API did not answer. The rest is then empty.
	err error

	clockUnsynced bool
	timeServers   []string
	etcd, kubelet probe.Service
	// The logs are read only where they may tell something.
	etcdLog, kubeletLog []string
	// stuckExtensions describes each extension's service that has not started. Talos's boot waits for them all.
	stuckExtensions []string
	// leaderless and etcdAlarms come from the member's own status, which is fresher than its health.
	leaderless bool
	etcdAlarms []string
	// pods holds the control plane's static pods by component, such as kube-apiserver.
	pods map[string]pod
	// holdsWantedConfig says that no change to the control plane's settings is still to reach the node.
	// It is asked only of a node with a pod that crashes.
	holdsWantedConfig bool
	// kubeletUnsigned says that the kubelet's serving certificate awaits approval. Talos then cannot read pods.
	kubeletUnsigned bool
	// prismDown says that KubePrism, the node's own balancer, reaches no API server.
	prismDown bool
	// warnings are Talos's own diagnostics.
	warnings []string
}

// pod is what a verdict needs to know of a static pod's one container.
type pod struct {
	// current says that the pod was started from the manifest that the node has now. The kubelet and
	// Talos both poll, so a repaired pod's predecessor is reported for up to 35 seconds.
	current bool
	// runningSince is zero unless it runs.
	runningSince time.Time
	restarts     int
	// waiting is the kubelet's reason and message, such as ImagePullBackOff.
	waiting string
	crash   *crash
}

// crash is the container's last exit.
type crash struct {
	exitCode int
	reason   string
	// lasted is negative if unknown, as after a power cut.
	lasted time.Duration
	log    []string
}

func (n *nodeFacts) isControlPlane() bool { return n.Role == plan.ControlPlane }
func (n *nodeFacts) isWorker() bool       { return !n.isControlPlane() }
func (n *nodeFacts) isConcerned() bool    { return n.concerned }
func (n *nodeFacts) answers() bool        { return n.err == nil }
func (n *nodeFacts) etcdWorks() bool      { return n.etcd.Up() && !n.leaderless }

func (n *nodeFacts) String() string { return n.Name + " (" + n.Address.String() + ")" }

type nodeSet []*nodeFacts

func (s nodeSet) where(keep func(*nodeFacts) bool) nodeSet {
	return s.except(func(n *nodeFacts) bool { return !keep(n) })
}

func (s nodeSet) except(drop func(*nodeFacts) bool) nodeSet {
	return slices.DeleteFunc(slices.Clone(s), drop)
}

func (s nodeSet) any(holds func(*nodeFacts) bool) bool { return slices.ContainsFunc(s, holds) }

// String names the nodes for a sentence.
func (s nodeSet) String() string {
	names := make([]string, len(s))
	for i, n := range s {
		names[i] = n.String()
	}
	return listed(names)
}

// each gives a line of evidence for each of the first nodes.
func (s nodeSet) each(describe func(*nodeFacts) string) []string {
	var lines []string
	for _, n := range s[:min(len(s), maxListed)] {
		lines = append(lines, n.Name+": "+describe(n))
	}
	return lines
}
