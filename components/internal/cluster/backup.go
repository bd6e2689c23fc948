package cluster

import (
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/hatalos/pulumi-hatalos/internal/input"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/bucket"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/desired"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
	"github.com/hatalos/pulumi-hatalos/internal/steps"
	"github.com/hatalos/pulumi-hatalos/providers"
)

// bucketAt is nil without a URL.
func bucketAt(url input.Value[string], c *plan.Cluster, k keys) *steps.BucketArgs {
	if !input.Given(url) {
		return nil
	}
	settings := c.Lifecycle.Backup
	settings.SecretAccessKey.Secret = true
	args := &steps.BucketArgs{URL: providers.StringOutput(url), ClusterName: c.Name, Password: pulumi.ToSecret(k.derive(bucket.Password)).(pulumi.StringOutput)}
	if input.Given(settings.AccessKeyID) {
		args.AccessKeyID, args.SecretAccessKey = providers.StringOutput(settings.AccessKeyID), providers.StringOutput(settings.SecretAccessKey)
	}
	return args
}

// scheduleBackups follows the add-ons, since its pods need a network. It returns the last step.
func (b booted) scheduleBackups(after pulumi.Resource) (pulumi.Resource, error) {
	c, settings := b.spec.Plan, b.spec.Plan.Lifecycle.Backup
	if settings.Schedule == "" {
		return after, nil
	}
	var taints []string
	for _, node := range c.ControlPlanes() {
		for _, taint := range node.Pool.Taints {
			taints = append(taints, taint.Key)
		}
	}
	slices.Sort(taints)
	return steps.NewBackupSchedule(b.scope.Ctx, b.scope.Child("backup-schedule"), steps.BackupScheduleArgs{
		Access: b.access(), Bucket: *bucketAt(settings.URL, c, b.keys), Schedule: settings.Schedule, Keep: settings.Keep,
		TalosVersion: c.Talos.String(), Taints: slices.Compact(taints), Timeout: desired.Duration(c.Addons.Timeout), Revision: b.guard.Revision,
	}, b.after(after)...)
}
