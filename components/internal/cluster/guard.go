package cluster

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/hatalos/pulumi-hatalos/internal/input"
	"github.com/hatalos/pulumi-hatalos/internal/pki"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
	"github.com/hatalos/pulumi-hatalos/internal/plugin"
	"github.com/hatalos/pulumi-hatalos/internal/steps"
	"github.com/hatalos/pulumi-hatalos/providers"
)

// guard is the step that consents to a deployment, and what it was told.
type guard struct {
	*steps.GuardState
	facts steps.FactsArgs
}

// guardChanges registers Guard. Every later resource must wait for it.
func guardChanges(scope providers.Scope, spec Spec, k keys) (guard, error) {
	args := steps.GuardArgs{
		FactsArgs:     gatherFacts(spec, k, scope.Protect),
		Metal:         !spec.Plan.Platform.CreatesMachines,
		Rotate:        spec.Plan.Lifecycle.Rotate,
		PatchProblems: spec.trial.patchProblems,
		Shapes:        shapesOf(spec),
		Obstacles:     spec.obstacles,
		// The digest is secret because a short password in a patch could be guessed from it.
		Digest: providers.StringOutput(input.Value[string]{V: spec.trial.digest, Unknown: spec.Plan.Unknown(), Secret: true}),
	}
	if args.Metal && input.Given(spec.suppliedSecrets) || args.Rotate != (plan.Rotate{}) {
		args.Authorities = k.authorities()
	}
	if snapshot := spec.Plan.Lifecycle.RestoreSnapshot; snapshot != "" {
		args.Restore = &steps.RestoreArgs{Snapshot: snapshot, TokenID: k.derive(pki.TokenID), Bucket: bucketAt(spec.Plan.Lifecycle.RestoreFrom, spec.Plan, k)}
	}
	if err := plugin.AdviseIfMissing(scope.Ctx, scope.Parent); err != nil {
		return guard{}, err
	}
	state, err := steps.NewGuard(scope.Ctx, scope.Child("guard"), args, scope.Protected()...)
	return guard{state, args.FactsArgs}, err
}

func gatherFacts(spec Spec, k keys, protected bool) steps.FactsArgs {
	c, frozen := spec.Plan, map[string]steps.FrozenSettingArgs{}
	for _, setting := range slices.Concat(frozenSettings(c), frozenByDataDisks(c), spec.blueprint.Frozen) {
		frozen[setting.Path] = steps.FrozenSettingArgs{
			Value: providers.StringOutput(setting.Value), Secret: setting.Value.Secret, Why: setting.Why, OnceBuilt: setting.OnceBuilt,
			Grows: setting.Grows,
		}
	}
	supplied := input.Given(spec.suppliedSecrets)
	return steps.FactsArgs{
		Frozen:    frozen,
		Versions:  plan.Versions{Talos: c.Talos, Kubernetes: c.Kubernetes},
		Secrets:   steps.SecretsIdentityArgs{Fingerprint: k.derive(pki.Fingerprint), Lineage: k.derive(pki.Lineage), Supplied: supplied, Generated: !supplied},
		Endpoint:  steps.GuardedEndpoint{Kind: c.Endpoint.Kind, Public: c.Endpoint.Public},
		Nodes:     guardedNodes(c),
		Protected: protected,
	}
}

func frozenSettings(c *plan.Cluster) []providers.Frozen {
	const stranded = "the nodes find each other through the endpoint, and would lose it"
	e := c.Endpoint
	frozen := []providers.Frozen{
		{Path: "platform", Value: input.Of(c.Platform.Name), Why: "a cluster cannot move between platforms"},
		{Path: "clusterName", Value: input.Of(c.Name), Why: "the nodes are named after it"},
		{Path: "network.podCidrs", Value: joined(c.Network.Pods), Why: "the nodes and pods hold addresses from it"},
		{Path: "network.serviceCidrs", Value: joined(c.Network.Services), Why: "the Services hold addresses from it"},
		{Path: "addons.cloudController", Value: input.Of(strconv.FormatBool(c.CloudController)), Why: "it decides the Nodes' names and provider ids"},
		{Path: "addons.cilium", Value: input.Of(strconv.FormatBool(c.Addons.On[plan.Cilium])), Why: "every running pod would lose its network"},
		{Path: "endpoint.kind", Value: input.Of(e.Kind.Name), Why: stranded},
		{Path: "endpoint.kubernetesPort", Value: input.Of(strconv.Itoa(e.KubernetesPort)), Why: stranded},
	}
	if c.Platform.CreatesMachines {
		frozen = append(frozen, providers.Frozen{Path: "network.nodeCidrs", Value: joined(c.Network.Nodes), Why: "every machine has its address from it"})
	}
	vip := input.Derive(e.VIP, "")
	if e.VIP.V.IsValid() {
		vip.V = e.VIP.V.String()
	}
	switch {
	case e.Kind.TakesVIP:
		frozen = append(frozen, providers.Frozen{Path: "endpoint.vip", Value: vip, Why: stranded})
	case e.Kind.Named:
		frozen = append(frozen, providers.Frozen{Path: "endpoint.dnsName", Value: e.DNSName, Why: stranded})
	}
	return frozen
}

func frozenByDataDisks(c *plan.Cluster) (frozen []providers.Frozen) {
	for _, pool := range c.Pools {
		for _, disk := range pool.DataDisks {
			frozen = append(frozen, providers.Frozen{
				Path: fmt.Sprintf("%s.dataDisks[name=%s].sizeGb", pool.NamedPath(), disk.Name), Value: input.Of(strconv.Itoa(disk.SizeGB)),
				Why: "a volume cannot shrink", OnceBuilt: true, Grows: true,
			})
		}
		if len(pool.DataDisks) > 0 {
			frozen = append(frozen, providers.Frozen{
				Path: pool.NamedPath() + ".zones", Value: joined(input.ListOf(pool.Zones...)), Why: "the pool's data disks cannot move (add a pool in the new zones)",
			})
		}
	}
	return frozen
}

func joined[T any](list input.List[T]) input.Value[string] {
	var texts []string
	for _, entry := range list.Known() {
		texts = append(texts, fmt.Sprint(entry))
	}
	return input.Value[string]{V: strings.Join(texts, ", "), Unknown: list.Unknown(), Secret: list.Secret()}
}

func guardedNodes(c *plan.Cluster) (nodes []steps.GuardedNodeArgs) {
	for _, node := range c.Nodes {
		guarded := steps.GuardedNodeArgs{Name: node.Hostname, Role: node.Pool.Role}
		if node.Machine != nil {
			guarded.Path, guarded.Address = node.Machine.Path, providers.StringOutput(node.Machine.Address)
		}
		if node.Machine != nil || node.Pool.Role == plan.ControlPlane {
			nodes = append(nodes, guarded)
		}
	}
	return nodes
}
