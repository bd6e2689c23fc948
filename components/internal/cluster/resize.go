package cluster

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumix"

	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/desired"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
	"github.com/hatalos/pulumi-hatalos/internal/steps"
	"github.com/hatalos/pulumi-hatalos/providers"
)

// resize rebuilds machines in place, one at a time. Pulumi deletes a resource that leaves the program only at the end
// of a deployment, so successors that join first would double the pool.
type resize struct {
	steps.Resizes
	// rosters are those of the earlier resizes, and record is the latest of theirs.
	rosters  []pulumi.Resource
	record   steps.Record
	rebuilds map[string]providers.Rebuild
	// awaited are the nodes whose new machines the next node's step is still to hear of.
	awaited map[string]func(name, address, machineID pulumi.StringInput)
}

// shapeOf returns what the program asks of a node's machine.
func shapeOf(spec Spec, n plan.Node) pulumi.StringMap {
	shape := pulumi.StringMap{
		plan.Size:   providers.StringOutput(n.Pool.Size),
		plan.DiskGB: pulumi.String(strconv.Itoa(cmp.Or(n.Pool.DiskGB, spec.blueprint.DefaultDiskGB))),
		plan.Zones:  pulumi.String(n.Zone(nil)),
	}
	if len(n.Pool.Networks) > 0 {
		shape[plan.Networks] = providers.StringOutput(joined(n.Pool.Networks))
	}
	return shape
}

func shapesOf(spec Spec) map[string]pulumi.StringMap {
	shapes := map[string]pulumi.StringMap{}
	for _, n := range spec.Plan.Nodes {
		if n.Machine == nil {
			shapes[n.Key] = shapeOf(spec, n)
		}
	}
	return shapes
}

func rosterName(scope providers.Scope, resize int) string {
	if resize == 0 {
		return scope.Child("roster")
	}
	return scope.Child("roster", strconv.Itoa(resize))
}

// beginResize waits for Guard, and registers a step for each node that was ever resized. The caller must call booted.
func beginResize(scope providers.Scope, spec Spec, k keys, g guard) (r resize, err error) {
	r.rebuilds, r.awaited = map[string]providers.Rebuild{}, map[string]func(name, address, machineID pulumi.StringInput){}
	if !spec.Plan.Platform.CreatesMachines {
		return r, nil
	}
	r.Resizes = g.AwaitResizes(scope.Ctx)
	for earlier := range r.Count {
		record, roster, err := steps.ReadRoster(scope.Ctx, rosterName(scope, earlier), scope.Options()...)
		if err != nil {
			return r, err
		}
		if r.rosters = append(r.rosters, roster); len(record.Nodes) > 0 {
			r.record = record
		}
	}

	var previous *plan.Node
	for _, n := range spec.Plan.Nodes {
		if !slices.Contains(r.Nodes, n.Key) {
			continue
		}
		args := r.stepArgs(spec, k, n, scope.Protect)
		if previous != nil {
			args.Previous, args.PreviousRebuilt = r.await(scope.Ctx, *previous), r.rebuilds[previous.Key].Machine
		}
		step, err := steps.NewRebuild(scope.Ctx, scope.Child(n.Key, "rebuild"), args, scope.Options(pulumi.DependsOn(r.rosters))...)
		if err != nil {
			return r, err
		}
		if r.rebuilds[n.Key] = (providers.Rebuild{Machine: step.Rebuilt, Zone: step.Moved}); !spec.Plan.Lifecycle.Skipped[n.Key] {
			previous = &n
		}
	}
	return r, nil
}

// stepArgs go by the record, since the way to the cluster in this deployment may wait for the machines.
func (r resize) stepArgs(spec Spec, k keys, n plan.Node, protected bool) steps.RebuildArgs {
	c, settings, access, was := spec.Plan, spec.Plan.Lifecycle, r.record.Access, r.record.Nodes[n.Key]
	address, _ := was.Address.MarshalText()
	args := steps.RebuildArgs{
		Access: steps.AccessArgs{
			Authorities: k.authorities(), Kind: c.Endpoint.Kind, AtControlPlanes: access.AtControlPlanes, Filtered: access.Filtered,
			TalosHosts: pulumi.ToStringArray(access.TalosHosts), SpareURLs: pulumi.ToStringArray(access.SpareURLs),
			KubernetesURL: pulumi.String(access.KubernetesURL), InternalURL: pulumi.String(access.InternalURL),
		},
		Node: steps.NodeArgs{
			Name: pulumi.String(cmp.Or(was.Name, n.Hostname)), Address: pulumi.String(address), Role: n.Pool.Role, Skipped: settings.Skipped[n.Key],
		},
		TalosVersion:    c.Talos.String(),
		BackupDirectory: settings.Backup.Directory,
		Bucket:          bucketAt(settings.Backup.URL, c, k),
		NodeTimeout:     desired.Duration(settings.NodeTimeout),
		DrainTimeout:    desired.Duration(settings.DrainTimeout),
		Resize:          r.Count,
		Finished:        r.record.Resize,
		Built:           pulumi.ToSecret(pulumi.ToStringMap(was.Shape)),
		Wanted:          shapeOf(spec, n),
		NamedByAddress:  was.Name != n.Hostname,
		Pool:            n.Pool.Path,
	}
	switch {
	case n.Pool.Role != plan.ControlPlane:
	case protected:
		args.Refusal = fmt.Sprintf("deletionProtection guards the machine of %s, which this change replaces; turn it off in a deployment of its own first", n.Key)
	case len(c.ControlPlanes()) < 3:
		args.Refusal = fmt.Sprintf("etcd cannot spare %s while its machine is rebuilt; add %[1]s to the pool's retired as well, so that a successor joins first", n.Key)
	}
	return args
}

// await describes a node whose machine is not registered yet.
func (r resize) await(ctx *pulumi.Context, n plan.Node) *steps.NodeArgs {
	facts, resolve := pulumi.DeferredOutput[[]string](ctx.Context())
	r.awaited[n.Key] = func(name, address, machineID pulumi.StringInput) {
		resolve(pulumi.StringArray{name, address, machineID}.ToStringArrayOutput())
	}
	fact := func(i int) pulumi.StringOutput {
		return pulumix.Cast[pulumi.StringOutput](pulumix.Apply(facts, func(all []string) string { return all[i] }))
	}
	return &steps.NodeArgs{Name: fact(0), Address: fact(1), MachineID: fact(2), Role: n.Pool.Role}
}

// booted lets the steps go on. Without nodes it fails them, or the program would never end.
func (r resize) booted(nodes []Node) {
	for _, n := range nodes {
		if resolve := r.awaited[n.Key]; resolve != nil {
			resolve(n.Name(), n.reserved.Address, n.Server.ID)
			delete(r.awaited, n.Key)
		}
	}
	for key, resolve := range r.awaited {
		missing := pulumi.String(key).ToStringOutput().ApplyT(func(key string) (string, error) {
			return "", fmt.Errorf("%s got no machine", key)
		}).(pulumi.StringOutput)
		resolve(missing, missing, missing)
	}
}
