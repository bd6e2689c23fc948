package diagnose

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/siderolabs/talos/pkg/machinery/resources/k8s"
)

const (
	// badSettingPatience gives a config that was just applied the time to reach the pod's manifest.
	badSettingPatience = 5 * time.Second
	// crashLoopPatience covers one more restart and one more refresh of the pod's status.
	crashLoopPatience = 25 * time.Second
	// loopRestarts quick exits make a loop. Exits that a healthy start can have need stubbornRestarts.
	loopRestarts     = 2
	stubbornRestarts = 6
	quickExit        = 10 * time.Second
	// provenAfter is how long a pod that has crashed must run to count as working.
	provenAfter = 30 * time.Second
)

func (f facts) etcd(controlPlanes nodeSet) []*Finding {
	broken := suspects(controlPlanes, (*nodeFacts).etcdWorks).where(func(n *nodeFacts) bool {
		return n.answers() && !n.clockUnsynced && (!n.etcdWorks() || len(n.etcdAlarms) > 0)
	})
	if len(broken) == 0 {
		return nil
	}
	finding := &Finding{Stage: Etcd, Evidence: controlPlanes.each(describeEtcd)}
	running := controlPlanes.where(func(n *nodeFacts) bool { return n.etcd.Running() })
	failing := broken.where(func(n *nodeFacts) bool {
		return n.etcd.State == "Failed" || strings.Contains(n.etcd.Event, "going to restart")
	})
	switch {
	case len(failing) > 0:
		finding.Summary = fmt.Sprintf("etcd fails to start on %s", failing)
		finding.Evidence = append(finding.Evidence, excerpt(failing[0].etcdLog)...)
		finding.Fix = "correct what the message names, usually cluster.etcd in a config patch or access to the image's registry."
	case broken.any(func(n *nodeFacts) bool { return strings.Contains(strings.Join(n.etcdAlarms, " "), "alarm:") }):
		finding.Summary = "etcd has raised an alarm and takes no writes"
		finding.Fix = "for NOSPACE, run `talosctl etcd defrag` on one member at a time, then `talosctl etcd alarm disarm`."
	case len(running) == 0:
		finding.Summary = "etcd runs on no control plane"
		finding.Fix = "a node that stays in Preparing is pulling etcd's image or has no member to join; one that waits for its " +
			"etcd spec has no address in network.nodeCidrs. If every control plane's disk was lost, restore a snapshot."
	case !controlPlanes.any((*nodeFacts).etcdWorks):
		finding.Summary = fmt.Sprintf("etcd has no quorum: it runs on %d of %d control planes, and none is healthy",
			len(running), len(controlPlanes))
		finding.Fix = "bring back the control planes that are down, with their disks, and check that they reach each other on " +
			"TCP ports 2379 and 2380. Replace none meanwhile. If a majority is lost for good, restore a snapshot."
	case broken.any(func(n *nodeFacts) bool { return !n.etcd.Running() }):
		return f.notJoined(finding, broken.except(func(n *nodeFacts) bool { return n.etcd.Running() }), controlPlanes)
	default:
		finding.Summary = fmt.Sprintf("etcd is unhealthy on %s", broken)
		finding.Evidence = append(finding.Evidence, excerpt(broken[0].etcdLog)...)
		finding.Fix = "check that the control planes reach each other on TCP ports 2379 and 2380, and that the disk is neither full nor slow."
	}
	return []*Finding{finding}
}

// notJoined puts a crashing API server first, since without discovery a node finds etcd through it.
func (f facts) notJoined(finding *Finding, outside, controlPlanes nodeSet) []*Finding {
	finding.Summary = fmt.Sprintf("etcd is up, but not joined by %s", outside)
	finding.Fix = "a control plane finds the others through the endpoint or the discovery service. Check that it can reach " +
		f.endpointsOf(outside) + ", and the members on TCP ports 2379 and 2380. etcd also admits nobody while a member is down." + f.regionsHint()
	if controlPlanes.any(f.serves) {
		return []*Finding{finding}
	}
	causes := f.crashing(controlPlanes, k8s.APIServerID)
	for _, cause := range causes {
		cause.Stage, cause.Patience = Etcd, 0
	}
	return append(causes, finding)
}

func describeEtcd(n *nodeFacts) string {
	switch {
	case !n.answers():
		return "no answer on the Talos API"
	case n.leaderless:
		return "etcd is running and has no leader"
	}
	return strings.Join(slices.Concat([]string{"etcd is " + n.etcd.String()}, n.etcdAlarms, n.warnings), "; ")
}

// failing reports whether the pod is down, or has only just come back from yet another crash.
func (p pod) failing(now time.Time) bool {
	return p.runningSince.IsZero() || p.restarts >= loopRestarts && p.crash != nil && now.Sub(p.runningSince) < provenAfter &&
		p.crash.lasted >= 0 && p.crash.lasted < 4*provenAfter
}

