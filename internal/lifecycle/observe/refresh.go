package observe

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/desired"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/diagnose"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/planner"
	"github.com/hatalos/pulumi-hatalos/internal/talosclient"
)

// kubernetesGlance follows the glance at the nodes, and bounds a refresh together with it.
const kubernetesGlance = 7 * time.Second

// Refresh compares the nodes with the last rollout. What does not answer is a finding.
func Refresh(ctx context.Context, past Past, reporter diagnose.Reporter) (Findings, error) {
	o, err := New(*past.Last, past, reporter)
	if err != nil {
		return Findings{}, err
	}
	defer o.Close()
	o.Refreshing = true

	var found Findings
	var erasure sync.WaitGroup
	erasure.Go(func() { found.Unerased = o.stillUnerased(ctx, past.Unerased) })
	glance(ctx, slices.DeleteFunc(slices.Clone(o.Nodes), func(n *Node) bool { return n.Skipped }), o.Look)
	erasure.Wait()

	s, err := NewSurvey(o.Nodes)
	if err != nil {
		o.Warn("%v", err)
	}
	limited, cancel := context.WithTimeout(ctx, kubernetesGlance)
	defer cancel()
	o.readKubernetes(limited, s)
	glance(limited, o.Discover(s), o.Look)
	o.assessAll(s)

	for _, planned := range s.State.Nodes {
		if drift := s.Nodes[planned.Address].observed(s); drift.NeedsRollout() || drift.Trouble != "" {
			found.Drift = append(found.Drift, drift)
		}
	}
	return found, ctx.Err()
}

// observed adds to a node's drift what no rollout would stop for.
func (n *Node) observed(s *Survey) Drift {
	drift := n.Drift
	if n.Intent != planner.Wanted || n.Blank {
		return drift
	}
	drift.Untidy = n.Planned.Untidy || s.View.Err == nil && n.Object == nil && n.Report != nil && n.Report.Kubelet.Up
	switch {
	case n.Report == nil && !errors.Is(n.Trouble, talosclient.ErrForeign):
		drift.Trouble = "its Talos API does not answer"
	case n.Planned.Health < planner.Healthy && n.Why != nil:
		drift.Trouble = n.Why.Error()
	}
	return drift
}

func (f *Fleet) stillUnerased(ctx context.Context, known []Unerased) (left []Unerased) {
	var nodes []*Node
	for _, u := range known {
		nodes = append(nodes, &Node{Node: desired.Node{Address: u.Address}})
	}
	glance(ctx, nodes, f.knock)
	for i, n := range nodes {
		if !n.erased() {
			left = append(left, known[i])
		}
	}
	return left
}
