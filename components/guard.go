package components

import (
	"slices"
	"strconv"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/hatalos/pulumi-hatalos/internal/input"
	"github.com/hatalos/pulumi-hatalos/internal/pki"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
	"github.com/hatalos/pulumi-hatalos/internal/plugin"
	"github.com/hatalos/pulumi-hatalos/internal/steps"
	"github.com/hatalos/pulumi-hatalos/providers"
)

type guard struct {
	pulumi.CustomResourceState

	Contract pulumi.StringOutput `pulumi:"contract"`
	Revision pulumi.IntOutput    `pulumi:"revision"`
	Stack    pulumi.StringOutput `pulumi:"stack"`

	BootKubernetes   pulumi.StringOutput `pulumi:"bootKubernetes"`
	FirstFingerprint pulumi.StringOutput `pulumi:"firstFingerprint"`
}

// guardChanges registers Guard, and makes every later resource wait for its consent.
func (b *builder) guardChanges() error {
	b.facts = b.gatherFacts()
	metal := !b.plan.Platform.CreatesMachines
	inputs := properties(steps.GuardInputs{Metal: metal, PatchProblems: b.patchProblems}, b.facts)
	// The digest is secret because a short password in a patch could be guessed from it.
	inputs["digest"] = providers.StringOutput(input.Value[string]{V: b.digest, Unknown: b.plan.Unknown(), Secret: true})
	if metal && input.Given(b.suppliedSecrets) {
		inputs["authorities"] = b.authorities()
	}
	if snapshot := b.plan.Lifecycle.RestoreSnapshot; snapshot != "" {
		inputs["restore"] = properties(steps.Restore{Snapshot: snapshot}, pulumi.Map{"tokenId": b.ofSecrets(pki.TokenID)})
	}

	if err := plugin.AdviseIfMissing(b.scope.Ctx, b.component); err != nil {
		return err
	}
	b.guard = &guard{}
	err := b.scope.Ctx.RegisterResource(steps.Guard.Token, b.scope.Child("guard"), inputs, b.guard, b.scope.Protected(plugin.StepOptions()...)...)
	if b.scope.After = []pulumi.Resource{b.guard}; err != nil {
		return err
	}
	// This one serves a cluster that never got as far as the other.
	return b.checkKeys("first-key-check")
}

func (b *builder) gatherFacts() pulumi.Map {
	frozen := pulumi.Map{}
	for _, setting := range slices.Concat(frozenSettings(b.plan), b.frozen) {
		frozen[setting.Path] = properties(steps.FrozenSetting{Why: setting.Why, Secret: setting.Value.Secret, OnceBuilt: setting.OnceBuilt},
			pulumi.Map{"value": providers.StringOutput(setting.Value)})
	}
	supplied := input.Given(b.suppliedSecrets)
	return properties(steps.Facts{
		Versions:  plan.Versions{Talos: b.plan.Talos, Kubernetes: b.plan.Kubernetes},
		Endpoint:  steps.GuardedEndpoint{Kind: b.plan.Endpoint.Kind, Public: b.plan.Endpoint.Public},
		Protected: b.protect,
	}, pulumi.Map{
		"frozen": frozen,
		"nodes":  guardedNodes(b.plan),
		"secrets": properties(steps.SecretsIdentity{Supplied: supplied, Generated: !supplied},
			pulumi.Map{"fingerprint": b.ofSecrets(pki.Fingerprint), "lineage": b.ofSecrets(pki.Lineage)}),
	})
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
		{Path: "endpoint.kind", Value: input.Of(string(e.Kind)), Why: stranded},
		{Path: "endpoint.kubernetesPort", Value: input.Of(strconv.Itoa(e.KubernetesPort)), Why: stranded},
	}
	if c.Platform.CreatesMachines {
		frozen = append(frozen, providers.Frozen{Path: "network.nodeCidrs", Value: joined(c.Network.Nodes), Why: "every machine has its address from it"})
	}
	vip := input.Derive(e.VIP, "")
	if e.VIP.V.IsValid() {
		vip.V = e.VIP.V.String()
	}
	switch e.Kind {
	case plan.Octavia, plan.VIP:
		frozen = append(frozen, providers.Frozen{Path: "endpoint.vip", Value: vip, Why: stranded})
	case plan.DNS:
		frozen = append(frozen, providers.Frozen{Path: "endpoint.dnsName", Value: e.DNSName, Why: stranded})
	case plan.NLB, plan.ELB:
	}
	return frozen
}

func joined[T interface{ String() string }](list input.List[T]) input.Value[string] {
	var texts []string
	for _, entry := range list.Known() {
		texts = append(texts, entry.String())
	}
	return input.Value[string]{V: strings.Join(texts, ", "), Unknown: list.Unknown(), Secret: list.Secret()}
}

func guardedNodes(c *plan.Cluster) pulumi.Array {
	var nodes pulumi.Array
	for _, node := range c.Nodes {
		guarded := steps.GuardedNode{Name: node.Hostname, Role: node.Pool.Role}
		switch {
		case node.Machine != nil:
			guarded.Path = node.Machine.Path
			nodes = append(nodes, properties(guarded, pulumi.Map{"address": providers.StringOutput(node.Machine.Address)}))
		case node.Pool.Role == plan.ControlPlane:
			nodes = append(nodes, properties(guarded, nil))
		}
	}
	return nodes
}
