package components

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/hatalos/pulumi-hatalos/internal/bindings/kubernetes"
	"github.com/hatalos/pulumi-hatalos/internal/chart"
	"github.com/hatalos/pulumi-hatalos/providers"
)

// installer puts charts and objects into one cluster.
type installer struct {
	scope    providers.Scope
	provider *kubernetes.Provider
	cluster  pulumi.Resource
}

// newInstaller registers a Kubernetes provider. Nothing is uninstalled in a deployment that also deletes the
// resource given as cluster, so a destroy needs no working API. That resource may be nil.
func newInstaller(scope providers.Scope, kubeconfig pulumi.StringInput, cluster pulumi.Resource) (*installer, error) {
	provider, err := kubernetes.NewProvider(scope.Ctx, scope.Child("kubernetes"), kubeconfig, scope.Options()...)
	return &installer{scope: scope, provider: provider, cluster: cluster}, err
}

func (i *installer) options(after []pulumi.Resource) []pulumi.ResourceOption {
	opts := i.scope.Options(pulumi.Provider(i.provider), pulumi.DependsOn(after))
	if i.cluster != nil {
		opts = append(opts, pulumi.DeletedWith(i.cluster))
	}
	return opts
}

// object registers an object as the child with the given key.
func (i *installer) object(key string, object kubernetes.Object, after ...pulumi.Resource) (*kubernetes.Resource, error) {
	return kubernetes.NewObject(i.scope.Ctx, i.scope.Child(key), object, i.options(after)...)
}

// release registers a release as the child with the given key. Its source and values are the package's defaults,
// which the user's overrides change.
func (i *installer) release(key string, release kubernetes.Release, overrides chart.Overrides, opts []pulumi.ResourceOption) (*kubernetes.Resource, error) {
	source := overrides.Source(chart.Source{Repository: release.Repository, Name: release.Chart, Version: release.Version})
	release.Repository, release.Version = source.Repository, source.Version

	own, _ := release.Values.(chart.Values)
	release.Values = chart.Merge(own, overrides.Values.V)
	if overrides.Values.Unknown {
		release.Values = pulumi.UnsafeUnknownOutput(nil)
	}
	if overrides.Values.Secret {
		release.Values = pulumi.ToSecret(release.Values)
	}
	return kubernetes.NewRelease(i.scope.Ctx, i.scope.Child(key), release, opts...)
}
