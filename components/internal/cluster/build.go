// Package cluster checks and builds an HATalosCluster. [Build] tells the story, and each of its steps has a file.
package cluster

import (
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumix"

	"github.com/hatalos/pulumi-hatalos/components/internal/endpoint"
	"github.com/hatalos/pulumi-hatalos/providers"
)

// Cluster is what a program gets of a cluster.
type Cluster struct {
	Kubeconfig, Talosconfig, Secrets, Handle pulumi.StringOutput
	Kubeconfigs, Talosconfigs                pulumi.StringMapOutput
	Endpoint                                 endpoint.Served
	Nodes                                    []Node
	IDs                                      providers.IDs
}

// Build registers a checked cluster. Each step waits for the resources that are passed to it last.
func Build(scope providers.Scope, spec Spec) (*Cluster, error) {
	keys, err := obtainSecrets(scope, spec.suppliedSecrets)
	if err != nil {
		return nil, err
	}
	extensionCheck, err := checkExtensions(scope, spec.Plan)
	if err != nil {
		return nil, err
	}
	scope.After = slices.Concat(scope.After, extensionCheck)
	guard, err := guardChanges(scope, spec, keys)
	if err != nil {
		return nil, err
	}
	scope.After, keys = []pulumi.Resource{guard.GuardState}, keys.rotated(guard)
	resize, err := beginResize(scope, spec, keys, guard)
	if err != nil {
		resize.booted(nil)
		return nil, err
	}
	scope.Rebuilds = resize.rebuilds
	place, nodes, err := buildMachines(scope, spec, keys, guard)
	if resize.booted(nodes); err != nil {
		return nil, err
	}
	served, err := serveEndpoint(place.endpoint, nodes)
	if err != nil {
		return nil, err
	}

	b := booted{scope, spec, keys, guard, place.schematics, served, nodes, resize.Count}
	credentials, err := b.issueCredentials()
	if err != nil {
		return nil, err
	}
	bootstrapped, err := b.bootstrap(credentials.admin)
	if err != nil {
		return nil, err
	}
	published, err := served.Publish(bootstrapped)
	if err != nil {
		return nil, err
	}
	rolledOut, err := b.rollOut(append(slices.Clip(published), bootstrapped)...)
	if err != nil {
		return nil, err
	}
	checked, err := b.checkEndpoint(rolledOut)
	if err != nil {
		return nil, err
	}
	kubeconfig, ready, err := b.installAddons(place.site, once(checked, credentials.admin.Kubeconfig), checked)
	if err != nil {
		return nil, err
	}
	if ready, err = b.scheduleBackups(ready); err != nil {
		return nil, err
	}
	// A destroy meets this step first, so that its refusal leaves the stack whole.
	if _, err := b.checkKeys("key-check", ready); err != nil {
		return nil, err
	}

	if nodes, err = b.shieldMachines(); err != nil {
		return nil, err
	}
	ids := place.site.IDs()
	return &Cluster{
		Kubeconfig: kubeconfig, Talosconfig: once(checked, credentials.admin.Talosconfig), Secrets: keys.text(), Handle: b.handle(kubeconfig, ids),
		Kubeconfigs: allOnce(checked, credentials.kubeconfigs), Talosconfigs: allOnce(checked, credentials.talosconfigs),
		Endpoint: served, Nodes: nodes, IDs: ids,
	}, nil
}

// once returns a secret that resolves after a step, and depends on it.
func once(step pulumi.Resource, secret pulumi.StringOutput) pulumi.StringOutput {
	return providers.Secret(pulumix.Apply2(secret, pulumix.MustConvertTyped[pulumi.URN](step.URN()), func(text string, _ pulumi.URN) string { return text }))
}
