package observe

import (
	"fmt"
	"net/netip"
	"slices"
	"sync"
	"time"

	"github.com/blang/semver"

	"github.com/hatalos/pulumi-hatalos/internal/kube"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/desired"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/diagnose"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/planner"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
)

// Past is what a stack knows of its nodes.
type Past struct {
	// Last is the last rollout that finished. It is nil before the first.
	Last *desired.Cluster
	Findings
}

// Findings are what the nodes have shown, and no program says.
type Findings struct {
	// Drift is what the last refresh found.
	Drift []Drift `json:"drift,omitempty" schema:"secret"`
	// Unerased are the machines that were removed with their configs on them.
	Unerased []Unerased `json:"unerased,omitempty" schema:"secret"`
}

// Unerased is a machine that will come back under its name if it boots.
type Unerased struct {
	Name    string     `json:"name"`
	Address netip.Addr `json:"address"`
}

// Observer follows a cluster through one run. All that it remembers can be lost without harm.
type Observer struct {
	*Fleet
	Kube *kube.Client
	Want desired.Cluster
	Past Past
	// TalosVersion is that of Want.
	TalosVersion semver.Version
	// Nodes has the wanted nodes first, then all others that have been seen.
	Nodes []*Node
	// Refreshing says that this is a refresh, which reports even what an unfinished rollout left.
	Refreshing bool

	// since holds when each condition that lasts was first seen.
	since sync.Map
}

// New dials nothing yet. The caller must close the observer.
func New(want desired.Cluster, past Past, reporter diagnose.Reporter) (*Observer, error) {
	version, err := semver.ParseTolerant(want.TalosVersion)
	if err != nil {
		return nil, fmt.Errorf("talosVersion: %w", err)
	}
	o := &Observer{Want: want, Past: past, TalosVersion: version}
	var ownURLs []string
	var called []desired.Node
	known := Index{}
	for _, node := range want.Nodes {
		o.add(known, &Node{Node: node})
		if !node.Skipped {
			called = append(called, node)
		}
		if want.Access.Metal && node.ControlPlane() {
			// These keep a broken VIP from blocking its own repair.
			ownURLs = append(ownURLs, "https://"+netip.AddrPortFrom(node.Address, plan.KubernetesPort).String())
		}
	}
	last := o.last()
	for _, node := range last.Nodes {
		n := known[node.Address]
		if n == nil {
			node.Config = ""
			n = &Node{Node: node, Intent: planner.Departing}
			n.Skipped = false
			o.add(known, n)
		}
		if n.MachineID == node.MachineID {
			n.Last = &node
			if past.Last != nil && n.MaintenanceAddress == node.MaintenanceAddress && !want.Triggered(last) && !want.Recovers(last) {
				// The machine has joined, so DHCP may have given that address to another.
				n.MaintenanceAddress = netip.Addr{}
			}
			n.dropsSchematic = want.Access.Metal && want.KeepsSchematic(n.Node) && !last.KeepsSchematic(node)
		}
	}
	if o.Fleet, err = NewFleet(want.Access, called, want.NodeTimeout, reporter); err != nil {
		return nil, err
	}

	o.Kube, err = want.Access.Kubernetes(ownURLs...)
	return o, err
}

func (o *Observer) add(known Index, n *Node) {
	o.Nodes, known[n.Address] = append(o.Nodes, n), n
}

// LastStage is how far a healthy node gets along the chain.
func (o *Observer) LastStage() diagnose.Stage {
	if o.Want.CloudControllerPending {
		return diagnose.Kubelet
	}
	return diagnose.Initialized
}

type observation struct {
	value any
	since time.Time
}

// lasted returns for how long a property of a node has been seen with this value.
func (o *Observer) lasted(address netip.Addr, property string, value any) time.Duration {
	key := address.String() + " " + property
	stored, _ := o.since.Load(key)
	if last, known := stored.(observation); known && last.value == value {
		return time.Since(last.since)
	}
	o.since.Store(key, observation{value, time.Now()})
	return 0
}

// Unerased returns the machines, of this run and earlier ones, whose names must not be given to others.
func (o *Observer) Unerased() []Unerased {
	all := slices.DeleteFunc(slices.Clone(o.Past.Unerased), func(u Unerased) bool {
		return slices.ContainsFunc(o.Nodes, func(n *Node) bool { return n.Address == u.Address })
	})
	wanted := o.wantedByName()
	for _, n := range o.Nodes {
		if n.KeptConfig && wanted[n.Name] == nil {
			all = append(all, Unerased{Name: n.Name, Address: n.Address})
		}
	}
	return all
}
