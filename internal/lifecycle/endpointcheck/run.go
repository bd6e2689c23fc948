package endpointcheck

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/diagnose"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/poll"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
	"github.com/hatalos/pulumi-hatalos/internal/proxy"
)

const (
	// dialsPerMember leaves a balancer that picks at random under 1% to hide a member.
	dialsPerMember = 5
	parallelDials  = 8
)

// checker holds what a check needs from the world.
type checker struct {
	resolve     func(ctx context.Context, network, host string) ([]netip.Addr, error)
	dialTimeout time.Duration
	pause       time.Duration
	// patience is how long a wrong certificate may last, since a kube-apiserver takes a while to
	// restart with a new one. It is also how long a dead address among live ones is waited for.
	patience time.Duration
}

// Run returns nil once every address works on every connection of a round.
func Run(ctx context.Context, request Request, reporter diagnose.Reporter) error {
	c := checker{resolve: resolveRoutable, dialTimeout: 5 * time.Second, pause: 2 * time.Second, patience: 45 * time.Second}
	return c.run(ctx, request, reporter)
}

func (c checker) run(ctx context.Context, request Request, reporter diagnose.Reporter) error {
	targets, err := targetsOf(request)
	if err != nil {
		return err
	}
	required := slices.DeleteFunc(slices.Clone(targets), func(t target) bool { return t.pending })
	pending := slices.DeleteFunc(slices.Clone(targets), func(t target) bool { return !t.pending })
	reporter.Status("checking the endpoint")

	faults, fatal := c.repeatRounds(ctx, request, required, reporter)
	if fatal == nil && ctx.Err() == nil {
		for _, f := range faults {
			reporter.Warn("clients will use another address, but " + f.Error())
		}
		warnPending(c.round(ctx, request, pending), required, reporter)
	}
	switch {
	case ctx.Err() != nil:
		return fmt.Errorf("stopped while checking the endpoint: %w", ctx.Err())
	case fatal != nil:
		return c.explain(ctx, request, fatal, faults, reporter)
	}
	return nil
}

// repeatRounds repeats rounds until the outcome is clear. It returns the last round's faults, and the one
// that fails the check, if any. A round is never cut short by the timeout, which would look like silence.
func (c checker) repeatRounds(ctx context.Context, request Request, targets []target, reporter diagnose.Reporter) (faults []*fault, fatal *fault) {
	start := time.Now()
	limited, cancel := context.WithTimeout(ctx, time.Duration(request.Timeout))
	defer cancel()
	var persistence diagnose.Persistence
	var shown string
	_ = poll.Until(limited, c.pause, func(context.Context) error {
		faults = c.round(ctx, request, targets)
		if fatal = firstFatal(faults, targets); len(faults) == 0 || fatal == nil && time.Since(start) >= c.patience {
			return nil
		}
		findings := make([]*diagnose.Finding, len(faults))
		for i, f := range faults {
			findings[i] = f.Finding
		}
		if persistence.Observe(time.Now(), findings) != nil {
			return nil
		}
		if shown != faults[0].Summary {
			shown = faults[0].Summary
			reporter.Status("checking the endpoint (so far: " + shown + ")")
		}
		return faults[0]
	})
	return faults, fatal
}

// firstFatal passes over dead addresses that a client would get past.
func firstFatal(faults []*fault, targets []target) *fault {
	answers := func(api *api) bool {
		return slices.ContainsFunc(targets, func(t target) bool {
			return t.api == api && !slices.ContainsFunc(faults, func(f *fault) bool { return f.target == t })
		})
	}
	for _, f := range faults {
		if !f.partial && (f.cause != noConnection || !f.target.spare || !answers(f.target.api)) {
			return f
		}
	}
	return nil
}

