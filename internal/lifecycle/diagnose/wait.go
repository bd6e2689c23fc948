package diagnose

import (
	"context"
	"fmt"
	"time"

	"google.golang.org/grpc/status"

	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/cluster"
)

// Wait calls reached until it returns nil or a [cluster.Permanent] error.
func Wait(ctx context.Context, goal Goal, reached func(context.Context) error) error {
	goal.Reporter.Status("waiting for " + goal.What)
	limited, cancel := context.WithTimeout(ctx, goal.Timeout)
	defer cancel()
	return Explain(ctx, goal, cluster.Poll(limited, time.Second, reached))
}

// Explain adds the first broken link to an error.
func Explain(_ context.Context, goal Goal, cause error) error {
	if cause == nil {
		return nil
	}
	return fmt.Errorf("waiting for %s: %w", goal.What, cause)
}

// ConfigRejected explains a node's refusal of its config.
func ConfigRejected(node cluster.Node, cause error) error {
	return cluster.Permanent(fmt.Errorf("%s rejected its config: %s", node.Name, status.Convert(cause).Message()))
}
