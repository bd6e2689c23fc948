package observe

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/blang/semver"

	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/brief"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/liveconfig"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/planner"
	"github.com/hatalos/pulumi-hatalos/internal/talosversion"
)

// Preview compares one program with the last. These checks compare it with what the nodes run, which
// differs after a failed rollout or a change made by hand.

func (o *Observer) checkLiveState(s *Survey) error {
	if err := o.checkAdoption(); err != nil {
		return err
	}
	var refusals []error
	for _, n := range o.Nodes[:len(o.Want.Nodes)] {
		if n.Report != nil && n.Report.Config.ControlPlane() != n.ControlPlane() {
			return fmt.Errorf("the machine at %s is to become the %s %s, but it runs in the other role; "+
				"remove it from the program with metal.resetOnRemoval set, deploy, and then add it again", n.Address, n.Role, n)
		}
		if n.Report != nil && n.Report == n.accepted {
			continue
		}
		if err := errors.Join(n.CheckDisk(), o.checkFrozen(n), s.checkNamesake(n)); err != nil {
			refusals = append(refusals, err)
		} else {
			n.accepted = n.Report
		}
	}
	return brief.Join(append(refusals, o.checkKubernetesStep(s)))
}

// checkFrozen holds where Guard knows nothing: in a new stack, under --target, or after a change by hand.
func (o *Observer) checkFrozen(n *Node) error {
	if n.Report == nil {
		return nil
	}
	paths := liveconfig.FrozenChanges(n.Report.Config, n.Desired)
	for _, api := range RotatedAPIs(o.Access) {
		if api.Knows(n.Report.Config.Trust(api.API).Issuer) {
			paths = slices.DeleteFunc(paths, func(path string) bool { return path == api.IssuerPath() })
		}
	}
	if len(paths) > 0 {
		return fmt.Errorf("%s runs with another %s than the program, and changing that would break the cluster; "+
			"give the program the node's values, which `talosctl get machineconfig --nodes %s -o yaml` shows; "+
			"after a rotation, pass the new bundle as secrets", n, strings.Join(paths, ", "), n.Address)
	}
	if live, next := n.Report.Config.Contract(), n.Desired.Contract(); live != next {
		return fmt.Errorf("%s has a config in the format of Talos %s, and the stack has taken it for %s; "+
			"run `pulumi up --refresh`, which reads the format from the nodes", n, live, next)
	}
	return liveconfig.CannotMount(n.String(), liveconfig.Reformatted(n.Report.Config, n.Desired))
}

// checkNamesake keeps a name from a new machine while the old one cannot be erased. If that returned, the two would
// share a Node, and Talos would evict the live etcd member by its name.
func (s *Survey) checkNamesake(n *Node) error {
	old := s.Nodes[n.Planned.Namesake]
	if !n.Blank || old == nil || !old.Silent() || old.Object == nil && old.Member == nil {
		return nil
	}
	return fmt.Errorf("hostname: the %s at %s does not answer, so its config cannot be erased, and it would take the new machine's place "+
		"if it returned; start it, or give the machine at %s another hostname", old, old.Address, n.Address)
}

func (o *Observer) checkKubernetesStep(s *Survey) error {
	wanted, known := liveconfig.Image(o.Want.KubernetesVersion).Version()
	oldest, newest := uint64(math.MaxUint64), uint64(0)
	for _, planned := range s.State.Nodes {
		if !planned.ControlPlane || planned.Intent == planner.Stranger || planned.Health < planner.Serving {
			continue
		}
		if running, named := s.Nodes[planned.Address].Report.Config.Image(liveconfig.APIServer).Version(); named {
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

// CheckUpgrades refuses before the first node is upgraded what would stop a later one.
func (o *Observer) CheckUpgrades(s *Survey) error {
	var refusals []error
	for _, planned := range s.State.Nodes {
		if !planned.Upgrade {
			continue
		}
		n := s.Nodes[planned.Address]
		running := n.Report.Talos
		switch {
		case max(running.Minor, o.TalosVersion.Minor)-min(running.Minor, o.TalosVersion.Minor) > 1:
			refusals = append(refusals, fmt.Errorf("talosVersion: %s runs Talos %s, so %s skips a minor version; go one minor version at a time, "+
				"or replace the machine with one from a newer image", n, running, o.TalosVersion))
		case o.keepsSchematic(n) && n.Report.Schematic == "" && n.Report.HasExtensions:
			refusals = append(refusals, fmt.Errorf("extensions: %s has extensions that did not come from an Image Factory, and an upgrade would "+
				"drop them; list the wanted ones in extensions", n))
		}
	}
	return brief.Join(append(refusals, o.checkEtcdStep(s)...))
}

// checkEtcdStep refuses a Talos whose etcd cannot open the cluster's data. etcd converts its data once every member
// runs the newer version, so an unfinished upgrade can still be undone.
func (o *Observer) checkEtcdStep(s *Survey) []error {
	oldest := uint64(math.MaxUint64)
	for _, planned := range s.State.Nodes {
		n := s.Nodes[planned.Address]
		if planned.Membership != planner.Voter || n.Report == nil {
			continue
		}
		if n.Report.Config.PinsEtcd() || n.Desired != nil && n.Desired.PinsEtcd() {
			return nil
		}
		oldest = min(oldest, etcdMinor(n.Report.Talos))
	}
	if wanted := etcdMinor(o.TalosVersion); oldest != math.MaxUint64 && wanted < oldest {
		return []error{fmt.Errorf("talosVersion: Talos %s has etcd 3.%d, which cannot open the data of etcd 3.%d; set it back, "+
			"or pin cluster.etcd.image to the version that runs, in a patch of the control planes", o.TalosVersion, wanted, oldest)}
	}
	return nil
}

func etcdMinor(talos semver.Version) uint64 {
	release, _ := talosversion.Of(talos)
	return release.Etcd
}
