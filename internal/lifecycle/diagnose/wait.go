package diagnose

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/desired"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/poll"
)

// waiter holds what a wait needs from the world.
type waiter struct {
	// A wait that ends before firstLook asks the nodes nothing.
	pollEvery, firstLook, lookEvery time.Duration
	gather                          func(ctx context.Context, goal Goal, maxWorkers int) (facts, error)
}

var live = waiter{pollEvery: time.Second, firstLook: 8 * time.Second, lookEvery: 6 * time.Second, gather: gather}

// watchedWorkers bounds the cost of the looks during a wait. The last look takes in every worker concerned.
const watchedWorkers = 10

// Wait calls reached until it returns nil or a [poll.Permanent] error, which is returned as it is.
// Meanwhile it looks at the nodes, shows what holds them up, and ends early on a permanent fault.
// When the goal's time runs out, the error names the first broken stage.
func Wait(ctx context.Context, goal Goal, reached func(context.Context) error) error {
	return live.wait(ctx, goal, reached)
}

// APIServers asks the control planes whether any can serve Kubernetes. It returns why none can, or
// else a line that names those that do. It returns neither if no node answers.
func APIServers(ctx context.Context, access desired.Access, nodes []desired.Node) (serving string, broken *Finding) {
	talos, err := access.Talos()
	if err != nil {
		return "", nil
	}
	defer talos.Close()
	f, err := gather(ctx, Goal{Access: access, Talos: talos, Nodes: nodes, UpTo: APIServer}, 0)
	if err != nil || !f.nodes.any((*nodeFacts).answers) {
		return "", nil
	}
	if up := f.nodes.where(f.serves); len(up) > 0 {
		return "kube-apiserver runs on " + up.String(), nil
	}
	if findings := verdict(f); len(findings) > 0 {
		return "", newRedactor(nodes).finding(findings[0])
	}
	return "", nil
}

func (w waiter) wait(ctx context.Context, goal Goal, reached func(context.Context) error) error {
	goal.Reporter.Status("waiting for " + goal.What)
	limited, stop := context.WithTimeout(ctx, goal.Timeout)
	defer stop()

	var permanent *Finding
	var watching sync.WaitGroup
	watching.Go(func() {
		permanent = w.watch(limited, goal)
		stop()
	})
	err := poll.Until(limited, w.pollEvery, reached)
	stop()
	watching.Wait()

	gaveUp, ranOut := errors.AsType[*poll.GaveUpError](err)
	switch {
	case !ranOut || poll.IsPermanent(err):
		return err
	case ctx.Err() != nil:
		return fmt.Errorf("stopped while waiting for %s: %w", goal.What, ctx.Err())
	case permanent != nil:
		return newFailure(goal, "gave up waiting for "+goal.What, []*Finding{permanent}, gaveUp.Last)
	}
	return w.explain(ctx, goal, fmt.Sprintf("timed out after %s waiting for %s", goal.Timeout, goal.What), gaveUp.Last)
}

// watch returns a permanent fault, or nil once ctx has ended.
func (w waiter) watch(ctx context.Context, goal Goal) *Finding {
	var persistence Persistence
	var shown string
	for pause := w.firstLook; ; pause = w.lookEvery {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(pause):
		}
		if goal.Looks != nil && goal.Looks.Wait(ctx) != nil {
			continue
		}
		f, err := w.gather(ctx, goal, watchedWorkers)
		if err != nil {
			continue
		}
		findings := verdict(f)
		if permanent := persistence.Observe(f.at, findings); permanent != nil {
			return permanent
		}
		var holdUp string
		if len(findings) > 0 {
			holdUp = " (so far: " + findings[0].Summary + ")"
		}
		if holdUp != shown {
			goal.Reporter.Status("waiting for " + goal.What + holdUp)
			shown = holdUp
		}
	}
}

func (w waiter) explain(ctx context.Context, goal Goal, headline string, cause error) error {
	goal.Reporter.Status("asking the nodes what is wrong")
	f, err := w.gather(ctx, goal, math.MaxInt)
	if err != nil {
		return newFailure(goal, headline, nil, errors.Join(cause, err))
	}
	return newFailure(goal, headline, verdict(f), cause)
}

// failure is a goal that was not reached. It wraps the first finding and the last check's error.
type failure struct {
	text   string
	causes []error
}

func (e *failure) Error() string   { return e.text }
func (e *failure) Unwrap() []error { return e.causes }

func newFailure(goal Goal, headline string, findings []*Finding, cause error) error {
	// Nodes share nearly all their secrets, and a cluster's configs are too many to parse.
	nodes := slices.Concat(goal.Concerned, goal.Nodes)
	redact := newRedactor(onePerPool(nodes))
	last := redact.line(oneLine(cause))
	if len(findings) == 0 {
		return &failure{text: headline + ": " + last, causes: []error{cause}}
	}
	first := redact.finding(findings[0])
	lines := []string{headline + ": " + first.Error()}
	named := map[string]bool{first.Summary: true}
	for _, other := range findings {
		if !named[other.Summary] {
			named[other.Summary] = true
			lines = append(lines, "  Also seen: "+other.Summary)
		}
	}
	return &failure{text: strings.Join(append(lines, "  Last check: "+last), "\n"), causes: []error{first, cause}}
}

func onePerPool(nodes []desired.Node) []desired.Node {
	seen := map[string]bool{}
	return slices.DeleteFunc(nodes, func(node desired.Node) bool {
		pool := string(node.Role) + "/" + node.Pool
		repeated := seen[pool]
		seen[pool] = repeated || node.Config != ""
		return repeated
	})
}
