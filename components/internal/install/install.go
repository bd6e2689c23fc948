// Package install puts charts and objects into a cluster.
package install

import (
	"fmt"
	"strings"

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

// namedNulls keeps the warning short for a whole values file that was pasted in.
const namedNulls = 5

// Release registers a release as the child with the given key. Its source and values are the package's defaults,
// which the user's overrides change.
func (i *Installer) Release(key string, release kubernetes.Release, overrides chart.Overrides, opts []pulumi.ResourceOption) (*kubernetes.Resource, error) {
	source := overrides.Source(chart.Source{Repository: release.Repository, Name: release.Chart, Version: release.Version})
	release.Repository, release.Version = source.Repository, source.Version

	own, _ := release.Values.(chart.Values)
	merged, idleNulls := chart.Override(own, overrides.Values.V)
	if len(idleNulls) > 0 {
		where := " at " + strings.Join(idleNulls[:min(len(idleNulls), namedNulls)], ", ")
		if overrides.Values.Secret {
			where = ""
		}
		warning := fmt.Sprintf("the values of the chart %s have a null%s, which does nothing: Pulumi's Kubernetes provider cannot pass one to Helm. "+
			`To clear a default of the chart's, write "", [] or false`, release.Chart, where)
		if err := i.scope.Ctx.Log.Warn(warning, &pulumi.LogArgs{Resource: i.scope.Parent}); err != nil {
			return nil, err
		}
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
