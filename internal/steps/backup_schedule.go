package steps

import (
	"context"
	"reflect"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/desired"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/schedule"
	"github.com/hatalos/pulumi-hatalos/internal/plugin"
)

// BackupSchedule installs the job of backup.schedule, and tries it whenever its settings change.
var BackupSchedule = plugin.Resource[BackupScheduleInputs, NoOutputs]{
	Token: "hatalos:index:BackupSchedule",
	Apply: func(ctx context.Context, change *plugin.Change[BackupScheduleInputs, NoOutputs]) (NoOutputs, error) {
		if change.Preview {
			return NoOutputs{}, nil
		}
		prove := change.Old == nil || !reflect.DeepEqual(change.Old.Request, change.New.Request)
		return finishStep(change.Reporter, "the cluster backs itself up", schedule.Install(ctx, change.New.Request, prove, change.Reporter))
	},
	Delete: func(ctx context.Context, old BackupScheduleInputs, reporter plugin.Reporter) error {
		return schedule.Remove(ctx, old.Access, reporter)
	},
}

// BackupScheduleInputs have a cluster save snapshots of etcd by itself.
type BackupScheduleInputs struct {
	schedule.Request
	// Revision is Guard's count of edits, so that the job is installed again after a recovery.
	Revision int `json:"revision"`
}

// BackupScheduleArgs mirror [BackupScheduleInputs].
type BackupScheduleArgs struct {
	Access       AccessArgs       `json:"access"`
	Bucket       BucketArgs       `json:"bucket"`
	Schedule     string           `json:"schedule"`
	Keep         int              `json:"keep"`
	TalosVersion string           `json:"talosVersion"`
	Taints       []string         `json:"taints,omitempty"`
	Timeout      desired.Duration `json:"timeout"`
	Revision     pulumi.IntInput  `json:"revision"`
}

// NewBackupSchedule registers the step.
func NewBackupSchedule(ctx *pulumi.Context, name string, args BackupScheduleArgs, opts ...pulumi.ResourceOption) (pulumi.Resource, error) {
	return registerPlain(ctx, BackupSchedule.Token, name, args, opts)
}
