package diagnose

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hatalos/pulumi-hatalos/internal/talosclient"
)

const (
	foreignPatience = 10 * time.Second
	// foreignEndpointPatience allows for an address that is still moving from its last holder.
	foreignEndpointPatience = time.Minute
)

// verdict returns what is broken, the likeliest root cause first. Control planes come before
// workers, whose Talos API opens only once they have reached a control plane.
func verdict(f facts) []*Finding {
	controlPlanes, workers := f.nodes.where((*nodeFacts).isControlPlane), f.nodes.where((*nodeFacts).isWorker)
	if len(f.nodes) > 0 && !f.nodes.any((*nodeFacts).answers) && !f.access.Metal {
		return []*Finding{f.shutOut()}
	}
	findings := slices.Concat(
		f.unreachable(suspects(controlPlanes, (*nodeFacts).answers)),
		unsynced(suspects(controlPlanes, (*nodeFacts).etcdWorks)),
		f.etcd(controlPlanes),
		f.staticPods(controlPlanes),
		f.endpoint(controlPlanes),
		f.unreachable(workers),
		unsynced(workers),
		f.kubelets(),
		f.stuckExtensions(),
		f.uninitialized(),
	)
	return slices.DeleteFunc(findings, func(finding *Finding) bool { return finding.Stage > f.upTo })
}

// suspects returns the control planes to blame for a stage. One that the goal is not about matters
// only when none works.
func suspects(controlPlanes nodeSet, works func(*nodeFacts) bool) nodeSet {
	if controlPlanes.any(works) {
		return controlPlanes.where((*nodeFacts).isConcerned)
	}
	return controlPlanes
}

// shutOut explains a cluster, reached through its control planes, of which no node answers.
func (f facts) shutOut() *Finding {
	var err error
	for _, n := range f.nodes {
		if _, dialled := errors.AsType[*talosclient.DialError](n.err); dialled {
			err = n.err
		}
	}
	if err == nil {
		// Something answered at the door, so the fault lies behind it.
		return f.unreachable(f.nodes)[0]
	}
	hosts := listed(f.access.TalosHosts)
	finding := &Finding{
		Stage:    TalosAPI,
		Summary:  fmt.Sprintf("no node answers: the Talos API at %s, which should lead to %s, is unreachable", hosts, f.nodes),
		Evidence: strings.Split(err.Error(), "\n"),
		Fix: "check that the control planes are running, and read their consoles: a machine whose user data is " +
			"invalid opens no API. Behind a load balancer, check that it has healthy members on port 50000.",
	}
	switch symptom := SymptomOf(err); {
	case errors.Is(err, talosclient.ErrForeign):
		finding.Summary = fmt.Sprintf("%s answers on port 50000 with another cluster's certificate", hosts)
		finding.Fix = "check that the address leads to this cluster's control planes, on port 50000 and not 6443, " +
			"and that `secrets` is the bundle that they were built with."
		finding.Patience = foreignEndpointPatience
	case errors.Is(err, talosclient.ErrMaintenance):
		finding.Summary = fmt.Sprintf("the machine at %s is in maintenance mode: it booted without its config", hosts)
		finding.Fix = "check that the image is built for this platform, and that the machine can reach the metadata service."
	case isClockSkew(err):
		finding.Summary, finding.Fix = fmt.Sprintf("the clocks of this machine and of %s disagree", hosts), skewFix
	case symptom == Unresolved:
		finding.Fix = "create the DNS record, or wait until a new one has spread, and run `pulumi up` again."
	case f.access.Filtered && (symptom == Silent || symptom == NoRoute):
		finding.Fix = AllowListHint("access.talosCidrs") + " If it does, " + finding.Fix
	case f.access.Filtered:
		finding.Fix += " Then " + AllowListHint("access.talosCidrs")
	case symptom == Silent || symptom == NoRoute:
		finding.Fix = "check that this machine has a route to that address: a private endpoint needs a VPN or a " +
			"runner in the node network. If it has, " + finding.Fix
	}
	return finding
}

// timePorts includes that of NTS, which the default server uses from Talos 1.14.
const timePorts = "UDP port 123, and from Talos 1.14 also TCP port 4460"

