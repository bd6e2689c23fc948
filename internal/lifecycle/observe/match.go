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
		o.add(s.Nodes, &Node{Node: desired.Node{Name: name, Role: role, Address: address}, Intent: intent})
	}
	for _, member := range s.Members() {
		if o.nodeOf(s, member) == nil && len(member.Addresses) > 0 {
			add(member.Name, plan.ControlPlane, member.Addresses[0], planner.Stranger)
		}
	}
	wanted := o.wantedByName()
	for i := range s.View.Nodes {
		object := &s.View.Nodes[i]
		addresses, name := kube.Addresses(object), object.Name
		known := s.Nodes.at(addresses...)
		switch {
		case known != nil:
			if known.Intent == planner.Stranger && ours(object) && wanted[name] == nil {
				known.Intent, known.Name = planner.Departing, name
			}
		case wanted[name] != nil:
			// A machine with several links may register under another address.
		case ours(object) && len(addresses) > 0:
			add(name, roleOf(object), addresses[0], planner.Departing)
		default:
			o.Warn("the Node %s was not made by this cluster's program, so it is left alone", name)
		}
	}
	return o.Nodes[knownBefore:]
}

// forgetAliases keeps a wanted machine from being removed under another of its addresses.
func (o *Observer) forgetAliases() {
	others := map[string]*Node{}
	for _, other := range o.Nodes[len(o.Want.Nodes):] {
		if other.Report != nil {
			others[other.Report.BootID] = other
		}
	}
	for _, n := range o.Nodes[:len(o.Want.Nodes)] {
		if n.Report != nil && others[n.Report.BootID] != nil {
			others[n.Report.BootID].Removed = true
		}
	}
}

// nodeOf finds a member's machine by the machine's own word, or else by address. Names get reused.
func (o *Observer) nodeOf(s *Survey, member probe.Member) *Node {
	for _, other := range o.Nodes {
		if other.Report != nil && other.Report.Etcd.ID == member.ID {
			return other
		}
	}
	return s.Nodes.at(member.Addresses...)
}

func (o *Observer) matchMembers(s *Survey) {
	for _, member := range s.Members() {
		other := o.nodeOf(s, member)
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
	for i := range s.View.Nodes {
		object := &s.View.Nodes[i]
		name := object.Name
		at, named := s.Nodes.at(kube.Addresses(object)...), wanted[name]
		switch {
		case at != nil && at.Intent == planner.Departing && !at.Removed:
			if n := s.Nodes[at.Address]; n.Object == nil {
				n.Object = object
			} else {
				n.Leftovers = append(n.Leftovers, name)
			}
		case named != nil:
			n, id := s.Nodes[named.Address], object.Annotations[nodeobject.MachineAnnotation]
			if id != "" && n.MachineID != "" && id != n.MachineID {
				// Its provider id and its pods are those of a machine that is gone.
				n.Leftovers = append(n.Leftovers, name)
			} else {
				n.Object = object
			}
		case at != nil && at.Intent == planner.Wanted && at.Report != nil && at.Report.Name != "" && ours(object):
			s.Nodes[at.Address].Leftovers = append(s.Nodes[at.Address].Leftovers, name)
		}
	}
}

func (o *Observer) wantedByName() map[string]*Node {
	wanted := make(map[string]*Node, len(o.Want.Nodes))
	for _, other := range o.Nodes[:len(o.Want.Nodes)] {
		wanted[other.NodeName()] = other
	}
	return wanted
}

// namesakes links each departing node and the wanted one with the same name, in both directions.
func (o *Observer) namesakes() map[*Node]netip.Addr {
	links, wanted := map[*Node]netip.Addr{}, o.wantedByName()
	for _, other := range slices.Backward(o.Nodes[len(o.Want.Nodes):]) {
		if n := wanted[other.NodeName()]; n != nil && other.Intent == planner.Departing && !other.Removed {
			links[n], links[other] = other.Address, n.Address
		}
	}
	return links
}

func ours(object *corev1.Node) bool {
	_, labelled := object.Labels[machineconfig.PoolLabel]
	return labelled
}

func roleOf(object *corev1.Node) plan.Role {
	if _, found := object.Labels[constants.LabelNodeRoleControlPlane]; found {
		return plan.ControlPlane
	}
	return plan.Worker
}
