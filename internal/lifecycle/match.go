package lifecycle

import (
	"net/netip"
	"slices"
	"strings"

	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/cluster"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/planner"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/probe"
	"github.com/hatalos/pulumi-hatalos/internal/machineconfig"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
)

const (
	controlPlaneLabel = "node-role.kubernetes.io/control-plane"
	// providedAddresses is all that a Node says of its addresses until a cloud controller has adopted it.
	providedAddresses = "alpha.kubernetes.io/provided-node-ip"
)

// discover adds records for the members and Nodes that neither this program nor the last one names.
// A run that failed may have added them, so our label decides whose they are.
func (r *rollout) discover(s *survey) {
	add := func(name string, role plan.Role, address netip.Addr, intent planner.Intent) {
		r.records = append(r.records, &record{machine: machine{Node: cluster.Node{Name: name, Role: role, Address: address}}, intent: intent})
	}
	for _, member := range s.members() {
		if r.recordOf(member) == nil && len(member.Addresses) > 0 {
			add(member.Name, plan.ControlPlane, member.Addresses[0], planner.Stranger)
		}
	}
	wanted := r.wantedByName()
	for _, object := range s.view.nodes {
		addresses, name := addressesOf(object), object.Metadata.Name
		known := r.recordAt(addresses...)
		switch {
		case known != nil:
			if known.intent == planner.Stranger && ours(object) && wanted[name] == nil {
				known.intent, known.Name = planner.Departing, name
			}
		case wanted[name] != nil:
			// A machine with several links may register under another address.
		case ours(object) && len(addresses) > 0:
			role := plan.Worker
			if _, found := object.Metadata.Labels[controlPlaneLabel]; found {
				role = plan.ControlPlane
			}
			add(name, role, addresses[0], planner.Departing)
		default:
			r.warn("the Node %s was not made by this cluster's program, so it is left alone", name)
		}
	}
}

// forgetAliases keeps a wanted machine from being removed under another of its addresses.
func (r *rollout) forgetAliases() {
	wanted := r.records[:len(r.want.Nodes)]
	for _, rec := range r.records[len(wanted):] {
		if rec.report != nil && slices.ContainsFunc(wanted, func(w *record) bool { return w.report != nil && w.report.BootID == rec.report.BootID }) {
			rec.removed = true
		}
	}
}

// recordOf finds a member's machine by the machine's own word, or else by address. Names get reused.
func (r *rollout) recordOf(member probe.Member) *record {
	for _, rec := range r.records {
		if rec.report != nil && rec.report.Etcd.ID == member.ID {
			return rec
		}
	}
	return r.recordAt(member.Addresses...)
}

func (r *rollout) matchMembers(s *survey) {
	for _, member := range s.members() {
		rec := r.recordOf(member)
		if rec == nil {
			continue
		}
		s.nodes[rec.Address].member = &member
		if rec.intent != planner.Stranger {
			continue
		}
		// A member under a wanted node's name may be that node, at another of its addresses.
		if rec.report != nil && rec.report.Config.HasLabel(machineconfig.PoolLabel) && !r.isWanted(rec.report) {
			rec.intent = planner.Departing
		} else if s.view.err == nil {
			r.warn("the etcd member %s (%s) was not made by this cluster's program, so it is left alone, but it counts for quorum; "+
				"to remove it, run `talosctl etcd remove-member %x`", rec, rec.Address, member.ID)
		}
	}
}

func (r *rollout) isWanted(report *probe.Report) bool { return r.wantedByName()[report.Name] != nil }

func (r *rollout) matchObjects(s *survey) {
	wanted := r.wantedByName()
	for _, object := range s.view.nodes {
		name := object.Metadata.Name
		at, named := r.recordAt(addressesOf(object)...), wanted[name]
		switch {
		case at != nil && at.intent == planner.Departing && !at.removed:
			if n := s.nodes[at.Address]; n.object == nil {
				n.object = &object
			} else {
				n.leftovers = append(n.leftovers, name)
			}
		case named != nil:
			n, id := s.nodes[named.Address], object.Metadata.Annotations[machineAnnotation]
			if id != "" && n.MachineID != "" && id != n.MachineID {
				// Its provider id and its pods are those of a machine that is gone.
				n.leftovers = append(n.leftovers, name)
			} else {
				n.object = &object
			}
		case at != nil && at.intent == planner.Wanted && at.report != nil && at.report.Name != "" && ours(object):
			s.nodes[at.Address].leftovers = append(s.nodes[at.Address].leftovers, name)
		}
	}
}

func (r *rollout) wantedByName() map[string]*record {
	wanted := map[string]*record{}
	for _, rec := range r.records[:len(r.want.Nodes)] {
		wanted[rec.nodeName()] = rec
	}
	return wanted
}

// namesakeOf returns the address of the other one of a wanted and a departing node with the same name, if any.
func (r *rollout) namesakeOf(n *sighting) netip.Addr {
	candidates := r.records[len(r.want.Nodes):]
	if n.intent == planner.Departing {
		candidates = r.records[:len(r.want.Nodes)]
	}
	for _, other := range candidates {
		if other != n.record && other.intent != planner.Stranger && !other.removed && other.nodeName() == n.nodeName() {
			return other.Address
		}
	}
	return netip.Addr{}
}

// nodeName is the name under which the machine registers now, or will.
func (m *machine) nodeName() string {
	if m.report != nil && m.report.Name != "" {
		return m.report.Name
	}
	return m.Name
}

func ours(object cluster.KubeNode) bool {
	_, labelled := object.Metadata.Labels[machineconfig.PoolLabel]
	return labelled
}

func addressesOf(object cluster.KubeNode) []netip.Addr {
	texts := strings.Split(object.Metadata.Annotations[providedAddresses], ",")
	for _, listed := range object.Status.Addresses {
		if listed.Type == "InternalIP" {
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
