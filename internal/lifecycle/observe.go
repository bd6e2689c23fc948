package lifecycle

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/cluster"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/planner"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/probe"
)

// A refresh has one glance at the nodes and one at Kubernetes, however many are dead. Each silent node holds its
// place for the whole glance, so there are many places.
const (
	nodesGlance      = 11 * time.Second
	kubernetesGlance = 7 * time.Second
	parallelGlances  = 512
)

// Observe compares the nodes with the last rollout, and changes nothing. What does not answer is a finding.
func Observe(ctx context.Context, past Past, reporter cluster.Reporter) (Findings, error) {
	r, err := newRollout(*past.Last, past, reporter)
	if err != nil {
		return Findings{}, err
	}
	defer r.close()
	r.observing = true

	var found Findings
	var erasure sync.WaitGroup
	erasure.Go(func() { found.Unerased = r.stillUnerased(ctx, past.Unerased) })
	r.glance(ctx, r.machines())
	erasure.Wait()

	s := newSurvey()
	if err := s.findVoter(r.records); err != nil {
		r.warn("%v", err)
	}
	limited, cancel := context.WithTimeout(ctx, kubernetesGlance)
	defer cancel()
	r.readKubernetes(limited, s)
	known := len(r.records)
	r.discover(s)
	r.glance(limited, r.machines()[known:])
	r.assessAll(s)

	for _, planned := range s.state.Nodes {
		if drift := s.nodes[planned.Address].observed(s); drift.NeedsRollout() || drift.Trouble != "" {
			found.Drift = append(found.Drift, drift)
		}
	}
	return found, ctx.Err()
}

// observed adds to a node's drift what no rollout would stop for.
func (n *sighting) observed(s *survey) Drift {
	drift := n.drift
	if n.intent != planner.Wanted || n.blank {
		return drift
	}
	drift.Untidy = n.planned.Untidy || s.view.err == nil && n.object == nil && n.report != nil && n.report.Kubelet.Up
	switch {
	case n.report == nil && !errors.Is(n.trouble, cluster.ErrForeign):
		drift.Trouble = "its Talos API does not answer"
	case n.planned.Health < planner.Healthy && n.why != nil:
		drift.Trouble = n.why.Error()
	}
	return drift
}

func (r *rollout) machines() []*machine {
	machines := make([]*machine, len(r.records))
	for i, rec := range r.records {
		machines[i] = &rec.machine
	}
	return machines
}

func (f *fleet) glance(ctx context.Context, machines []*machine) {
	ctx, cancel := context.WithTimeout(ctx, nodesGlance)
	defer cancel()
	_ = each(machines, parallelGlances, func(m *machine) error {
		f.look(ctx, m)
		return nil
	})
}

// knock tries each machine's Talos API once, and leaves the outcome as its trouble.
func (f *fleet) knock(ctx context.Context, machines []*machine) {
	ctx, cancel := context.WithTimeout(ctx, nodesGlance)
	defer cancel()
	_ = each(machines, parallelGlances, func(m *machine) error {
		_, m.trouble = probe.BootID(ctx, f.talos.Node(m.Address))
		return nil
	})
}

// erased is true after a knock at a machine that has no config of this cluster's.
func (m *machine) erased() bool {
	return errors.Is(m.trouble, cluster.ErrMaintenance) || errors.Is(m.trouble, cluster.ErrForeign)
}

func (f *fleet) stillUnerased(ctx context.Context, known []Unerased) (left []Unerased) {
	var machines []*machine
	for _, u := range known {
		machines = append(machines, &machine{Node: cluster.Node{Address: u.Address}})
	}
	f.knock(ctx, machines)
	for i, m := range machines {
		if !m.erased() {
			left = append(left, known[i])
		}
	}
	return left
}
