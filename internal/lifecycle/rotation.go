package lifecycle

import (
	"context"
	"errors"
	"slices"

	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/act"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/desired"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/diagnose"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/liveconfig"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/observe"
	"github.com/hatalos/pulumi-hatalos/internal/pki"
	"github.com/hatalos/pulumi-hatalos/internal/problem"
)

// phase is how far the rotation of an authority has come. A node is in the cluster's phase, or in the one before it,
// and so can always talk to the others.
type phase int

const (
	accepting phase = iota
	issuing
	// A kubelet asks for a new certificate only once its own node has dropped the authority of its old one. So the workers
	// drop it while the API servers still take both. For Talos they must come last: a worker learns whom to accept from a
	// control plane, when its own config changes.
	releasing
	dropping
)

func (p phase) String() string {
	return []string{"accepting the new authority", "issuing from the new authority", "taking the old authority from the workers", "dropping the old authority"}[p]
}

// stage is what every config says of one API's authorities in a phase.
type stage struct {
	phase    phase
	issuer   pki.KeyPair
	accepted []pki.KeyPair
}

// nextStage returns the first that some node has not reached. It goes by the nodes alone, so a killed run resumes.
func nextStage(api observe.RotatedAPI, held []liveconfig.Trust) stage {
	some := func(holds func(liveconfig.Trust) bool) bool { return slices.ContainsFunc(held, holds) }
	issuer, inUse := api.Wanted, []pki.KeyPair(nil)
	for _, old := range api.Replaced {
		if some(func(t liveconfig.Trust) bool { return t.Has(old.Certificate) }) {
			inUse = append(inUse, old)
		}
		if some(func(t liveconfig.Trust) bool { return t.Issuer == old.Certificate }) {
			issuer = old
		}
	}
	switch {
	case issuer == api.Wanted && api.API == liveconfig.KubernetesAPI && some(func(t liveconfig.Trust) bool {
		return t.Worker && slices.ContainsFunc(inUse, func(old pki.KeyPair) bool { return t.Has(old.Certificate) })
	}):
		return stage{releasing, api.Wanted, inUse}
	case issuer == api.Wanted:
		return stage{phase: dropping, issuer: api.Wanted}
	case some(func(t liveconfig.Trust) bool { return !t.Has(api.Wanted.Certificate) }):
		others := slices.DeleteFunc(inUse, func(old pki.KeyPair) bool { return old == issuer })
		return stage{accepting, issuer, append(others, api.Wanted)}
	default:
		return stage{issuing, api.Wanted, inUse}
	}
}

// rotate takes the nodes through every phase but the last, each as a whole rollout. The last is the wanted cluster itself.
func rotate(ctx context.Context, want desired.Cluster, past observe.Past, reporter diagnose.Reporter) (observe.Past, error) {
	for range dropping + 1 {
		staged, phases, err := stageNodes(ctx, want, past, reporter)
		if err != nil {
			return past, err
		}
		if len(phases) == 0 || slices.Min(phases) == releasing {
			if err := restartClients(ctx, want, reporter); err != nil || len(phases) == 0 {
				return past, err
			}
		}
		if past.Unerased, err = rollOut(ctx, staged, past, announcing{reporter, slices.Min(phases)}); err != nil {
			return past, err
		}
	}
	return past, errors.New("rotate: the nodes do not keep their new authorities; check that nothing else manages them")
}

// stageNodes returns the cluster with the configs of the next phase, and the phases of the APIs that are not in their last.
func stageNodes(ctx context.Context, want desired.Cluster, past observe.Past, reporter diagnose.Reporter) (_ desired.Cluster, phases []phase, err error) {
	observer, err := observe.New(want, past, reporter)
	if err != nil {
		return want, nil, err
	}
	defer observer.Close()
	live, err := observer.LiveConfigs(ctx)
	if err != nil {
		return want, nil, err
	}

	want.Nodes = slices.Clone(want.Nodes)
	for _, api := range observe.RotatedAPIs(want.Access) {
		held := make([]liveconfig.Trust, len(live))
		for i, config := range live {
			held[i] = config.Trust(api.API)
		}
		next := nextStage(api, held)
		if next.phase == dropping {
			continue
		}
		phases = append(phases, next.phase)
		for i, node := range want.Nodes {
			if next.phase == releasing && !node.ControlPlane() {
				continue
			}
			if want.Nodes[i].Config, err = next.apply(api.API, want.Nodes[i].Config); err != nil {
				return want, nil, err
			}
		}
	}
	return want, phases, nil
}

func (s stage) apply(api liveconfig.API, text string) (string, error) {
	config, err := liveconfig.Parse(text)
	if err == nil {
		config, err = config.WithTrust(api, s.issuer, s.accepted)
	}
	if err != nil {
		return "", err
	}
	return config.Text(nil)
}

func restartClients(ctx context.Context, want desired.Cluster, reporter diagnose.Reporter) error {
	if len(want.Access.Replaced.Kubernetes) == 0 {
		return nil
	}
	observer, err := observe.New(want, observe.Past{}, reporter)
	if err != nil {
		return err
	}
	defer observer.Close()
	return act.New(observer).RestartClients(ctx)
}

// announcing puts the phase before each status.
type announcing struct {
	diagnose.Reporter
	phase phase
}

func (a announcing) Status(message string) { a.Reporter.Status(a.phase.String() + ": " + message) }

// RefuseRotation refuses what cannot be done while a rotation is under way.
func RefuseRotation(problems *problem.List, old, want desired.Cluster) {
	pairs, _ := pairNodes(old, want)
	for i, node := range want.Nodes {
		if node.Skipped {
			problems.Addf("rollout.skip", "the rotation would lock %s out for good; bring it back or remove it from the program first", node)
		}
		if !want.Access.Metal && !want.Recovers(old) && (pairs[i] == nil || madeAnew(*pairs[i], node)) {
			problems.Addf("rotate", "%s would boot with authorities that the cluster does not accept yet; add it once the rotation has finished", node)
		}
	}
}
