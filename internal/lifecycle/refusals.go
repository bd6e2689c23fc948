package lifecycle

import (
	"fmt"
	"math"
	"strings"

	"github.com/blang/semver"

	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/liveconfig"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/planner"
)

// Preview compares one program with the last. These checks compare it with what the nodes run, which
// differs after a failed rollout or a change made by hand.

func (r *rollout) checkLiveState(s *survey) error {
	var refusals []error
	for _, rec := range r.records[:len(r.want.Nodes)] {
		if rec.report != nil && rec.report.Config.ControlPlane() != rec.controlPlane() {
			return fmt.Errorf("the machine at %s is to become the %s %s, but it runs in the other role; "+
				"remove it from the program with metal.resetOnRemoval set, deploy, and then add it again", rec.Address, rec.Role, rec)
		}
		refusals = append(refusals, rec.checkDisk(), rec.checkFrozen(), s.checkNamesake(s.nodes[rec.Address]))
	}
	return joinFew(append(refusals, r.checkKubernetesStep(s)))
}

// checkFrozen holds where Guard knows nothing: in a new stack, under --target, or after a change by hand.
func (m *machine) checkFrozen() error {
	if m.report == nil {
		return nil
	}
	if paths := liveconfig.FrozenChanges(m.report.Config, m.today); len(paths) > 0 {
		return fmt.Errorf("%s runs with another %s than the program, and changing that would break the cluster; "+
			"give the program the node's values, which `talosctl get machineconfig --nodes %s -o yaml` shows; "+
			"after a rotation, pass the new bundle as secrets", m, strings.Join(paths, ", "), m.Address)
	}
	if live, next := m.report.Config.Contract(), m.today.Contract(); live != next {
		return fmt.Errorf("%s has a config in the format of Talos %s, and the stack has taken it for %s; "+
			"run `pulumi up --refresh`, which reads the format from the nodes", m, live, next)
	}
	return nil
}

// checkNamesake keeps a name from a new machine while the old one cannot be erased. If that returned, the two would
// share a Node, and Talos would evict the live etcd member by its name.
func (s *survey) checkNamesake(n *sighting) error {
	old := s.nodes[n.planned.Namesake]
	if !n.blank || old == nil || !old.silent() || old.object == nil && old.member == nil {
		return nil
	}
	return fmt.Errorf("hostname: the %s at %s does not answer, so its config cannot be erased, and it would take the new machine's place "+
		"if it returned; start it, or give the machine at %s another hostname", old, old.Address, n.Address)
}

func (r *rollout) checkKubernetesStep(s *survey) error {
	wanted, known := liveconfig.Image(r.want.KubernetesVersion).Version()
	oldest, newest := uint64(math.MaxUint64), uint64(0)
	for _, planned := range s.state.Nodes {
		if !planned.ControlPlane || planned.Intent == planner.Stranger || planned.Health < planner.Serving {
			continue
		}
		if running, named := s.nodes[planned.Address].report.Config.Image(liveconfig.APIServer).Version(); named {
			oldest, newest = min(oldest, running.Minor), max(newest, running.Minor)
		}
	}
	switch {
	case !known || newest == 0:
		return nil
	case wanted.Minor < newest:
		return fmt.Errorf("kubernetesVersion: an API server already runs Kubernetes 1.%d, and Kubernetes does not support going back to %s; "+
			"use a 1.%d release", newest, wanted, newest)
	// Once the cluster is on the wanted minor version, a machine born from old user data just catches up.
	case wanted.Minor > newest && wanted.Minor > oldest+1:
		return fmt.Errorf("kubernetesVersion: an API server still runs Kubernetes 1.%d, so %s skips a minor version; go to 1.%d first",
			oldest, wanted, oldest+1)
	}
	return nil
}

// checkUpgrades refuses before the first node is upgraded what would stop a later one.
func (r *rollout) checkUpgrades(s *survey) error {
	var refusals []error
	for _, planned := range s.state.Nodes {
		if !planned.Upgrade {
			continue
		}
		n := s.nodes[planned.Address]
		running := n.report.Talos
		switch {
		case max(running.Minor, r.talosVersion.Minor)-min(running.Minor, r.talosVersion.Minor) > 1:
			refusals = append(refusals, fmt.Errorf("talosVersion: %s runs Talos %s, so %s skips a minor version; go one minor version at a time, "+
				"or replace the machine with one from a newer image", n, running, r.talosVersion))
		case r.keepsSchematics() && n.report.Schematic == "" && n.report.HasExtensions:
			refusals = append(refusals, fmt.Errorf("extensions: %s has extensions that did not come from an Image Factory, and an upgrade would "+
				"drop them; list the wanted ones in extensions", n))
		}
	}
	return joinFew(append(refusals, r.checkEtcdStep(s)...))
}

// checkEtcdStep refuses a Talos whose etcd cannot open the cluster's data. etcd converts its data once every member
// runs the newer version, so an unfinished upgrade can still be undone.
func (r *rollout) checkEtcdStep(s *survey) []error {
	oldest := uint64(math.MaxUint64)
	for _, planned := range s.state.Nodes {
		n := s.nodes[planned.Address]
		if planned.Membership != planner.Voter || n.report == nil {
			continue
		}
		if n.report.Config.PinsEtcd() || n.today != nil && n.today.PinsEtcd() {
			return nil
		}
		oldest = min(oldest, etcdMinor(n.report.Talos))
	}
	if wanted := etcdMinor(r.talosVersion); oldest != math.MaxUint64 && wanted < oldest {
		return []error{fmt.Errorf("talosVersion: Talos %s has etcd 3.%d, which cannot open the data of etcd 3.%d; set it back, "+
			"or pin cluster.etcd.image to the version that runs, in a patch of the control planes", r.talosVersion, wanted, oldest)}
	}
	return nil
}

// etcdMinor is that of the etcd 3.x which comes with a Talos.
func etcdMinor(talos semver.Version) uint64 {
	switch {
	case talos.Minor >= 14:
		return 7
	case talos.Minor >= 11:
		return 6
	default:
		return 5
	}
}
