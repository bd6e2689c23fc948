package components

import (
	"cmp"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumix"
	"github.com/siderolabs/talos/pkg/machinery/config/generate/secrets"

	"github.com/hatalos/pulumi-hatalos/internal/addons"
	"github.com/hatalos/pulumi-hatalos/internal/bindings/kubernetes"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/desired"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/leftovers"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/readiness"
	"github.com/hatalos/pulumi-hatalos/internal/pki"
	"github.com/hatalos/pulumi-hatalos/internal/steps"
	"github.com/hatalos/pulumi-hatalos/providers"
)

func (s *clusterSpec) checkAddons(in *providers.Inputs) {
	addons.CheckVersions(&in.List, s.plan)
	if host, ok := s.backend.(providers.AddonHost); ok {
		host.CheckAddons(in, s.plan)
	}
}

// installAddons works in two stages. Nothing in the first waits for a Ready node, since it is what makes them Ready.
func (b *builder) installAddons() error {
	if !b.plan.Addons.Any() {
		return nil
	}
	var cloud providers.CloudAddons
	var err error
	if host, ok := b.backend.(providers.AddonHost); ok {
		if cloud, err = host.NewAddons(b.scope, b.plan, b.site.IDs(), b.clusterID()); err != nil {
			return err
		}
	}
	into, err := newInstaller(b.scope, b.addonsKubeconfig(), b.guard)
	if err != nil {
		return err
	}
	b.done = slices.Concat(b.done, cloud.Rules)

	var foundation, rest []addons.Addon
	for _, addon := range slices.Concat(cloud.Addons, addons.Portable(b.plan, b.ingressAddress())) {
		if addon.Foundation {
			foundation = append(foundation, addon)
		} else {
			rest = append(rest, addon)
		}
	}
	if err := b.installStage(into, "nodes-ready", foundation, b.nodes); err != nil {
		return err
	}
	if err := b.installStage(into, "addons-ready", rest, nil); err != nil {
		return err
	}
	if err := b.watchBalancers(cloud); err != nil {
		return err
	}
	// What a program puts into the cluster then comes after the add-ons, and goes before them.
	b.component.Kubeconfig = b.onceDone(b.component.Kubeconfig)
	return nil
}

// ingressAddress is where clients reach the first node of the ingress add-on. It is empty if there is none.
func (b *builder) ingressAddress() pulumi.StringOutput {
	for _, n := range b.nodes {
		if slices.Contains(b.plan.Addons.Ingress.Pools, n.Pool) {
			return pulumix.Cast[pulumi.StringOutput](pulumix.Apply(n.addresses(), func(n Node) string { return cmp.Or(n.PublicAddress, n.Address) }))
		}
	}
	return orEmpty(nil)
}

// addonsKubeconfig names the platform's address, since the user's DNS name may not exist yet.
func (b *builder) addonsKubeconfig() pulumi.StringOutput {
	return secretString(pulumix.Apply3(b.component.Kubeconfig, b.pair.externalURL, b.pair.addressURL, strings.ReplaceAll))
}

// installStage installs some add-ons side by side, and then waits for them and for some nodes.
func (b *builder) installStage(into *installer, name string, stage []addons.Addon, nodes []*node) error {
	if len(stage) == 0 {
		return nil
	}
	before := b.done
	request := readiness.Request{Timeout: desired.Duration(b.plan.Addons.Timeout)}
	revisions := pulumi.Array{b.guard.Revision}
	for _, addon := range stage {
		after := before
		for _, part := range addon.Parts {
			made, err := into.part(part, after)
			if err != nil {
				return err
			}
			after, b.done = []pulumi.Resource{made}, append(slices.Clip(b.done), made)
			switch o := part.Object; {
			case o == nil:
				request.Workloads = append(request.Workloads, readiness.Workload{Namespace: part.Release.Namespace, Name: part.Release.Name})
				revisions = append(revisions, made.Status.MapIndex(pulumi.String("revision")))
			case o.APIVersion == "apps/v1" && !o.Patch:
				request.Workloads = append(request.Workloads, readiness.Workload{Namespace: o.Namespace, Name: o.Name})
				revisions = append(revisions, made.Metadata.MapIndex(pulumi.String("generation")))
			}
		}
	}
	return b.step(steps.Readiness.Token, name, properties(request, pulumi.Map{
		"access": b.access(), "nodes": b.nodeInputs(nodes, false), "revisions": revisions,
	}), &plainStep{})
}

// watchBalancers registers the step that is deleted first, while the cloud controller and its credentials still work.
func (b *builder) watchBalancers(cloud providers.CloudAddons) error {
	if !b.plan.CloudController {
		return nil
	}
	outputs := pulumi.Map{"access": b.access()}
	if cloud.Octavia != nil {
		outputs["octavia"] = cloud.Octavia
	}
	return b.step(steps.LeftoverCheck.Token, "leftover-check", properties(leftovers.Request{OwnsNetwork: cloud.OwnsNetwork}, outputs), &plainStep{})
}

// clusterID follows the secrets, so a cluster that is restored from a snapshot knows its load balancers again.
// It stays when their authorities are rotated.
func (b *builder) clusterID() pulumi.StringOutput {
	id := pulumix.Apply2(b.secrets, b.guard.FirstFingerprint, func(bundle *secrets.Bundle, first string) string {
		return b.plan.Name + "-" + cmp.Or(first, pki.Fingerprint(bundle)[:steps.ShortFingerprint])
	})
	return pulumi.Unsecret(pulumix.Cast[pulumi.StringOutput](id)).(pulumi.StringOutput)
}

// part registers a part of an add-on.
func (i *installer) part(part addons.Part, after []pulumi.Resource) (*kubernetes.Resource, error) {
	if part.Object != nil {
		return i.object(part.Key, *part.Object, after...)
	}
	opts := i.options(after)
	if part.Succeeds != "" {
		// Pulumi would delete a release of another name last, once this one works. As a replacement it goes first.
		opts = append(opts, pulumi.Aliases([]pulumi.Alias{{Name: pulumi.String(i.scope.Child(part.Succeeds))}}), pulumi.DeleteBeforeReplace(true))
	}
	return i.release(part.Key, *part.Release, part.Overrides, opts)
}
