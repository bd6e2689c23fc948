package cluster

import (
	"cmp"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumix"
	"github.com/siderolabs/talos/pkg/machinery/config/generate/secrets"

	"github.com/hatalos/pulumi-hatalos/components/internal/install"
	"github.com/hatalos/pulumi-hatalos/internal/addons"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/desired"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/readiness"
	"github.com/hatalos/pulumi-hatalos/internal/pki"
	"github.com/hatalos/pulumi-hatalos/internal/steps"
	"github.com/hatalos/pulumi-hatalos/providers"
)

// installAddons returns the last step, and a kubeconfig that waits for it. What a program puts into the cluster then
// comes after the add-ons, and goes before them.
func (b booted) installAddons(site providers.Site, kubeconfig pulumi.StringOutput, after pulumi.Resource) (_ pulumi.StringOutput, last pulumi.Resource, err error) {
	c := b.spec.Plan
	if !c.Addons.Any() {
		return kubeconfig, after, nil
	}
	cloud, err := site.NewAddons(b.clusterID())
	if err != nil {
		return kubeconfig, nil, err
	}
	into, err := install.New(b.scope, b.atOwnAddress(kubeconfig), b.guard.GuardState)
	if err != nil {
		return kubeconfig, nil, err
	}

	// Nothing in the first stage waits for a Ready node, since it is what makes them Ready.
	foundation, rest := stage{name: "nodes-ready", nodes: b.nodes}, stage{name: "addons-ready"}
	for _, addon := range slices.Concat(cloud.Addons, addons.Portable(c, b.ingressAddress(), cloud.HasDefaultClass)) {
		if addon.Foundation {
			foundation.addons = append(foundation.addons, addon)
		} else {
			rest.addons = append(rest.addons, addon)
		}
	}
	done := append([]pulumi.Resource{after}, cloud.Rules...)
	for _, s := range []stage{foundation, rest} {
		if len(s.addons) == 0 {
			continue
		}
		if last, err = b.installStage(into, s, done); err != nil {
			return kubeconfig, nil, err
		}
		done = []pulumi.Resource{last}
	}

	if c.CloudController {
		// This step is deleted first, while the cloud controller and its credentials still work.
		last, err = steps.NewLeftoverCheck(b.scope.Ctx, b.scope.Child("leftover-check"),
			steps.LeftoverCheckArgs{Access: b.access(), OwnsNetwork: cloud.OwnsNetwork, CloudQuery: cloud.BalancerQuery}, b.after(last)...)
	}
	return once(last, kubeconfig), last, err
}

// stage is some add-ons that are installed side by side, and the nodes that must be Ready afterwards.
type stage struct {
	name   string
	addons []addons.Addon
	nodes  []Node
}

// installStage returns the step that waits for the stage to work.
func (b booted) installStage(into *install.Installer, s stage, before []pulumi.Resource) (pulumi.Resource, error) {
	args := steps.ReadinessArgs{
		Access: b.access(), Nodes: b.identify(s.nodes), Timeout: desired.Duration(b.spec.Plan.Addons.Timeout), Revisions: pulumi.Array{b.guard.Revision},
	}
	installed := slices.Clone(before)
	for _, addon := range s.addons {
		after := before
		for _, part := range addon.Parts {
			made, err := into.Part(part, after)
			if err != nil {
				return nil, err
			}
			after, installed = []pulumi.Resource{made}, append(installed, made)
			switch o := part.Object; {
			case o == nil:
				args.Workloads = append(args.Workloads, readiness.Workload{Namespace: part.Release.Namespace, Name: part.Release.Name})
				args.Revisions = append(args.Revisions, made.Status.MapIndex(pulumi.String("revision")))
			case o.APIVersion == "apps/v1" && !o.Patch:
				args.Workloads = append(args.Workloads, readiness.Workload{Namespace: o.Namespace, Name: o.Name})
				args.Revisions = append(args.Revisions, made.Metadata.MapIndex(pulumi.String("generation")))
			}
		}
	}
	return steps.NewReadiness(b.scope.Ctx, b.scope.Child(s.name), args, b.after(installed...)...)
}

// ingressAddress is where clients reach the first node of the ingress add-on. It is empty if there is none.
func (b booted) ingressAddress() pulumi.StringOutput {
	for _, n := range b.nodes {
		if slices.Contains(b.spec.Plan.Addons.Ingress.Pools, n.Pool) {
			return pulumix.Cast[pulumi.StringOutput](pulumix.Apply(n.Addresses(), func(held Addresses) string { return cmp.Or(held.Public, held.Own) }))
		}
	}
	return providers.OrEmpty(nil)
}

// atOwnAddress returns a kubeconfig that names the platform's address, since the user's DNS name may not exist yet.
func (b booted) atOwnAddress(kubeconfig pulumi.StringOutput) pulumi.StringOutput {
	return providers.Secret(pulumix.Apply3(kubeconfig, b.endpoint.ExternalURL, b.endpoint.AddressURL, strings.ReplaceAll))
}

// clusterID follows the secrets, so a cluster that is restored from a snapshot knows its load balancers again.
// It stays when their authorities are rotated.
func (b booted) clusterID() pulumi.StringOutput {
	id := pulumix.Apply2(b.keys.given, b.guard.FirstFingerprint, func(bundle *secrets.Bundle, first string) string {
		return b.spec.Plan.Name + "-" + cmp.Or(first, pki.Fingerprint(bundle)[:steps.ShortFingerprint])
	})
	return pulumi.Unsecret(pulumix.Cast[pulumi.StringOutput](id)).(pulumi.StringOutput)
}