func (p pod) crashing(now time.Time) bool { return p.crash != nil && p.failing(now) }

// patience is zero while the crashes may be those of an earlier config, or of a healthy start.
func (p pod) patience(component string) time.Duration {
	if !p.current || p.crash == nil || !p.runningSince.IsZero() {
		return 0
	}
	line := tellingLine(p.crash.log)
	quick := p.crash.lasted >= 0 && p.crash.lasted < quickExit
	switch {
	case badSetting.MatchString(line):
		return badSettingPatience
	case component != k8s.APIServerID:
		// The others exit whenever they lose the API server.
		return 0
	case quick && p.restarts >= loopRestarts && !passingTrouble.MatchString(line):
		return crashLoopPatience
	case p.restarts >= stubbornRestarts && strings.HasPrefix(p.waiting, "CrashLoopBackOff"):
		return crashLoopPatience
	}
	return 0
}

// serves reports whether the node's kube-apiserver runs. Where pods cannot be read, it is given the benefit of the doubt.
func (f facts) serves(n *nodeFacts) bool {
	if p, exists := n.pods[k8s.APIServerID]; exists {
		return !p.failing(f.at)
	}
	return n.kubeletUnsigned
}

func (f facts) staticPods(controlPlanes nodeSet) []*Finding {
	// Without etcd, Talos renders no pods, and those that exist can only fail.
	nodes := suspects(controlPlanes, f.serves).where((*nodeFacts).etcdWorks)
	findings := f.crashing(nodes, k8s.APIServerID)
	if symptom := SymptomOf(f.endpointErr); len(findings) == 0 && (symptom == Refused || symptom == Closed) {
		// A VIP stays with a holder whose API server has died, so any control plane may be the cause.
		findings = f.crashing(controlPlanes.where((*nodeFacts).etcdWorks), k8s.APIServerID)
	}
	for _, component := range components[1:] {
		findings = append(findings, f.crashing(nodes.where(f.serves), component)...)
	}

	absent := nodes.where(func(n *nodeFacts) bool {
		p := n.pods[k8s.APIServerID]
		return n.pods != nil && p.crash == nil && !f.serves(n)
	})
	if len(absent) > 0 {
		finding := &Finding{
			Stage:   APIServer,
			Summary: fmt.Sprintf("kube-apiserver has not started on %s", absent),
			Evidence: absent.each(func(n *nodeFacts) string {
				return cmp.Or(n.pods[k8s.APIServerID].waiting, "no pod yet; the kubelet is "+n.kubelet.String())
			}),
			Fix: "check that the nodes can pull the images of kubernetesVersion from registry.k8s.io and ghcr.io, or from " +
				"your mirrors, and that this version exists.",
		}
		if !absent[0].kubelet.Up() {
			finding.Evidence = append(finding.Evidence, excerpt(absent[0].kubeletLog)...)
			finding.Fix = kubeletFix
		}
		findings = append(findings, finding)
	}
	return findings
}

// crashing explains the nodes on which a component exits. A node that the goal is not about, and
// that lacks the wanted config, never makes this permanent: it may be next in line for the repair.
func (f facts) crashing(nodes nodeSet, component string) []*Finding {
	crashed := nodes.where(func(n *nodeFacts) bool { return n.pods[component].crashing(f.at) })
	if len(crashed) == 0 {
		return nil
	}
	finding := &Finding{
		Stage: APIServer,
		Fix: fmt.Sprintf("correct or remove the setting that the log names, usually in a config patch for %s, and run `pulumi up` "+
			"again. The load balancer or VIP is not at fault.", configSection[component]),
	}
	hopeless := crashed.where(func(n *nodeFacts) bool {
		return n.pods[component].patience(component) > 0 && (n.concerned || n.holdsWantedConfig)
	})
	if len(hopeless) > 0 {
		// One node's name keeps the summary, and so the count of its patience, steady while others join in.
		crashed = hopeless[:1]
		finding.Patience = crashed[0].pods[component].patience(component)
	}
	finding.Summary = fmt.Sprintf("%s is crash-looping on %s", component, crashed)

	p := crashed[0].pods[component].crash
	finding.Evidence = append([]string{fmt.Sprintf("%s: exit code %d (%s), %d restarts; its last log lines:",
		crashed[0].Name, p.exitCode, p.reason, crashed[0].pods[component].restarts)}, excerpt(p.log)...)
	if strings.HasPrefix(p.reason, "OOMKilled") {
		finding.Fix = "give the control planes more memory, or raise the limit in " + configSection[component] + ".resources."
	}
	return []*Finding{finding}
}

var configSection = map[string]string{
	k8s.APIServerID:         "cluster.apiServer",
	k8s.ControllerManagerID: "cluster.controllerManager",
	k8s.SchedulerID:         "cluster.scheduler",
}