// round checks every target, and returns the faults, the most telling first.
func (c checker) round(ctx context.Context, request Request, targets []target) []*fault {
	members := 0
	for _, node := range request.Nodes {
		if node.Role == plan.ControlPlane {
			members++
		}
	}
	faults := make([]*fault, len(targets))
	var group sync.WaitGroup
	for i, t := range targets {
		// A pool that mixes the two ports has each control plane twice.
		dials := dialsPerMember * 2 * max(members, 1)
		if t.spare {
			dials = 2
		}
		group.Go(func() { faults[i] = c.judge(request.Access, t, c.sample(ctx, t, dials)) })
	}
	group.Wait()
	faults = slices.DeleteFunc(faults, func(f *fault) bool { return f == nil })
	slices.SortStableFunc(faults, func(a, b *fault) int { return int(a.cause - b.cause) })
	return faults
}

// sample spreads its connections over the host's addresses. It leaves alone an address that has let
// its first ones time out.
func (c checker) sample(ctx context.Context, t target, dials int) []outcome {
	addresses, err := c.addressesOf(ctx, t)
	if err != nil {
		return []outcome{{err: err}}
	}
	var mu sync.Mutex
	var outcomes []outcome
	silent, heard := map[netip.Addr]bool{}, map[netip.Addr]bool{}
	var group errgroup.Group
	group.SetLimit(parallelDials)
	for i := range max(dials, len(addresses)) {
		address := addresses[i%len(addresses)]
		group.Go(func() error {
			mu.Lock()
			skip := silent[address] && !heard[address]
			mu.Unlock()
			if skip {
				return nil
			}
			o := c.probe(ctx, t, address)
			symptom := diagnose.SymptomOf(o.err)
			mu.Lock()
			defer mu.Unlock()
			outcomes = append(outcomes, o)
			if symptom == diagnose.Silent || symptom == diagnose.NoRoute {
				silent[address] = true
			} else {
				heard[address] = true
			}
			return nil
		})
	}
	_ = group.Wait()
	return outcomes
}

// addressesOf returns one invalid address for a target behind a proxy.
func (c checker) addressesOf(ctx context.Context, t target) ([]netip.Addr, error) {
	if proxy.For(t.String()) != nil {
		return []netip.Addr{{}}, nil
	}
	if address, err := netip.ParseAddr(t.host); err == nil {
		return []netip.Addr{address}, nil
	}
	ctx, cancel := context.WithTimeout(ctx, c.dialTimeout)
	defer cancel()
	addresses, err := c.resolve(ctx, "ip", t.host)
	for i, address := range addresses {
		addresses[i] = address.Unmap()
	}
	return addresses, err
}

func warnPending(faults []*fault, required []target, reporter diagnose.Reporter) {
	if len(faults) == 0 {
		return
	}
	f := faults[0]
	var hosts []string
	for _, t := range required {
		if t.api == f.target.api {
			hosts = append(hosts, t.host)
		}
	}
	reporter.Warn(fmt.Sprintf("%s does not lead to the cluster yet: %s. The certificates already hold the name. "+
		"Point it at %s; until then, a kubeconfig or talosconfig that names it will not work.",
		f.target.host, f.Summary, strings.Join(hosts, ", ")))
}

// explain asks the nodes before it blames the way to an API server.
func (c checker) explain(ctx context.Context, request Request, fatal *fault, faults []*fault, reporter diagnose.Reporter) error {
	finding := fatal.Finding
	if fatal.cause == noConnection && fatal.target.api.port == plan.KubernetesPort {
		reporter.Status("asking the nodes what is wrong")
		serving, broken := diagnose.APIServers(ctx, request.Access, request.Nodes)
		if broken != nil {
			finding = broken
		} else if serving != "" {
			finding.Evidence = append(finding.Evidence, serving+", so the endpoint is not passing traffic")
		}
	}
	errs := []error{fmt.Errorf("the endpoint does not work: %w", finding)}
	for _, f := range faults {
		if f.Finding != finding {
			errs = append(errs, errors.New("  Also seen: "+f.Summary))
		}
	}
	return errors.Join(errs...)
}
