package observe

import (
	"net/netip"
	"slices"

	"github.com/siderolabs/talos/pkg/machinery/constants"
	corev1 "k8s.io/api/core/v1"

	"github.com/hatalos/pulumi-hatalos/internal/kube"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/desired"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/nodeobject"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/planner"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/probe"
	"github.com/hatalos/pulumi-hatalos/internal/machineconfig"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
)

// Discover adds and returns a node for each of the members and Nodes that neither this program nor the last one names.
// A run that failed may have added them, so our label decides whose they are.
func (o *Observer) Discover(s *Survey) (added []*Node) {
	knownBefore := len(o.Nodes)
	add := func(name string, role plan.Role, address netip.Addr, intent planner.Intent) {
		o.Nodes = append(o.Nodes, &Node{Node: desired.Node{Name: name, Role: role, Address: address}, Intent: intent})
	}
	for _, member := range s.Members() {
		if o.nodeOf(member) == nil && len(member.Addresses) > 0 {
			add(member.Name, plan.ControlPlane, member.Addresses[0], planner.Stranger)
		}
	}
	wanted := o.wantedByName()
	for _, object := range s.View.Nodes {
		addresses, name := kube.Addresses(&object), object.Name
		known := o.nodeAt(addresses...)
		switch {
		case known != nil:
			if known.Intent == planner.Stranger && ours(object) && wanted[name] == nil {
				known.Intent, known.Name = planner.Departing, name
			}
		case wanted[name] != nil:
			// A machine with several links may register under another address.
		case ours(object) && len(addresses) > 0:
			role := plan.Worker
			if _, found := object.Labels[constants.LabelNodeRoleControlPlane]; found {
				role = plan.ControlPlane
			}
			add(name, role, addresses[0], planner.Departing)
		default:
			o.Warn("the Node %s was not made by this cluster's program, so it is left alone", name)
		}
	}
	return o.Nodes[knownBefore:]
}

// forgetAliases keeps a wanted machine from being removed under another of its addresses.
func (o *Observer) forgetAliases() {
	wanted := o.Nodes[:len(o.Want.Nodes)]
	for _, other := range o.Nodes[len(wanted):] {
		if other.Report != nil && slices.ContainsFunc(wanted, func(w *Node) bool { return w.Report != nil && w.Report.BootID == other.Report.BootID }) {
			other.Removed = true
		}
	}
}

// nodeOf finds a member's machine by the machine's own word, or else by address. Names get reused.
func (o *Observer) nodeOf(member probe.Member) *Node {
	for _, other := range o.Nodes {
		if other.Report != nil && other.Report.Etcd.ID == member.ID {
			return other
		}
	}
	return o.nodeAt(member.Addresses...)
}

func (o *Observer) matchMembers(s *Survey) {
	for _, member := range s.Members() {
		other := o.nodeOf(member)
		if other == nil {
			continue
		}
		s.Nodes[other.Address].Member = &member
		if other.Intent != planner.Stranger {
			continue
		}
		// A member under a wanted node's name may be that node, at another of its addresses.
		if other.Report != nil && other.Report.Config.HasLabel(machineconfig.PoolLabel) && !o.isWanted(other.Report) {
			other.Intent = planner.Departing
		} else if s.View.Err == nil {
			o.Warn("the etcd member %s (%s) was not made by this cluster's program, so it is left alone, but it counts for quorum; "+
				"to remove it, run `talosctl etcd remove-member %x`", other, other.Address, member.ID)
		}
	}
}

func (o *Observer) isWanted(report *probe.Report) bool { return o.wantedByName()[report.Name] != nil }

func (o *Observer) matchObjects(s *Survey) {
	wanted := o.wantedByName()
	for _, object := range s.View.Nodes {
		name := object.Name
		at, named := o.nodeAt(kube.Addresses(&object)...), wanted[name]
		switch {
		case at != nil && at.Intent == planner.Departing && !at.Removed:
			if n := s.Nodes[at.Address]; n.Object == nil {
				n.Object = &object
			} else {
				n.Leftovers = append(n.Leftovers, name)
			}
		case named != nil:
			n, id := s.Nodes[named.Address], object.Annotations[nodeobject.MachineAnnotation]
			if id != "" && n.MachineID != "" && id != n.MachineID {
				// Its provider id and its pods are those of a machine that is gone.
				n.Leftovers = append(n.Leftovers, name)
			} else {
				n.Object = &object
			}
		case at != nil && at.Intent == planner.Wanted && at.Report != nil && at.Report.Name != "" && ours(object):
			s.Nodes[at.Address].Leftovers = append(s.Nodes[at.Address].Leftovers, name)
		}
	}
}

func (o *Observer) wantedByName() map[string]*Node {
	wanted := map[string]*Node{}
	for _, other := range o.Nodes[:len(o.Want.Nodes)] {
		wanted[other.NodeName()] = other
	}
	return wanted
}

// namesakeOf returns the address of the other one of a wanted and a departing node with the same name, if any.
func (o *Observer) namesakeOf(n *Node) netip.Addr {
	candidates := o.Nodes[len(o.Want.Nodes):]
	if n.Intent == planner.Departing {
		candidates = o.Nodes[:len(o.Want.Nodes)]
	}
	for _, other := range candidates {
		if other != n && other.Intent != planner.Stranger && !other.Removed && other.NodeName() == n.NodeName() {
			return other.Address
		}
	}
	return netip.Addr{}
}

func ours(object corev1.Node) bool {
	_, labelled := object.Labels[machineconfig.PoolLabel]
	return labelled
}
