package lifecycle

import (
	"context"
	"fmt"

	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/act"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/bucket"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/desired"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/diagnose"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/observe"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/planner"
)

// Vacancy is a node whose machine is to be made anew, under its name.
type Vacancy struct {
	// Access is the way to the cluster, with its authorities.
	Access desired.Access `json:"access"`
	// Node is the one that leaves.
	Node desired.Node `json:"node"`
	// Previous is the node that was made anew before it, if any, and must be back first.
	Previous *desired.Node `json:"previous,omitempty"`
	// TalosVersion is the program's.
	TalosVersion string `json:"talosVersion"`
	// BackupDirectory is the folder, if any, that gets an etcd snapshot before a control plane leaves.
	BackupDirectory string `json:"backupDirectory,omitempty"`
	// Bucket, if there is one, gets that snapshot too.
	Bucket *bucket.Bucket `json:"bucket,omitempty"`
	// NodeTimeout bounds each wait for one node.
	NodeTimeout desired.Duration `json:"nodeTimeout"`
	// DrainTimeout bounds the drain.
	DrainTimeout desired.Duration `json:"drainTimeout"`
}

// Vacate takes a node out of the cluster and shuts it down, once the control planes and the previous node are healthy.
func Vacate(ctx context.Context, v Vacancy, reporter diagnose.Reporter) error {
	return v.run(ctx, true, reporter)
}

// AwaitPrevious only waits for them.
func AwaitPrevious(ctx context.Context, v Vacancy, reporter diagnose.Reporter) error {
	return v.run(ctx, false, reporter)
}

func (v Vacancy) run(ctx context.Context, leaves bool, reporter diagnose.Reporter) error {
	want := desired.Cluster{
		Access: v.Access, TalosVersion: v.TalosVersion, Disposal: desired.ShutDown, WorkerBatchSize: 1,
		BackupDirectory: v.BackupDirectory, Bucket: v.Bucket, NodeTimeout: v.NodeTimeout, DrainTimeout: v.DrainTimeout,
	}
	registered, err := observe.Registered(ctx, want, reporter)
	if err != nil {
		return err
	}
	last := want
	want.Nodes, last.Nodes = v.cast(registered, leaves)
	observer, err := observe.New(want, observe.Past{Last: &last}, reporter)
	if err != nil {
		return err
	}
	defer observer.Close()
	r := rollout{observer, act.New(observer), planner.NextToVacate}
	s, err := r.run(ctx)
	if err != nil {
		return fmt.Errorf("%w\nNo further machine was rebuilt. Mend the cause and deploy again, or set the pool back as it was", err)
	}
	return r.actor.Settle(ctx, s)
}

// cast returns the nodes that stay, and the one that leaves. Of the workers, only the previous one is looked at.
func (v Vacancy) cast(registered []desired.Node, leaves bool) (stay, leave []desired.Node) {
	if v.Previous != nil {
		stay = append(stay, *v.Previous)
	}
	leaving := v.Node
	for _, node := range registered {
		switch {
		case leaves && node.Name == leaving.Name:
			leaving.Address = node.Address
		case v.Previous == nil || node.Name != v.Previous.Name:
			node.Skipped = !node.ControlPlane()
			stay = append(stay, node)
		}
	}
	if leaves {
		leave = append(leave, leaving)
	}
	return stay, leave
}
