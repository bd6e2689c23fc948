// Package kubernetes registers resources of the official Pulumi Kubernetes plugin by token. Its own SDK would add
// half a million lines to every Go program's build.
package kubernetes

import "github.com/pulumi/pulumi/sdk/v3/go/pulumi"

// PluginVersion is the plugin that serves these resources.
const PluginVersion = "4.24.0"

// Provider is a connection to one cluster.
type Provider struct{ pulumi.ProviderResourceState }

// NewProvider registers a provider that stays the same one for as long as it keeps its name.
func NewProvider(ctx *pulumi.Context, name string, kubeconfig pulumi.StringInput, opts ...pulumi.ResourceOption) (*Provider, error) {
	provider := &Provider{}
	return provider, register(ctx, "pulumi:providers:kubernetes", name, pulumi.Map{
		"kubeconfig": pulumi.ToSecret(pulumi.Sprintf("%s%s", kubeconfig, markExtension)),
		// Without it, a kubeconfig that is being renewed or names a new address looks like another cluster, and
		// everything is installed again and then uninstalled.
		"clusterIdentifier": pulumi.String(name),
		// An API that does not answer must not fail the refresh or the preview of the change that repairs it.
		"skipUpdateUnreachable": pulumi.Bool(true),
		// The opposite would forget every release during an outage, and then fail to install them over themselves.
		"deleteUnreachable": pulumi.Bool(false),
		// Otherwise new content replaces the object, which is gone for a moment.
		"enableSecretMutable":    pulumi.Bool(true),
		"enableConfigMapMutable": pulumi.Bool(true),
	}, provider, opts)
}

// Resource is a registered object or release.
type Resource struct {
	pulumi.CustomResourceState

	// Metadata is an object's.
	Metadata pulumi.MapOutput `pulumi:"metadata"`
	// Status is a release's, or that of an object that has one.
	Status pulumi.MapOutput `pulumi:"status"`
}

func register(ctx *pulumi.Context, token, name string, inputs pulumi.Map, resource pulumi.Resource, opts []pulumi.ResourceOption) error {
	return ctx.RegisterResource(token, name, inputs, resource, append([]pulumi.ResourceOption{pulumi.Version(PluginVersion)}, opts...)...)
}

// tree turns nested maps into inputs, so that an output among them hides nothing but itself from a preview.
func tree(value any) pulumi.Input {
	switch value := value.(type) {
	case pulumi.Input:
		return value
	case map[string]any:
		return branches(value)
	case []any:
		list := make(pulumi.Array, len(value))
		for i, entry := range value {
			list[i] = tree(entry)
		}
		return list
	default:
		return pulumi.Any(value)
	}
}

func branches(fields map[string]any) pulumi.Map {
	converted := make(pulumi.Map, len(fields))
	for key, value := range fields {
		converted[key] = tree(value)
	}
	return converted
}
