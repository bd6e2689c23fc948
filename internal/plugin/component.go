package plugin

import (
	"context"
	"maps"
	"reflect"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	engine "github.com/pulumi/pulumi/sdk/v3/go/common/resource/plugin"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/provider"
	rpc "github.com/pulumi/pulumi/sdk/v3/proto/go"

	"github.com/hatalos/pulumi-hatalos/internal/problem"
)

// Component is a component that programs in any language can construct.
type Component struct {
	Shape
	// Construct decodes the inputs and calls the Go constructor. The sources are where the inputs came from.
	Construct func(ctx *pulumi.Context, name string, inputs resource.PropertyMap, sources []pulumi.Resource,
		opts ...pulumi.ResourceOption) (pulumi.ComponentResource, error)
}

// NewComponent serves a Go constructor under a token.
func NewComponent[A any, R pulumi.ComponentResource](
	token string, constructor func(*pulumi.Context, string, *A, ...pulumi.ResourceOption) (R, error),
) Component {
	return Component{
		Shape: Shape{Token: token, Inputs: reflect.TypeFor[A](), Outputs: reflect.TypeFor[R]().Elem()},
		Construct: func(ctx *pulumi.Context, name string, inputs resource.PropertyMap, sources []pulumi.Resource,
			opts ...pulumi.ResourceOption,
		) (pulumi.ComponentResource, error) {
			var args A
			received := Received{Token: token, Problems: Decode(inputs, &args), Sources: sources}
			return constructor(ctx.WithValue(receivedKey{}, received), name, &args, opts...)
		},
	}
}

// Outputs returns a component's fields that have a pulumi tag.
func Outputs(component pulumi.ComponentResource) pulumi.Map {
	value, outputs := reflect.ValueOf(component).Elem(), pulumi.Map{}
	for _, field := range Fields(value.Type()) {
		outputs[field.Property] = pulumi.ToOutput(value.FieldByIndex(field.Index).Interface())
	}
	return outputs
}

// Received is what the plugin knows about a component's inputs that their Go form cannot hold.
type Received struct {
	Token string
	// Problems are those of decoding, for the constructor to report along with its own.
	Problems []problem.Problem
	Sources  []pulumi.Resource
}

type receivedKey struct{}

// ReceivedBy returns what the plugin passed to a component. It is zero in a Go program, and for
// a component inside the one that the plugin constructs.
func ReceivedBy(ctx *pulumi.Context, token string) Received {
	if received, ok := ctx.Value(receivedKey{}).(Received); ok && received.Token == token {
		return received
	}
	return Received{}
}

func (s *server) Construct(ctx context.Context, req *rpc.ConstructRequest) (*rpc.ConstructResponse, error) {
	i := slices.IndexFunc(s.pkg.Components, func(c Component) bool { return c.Token == req.GetType() })
	if i < 0 {
		return nil, s.unknownType(req.GetType())
	}
	options := wireOptions
	options.KeepOutputValues = true
	inputs, err := engine.UnmarshalProperties(req.GetInputs(), options)
	if err != nil {
		return nil, err
	}
	// The component's steps must run in this plugin, which the engine could not find again by name and version if it
	// came from a git URL or a mirror.
	if self := s.self.Load(); self != nil {
		providers := map[string]string{}
		maps.Copy(providers, req.GetProviders())
		providers[s.pkg.Name] = *self
		req.Providers = providers
	}
	// A refusal stays a plain error: for the SDK's property errors the engine prints the property's
	// value, and a patch or a bundle may hold keys without being marked secret.
	return provider.Construct(ctx, req, s.host.EngineConn(),
		func(ctx *pulumi.Context, _, name string, sdkInputs provider.ConstructInputs, opts pulumi.ResourceOption) (*provider.ConstructResult, error) {
			sources, err := sourcesOf(ctx.Context(), sdkInputs)
			if err != nil {
				return nil, err
			}
			component, err := s.pkg.Components[i].Construct(ctx, name, inputs, sources, opts)
			if err != nil {
				return nil, err
			}
			return provider.NewConstructResult(component)
		})
}

func sourcesOf(ctx context.Context, inputs provider.ConstructInputs) ([]pulumi.Resource, error) {
	properties, err := inputs.Map()
	if err != nil {
		return nil, err
	}
	var sources []pulumi.Resource
	for _, property := range properties {
		_, more, err := Await[any](ctx, pulumi.ToOutput(property))
		if err != nil {
			return nil, err
		}
		sources = append(sources, more...)
	}
	return sources, nil
}
