// Package install puts charts and objects into a cluster.
package install

import (
	"encoding/json"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/hatalos/pulumi-hatalos/internal/addons"
	"github.com/hatalos/pulumi-hatalos/internal/bindings/kubernetes"
	"github.com/hatalos/pulumi-hatalos/internal/chart"
	"github.com/hatalos/pulumi-hatalos/providers"
)

// Installer puts charts and objects into one cluster.
type Installer struct {
	scope    providers.Scope
	provider *kubernetes.Provider
	cluster  pulumi.Resource
}

// New registers a Kubernetes provider. Nothing is uninstalled in a deployment that also deletes the
// resource given as cluster, so a destroy needs no working API. That resource may be nil.
func New(scope providers.Scope, kubeconfig pulumi.StringInput, cluster pulumi.Resource) (*Installer, error) {
	provider, err := kubernetes.NewProvider(scope.Ctx, scope.Child("kubernetes"), kubeconfig, scope.Options()...)
	return &Installer{scope: scope, provider: provider, cluster: cluster}, err
}

// Options returns those of a resource that follows some others.
func (i *Installer) Options(after []pulumi.Resource) []pulumi.ResourceOption {
	opts := i.scope.Options(pulumi.Provider(i.provider), pulumi.DependsOn(after))
	if i.cluster != nil {
		opts = append(opts, pulumi.DeletedWith(i.cluster))
	}
	return opts
}

// Object registers an object as the child with the given key.
func (i *Installer) Object(key string, object kubernetes.Object, after ...pulumi.Resource) (*kubernetes.Resource, error) {
	return kubernetes.NewObject(i.scope.Ctx, i.scope.Child(key), object, i.Options(after)...)
}

// Release registers a release as the child with the given key. Its source and values are the package's defaults,
// which the user's overrides change.
func (i *Installer) Release(key string, release kubernetes.Release, overrides chart.Overrides, opts []pulumi.ResourceOption) (*kubernetes.Resource, error) {
	source := overrides.Source(chart.Source{Repository: release.Repository, Name: release.Chart, Version: release.Version})
	release.Repository, release.Version = source.Repository, source.Version

	own, _ := release.Values.(chart.Values)
	merged := chart.Merge(own, overrides.Values.V)
	if nulls := chart.Nulls(merged); len(nulls) > 0 {
		text, err := json.Marshal(nulls)
		if err != nil {
			return nil, err
		}
		release.Nulls = string(text)
	}
	release.Values = merged
	if overrides.Values.Unknown {
		release.Values = pulumi.UnsafeUnknownOutput(nil)
	}
	if overrides.Values.Secret {
		release.Values = pulumi.ToSecret(release.Values)
	}
	return kubernetes.NewRelease(i.scope.Ctx, i.scope.Child(key), release, opts...)
}

// Part registers a part of an add-on.
func (i *Installer) Part(part addons.Part, after []pulumi.Resource) (*kubernetes.Resource, error) {
	if part.Object != nil {
		return i.Object(part.Key, *part.Object, after...)
	}
	opts := i.Options(after)
	if part.Succeeds != "" {
		// Pulumi would delete a release of another name last, once this one works. As a replacement it goes first.
		opts = append(opts, pulumi.Aliases([]pulumi.Alias{{Name: pulumi.String(i.scope.Child(part.Succeeds))}}), pulumi.DeleteBeforeReplace(true))
	}
	return i.Release(part.Key, *part.Release, part.Overrides, opts)
}