const skewFix = "correct whichever clock is wrong. A node takes its time from machine.time.servers, over " + timePorts + "."

func isClockSkew(err error) bool {
	return containsAny(err.Error(), "certificate has expired or is not yet valid", "tls: expired certificate")
}

// unreachable explains the nodes whose Talos API does not answer, grouped by cause.
func (f facts) unreachable(nodes nodeSet) []*Finding {
	causes := []struct {
		matches      func(*nodeFacts) bool
		summary, fix string
		patience     time.Duration
	}{{
		matches: func(n *nodeFacts) bool {
			return errors.Is(n.err, talosclient.ErrForeign) || containsAny(n.err.Error(), "signed by unknown authority")
		},
		summary: "another cluster's certificate answers at %s",
		fix: "check the address. If the machine is meant for this cluster, wipe it with the other cluster's talosconfig " +
			"(`talosctl reset`), or set `secrets` to that cluster's bundle. Nothing was sent to it.",
		patience: foreignPatience,
	}, {
		matches: func(n *nodeFacts) bool { return errors.Is(n.err, talosclient.ErrMaintenance) },
		summary: "no config is in force on %s: maintenance mode answers",
		fix: "if a config was just applied, the machine has booted its installation medium again: put the disk first in " +
			"its boot order, and check `installDisk`. Then run `pulumi up` again.",
	}, {
		matches: func(n *nodeFacts) bool { return isClockSkew(n.err) },
		summary: "time is not in sync on %s: certificates are not valid by one side's clock",
		fix:     skewFix,
	}, {
		matches: (*nodeFacts).awaitsCertificate,
		summary: "the Talos API has not opened on %s, although the machine is up",
		fix: "a worker opens it once a control plane has signed its certificate, so it probably cannot reach the endpoint. " +
			"Check that it can resolve and reach " + f.endpointsOf(f.nodes.where((*nodeFacts).awaitsCertificate)) + ", and the control planes on port 50001. " +
			"Its console shows what it is waiting for." + f.regionsHint(),
	}, {
		matches: func(*nodeFacts) bool { return true },
		summary: "no answer on the Talos API from %s",
		fix: "check that the machine is powered on, runs Talos and has this address, and that nothing blocks TCP port 50000 " +
			"on the way; its console shows how far it has booted. A Talos ISO halts if Talos is installed, so the disk must come " +
			"first in the boot order. If the machine is gone for good, remove or replace it in the program.",
	}}

	var findings []*Finding
	nodes = nodes.except((*nodeFacts).answers)
	for _, cause := range causes {
		matched := nodes.where(cause.matches)
		if nodes = nodes.except(cause.matches); len(matched) == 0 {
			continue
		}
		finding := &Finding{
			Stage: TalosAPI, Summary: fmt.Sprintf(cause.summary, matched), Fix: cause.fix,
			Evidence: matched.each(func(n *nodeFacts) string { return oneLine(n.err) }),
		}
		if matched.any((*nodeFacts).isConcerned) {
			finding.Patience = cause.patience
		}
		findings = append(findings, finding)
	}
	return findings
}

func unsynced(nodes nodeSet) []*Finding {
	if nodes = nodes.where(func(n *nodeFacts) bool { return n.clockUnsynced }); len(nodes) == 0 {
		return nil
	}
	return []*Finding{{
		Stage:   Clock,
		Summary: fmt.Sprintf("time is not in sync on %s, so etcd and the kubelet do not start", nodes),
		Evidence: nodes.each(func(n *nodeFacts) string {
			if len(n.timeServers) == 0 {
				return "no time server has answered"
			}
			return "no answer from " + listed(n.timeServers)
		}),
		Fix: "let the nodes resolve their time servers and reach them on " + timePorts + ". Or name reachable ones in a " +
			"config patch (machine.time.servers). On OpenStack the usual cause is a subnet without DNS: set openstack.dnsNameservers.",
	}}
}

func (n *nodeFacts) awaitsCertificate() bool { return n.isWorker() && SymptomOf(n.err) == Refused }
