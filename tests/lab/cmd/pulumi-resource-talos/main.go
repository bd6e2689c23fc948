// Command pulumi-resource-talos stands in for version 0.7.1 of the Talos plugin. It serves Secrets and Schematic, with
// the real plugin's shapes on the wire and its choices between update and replacement.
package main

import (
	"context"
	"fmt"
	"log"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/plugin"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/provider"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/protobuf/types/known/emptypb"
	"google.golang.org/protobuf/types/known/structpb"
)

const (
	secretsType   = "talos:machine/secrets:Secrets"
	schematicType = "talos:imageFactory/schematic:Schematic"
)

const schema = `{
  "name": "talos", "version": "0.7.1", "meta": {"moduleFormat": "(.*)(?:/[^/]*)"},
  "provider": {"inputProperties": {"imageFactoryUrl": {"type": "string"}}},
  "resources": {
    "` + secretsType + `": {
      "inputProperties": {"talosVersion": {"type": "string"}},
      "properties": {
        "talosVersion": {"type": "string"},
        "machineSecrets": {"$ref": "pulumi.json#/Any"},
        "clientConfiguration": {"$ref": "pulumi.json#/Any"}
      }
    },
    "` + schematicType + `": {
      "inputProperties": {"schematic": {"type": "string"}},
      "properties": {"schematic": {"type": "string"}}
    }
  }
}`

func main() {
	err := provider.Main("talos", func(*provider.HostClient) (pulumirpc.ResourceProviderServer, error) {
		return &server{factoryURL: "https://factory.talos.dev"}, nil
	})
	if err != nil {
		log.Fatal(err)
	}
}

type server struct {
	pulumirpc.UnimplementedResourceProviderServer
	factoryURL string
}

var wire = plugin.MarshalOptions{KeepUnknowns: true, KeepSecrets: true, SkipNulls: true}

func (*server) GetPluginInfo(context.Context, *emptypb.Empty) (*pulumirpc.PluginInfo, error) {
	return &pulumirpc.PluginInfo{Version: "0.7.1"}, nil
}

func (*server) GetSchema(context.Context, *pulumirpc.GetSchemaRequest) (*pulumirpc.GetSchemaResponse, error) {
	return &pulumirpc.GetSchemaResponse{Schema: schema}, nil
}

// DiffConfig never replaces the provider, which would replace its resources too.
func (*server) DiffConfig(context.Context, *pulumirpc.DiffRequest) (*pulumirpc.DiffResponse, error) {
	return &pulumirpc.DiffResponse{}, nil
}

func (s *server) Configure(_ context.Context, r *pulumirpc.ConfigureRequest) (*pulumirpc.ConfigureResponse, error) {
	if url := text(r.GetArgs(), "imageFactoryUrl"); url != "" {
		s.factoryURL = url
	}
	return &pulumirpc.ConfigureResponse{SupportsPreview: true}, nil
}

func (*server) Check(_ context.Context, r *pulumirpc.CheckRequest) (*pulumirpc.CheckResponse, error) {
	if r.GetType() != secretsType && r.GetType() != schematicType {
		return nil, fmt.Errorf("the lab's Talos plugin has no %s", r.GetType())
	}
	return &pulumirpc.CheckResponse{Inputs: r.GetNews()}, nil
}

func (*server) Diff(_ context.Context, r *pulumirpc.DiffRequest) (*pulumirpc.DiffResponse, error) {
	key, before, after := "schematic", text(r.GetOlds(), "schematic"), text(r.GetNews(), "schematic")
	if r.GetType() == secretsType {
		key, before, after = "talosVersion", talosVersion(r.GetOlds()), talosVersion(r.GetNews())
	}
	if before == after {
		return &pulumirpc.DiffResponse{Changes: pulumirpc.DiffResponse_DIFF_NONE}, nil
	}
	diff := &pulumirpc.DiffResponse{Changes: pulumirpc.DiffResponse_DIFF_SOME, Diffs: []string{key}}
	if r.GetType() == secretsType && isLower(after, before) {
		diff.Replaces = diff.Diffs
	}
	return diff, nil
}

func (s *server) Create(ctx context.Context, r *pulumirpc.CreateRequest) (*pulumirpc.CreateResponse, error) {
	switch {
	case r.GetType() == secretsType:
		state, err := newSecrets(talosVersion(r.GetProperties()), r.GetPreview())
		return &pulumirpc.CreateResponse{Id: idUnless(r.GetPreview(), "machine_secrets"), Properties: state}, err
	case r.GetPreview():
		return &pulumirpc.CreateResponse{Properties: r.GetProperties()}, nil
	default:
		id, err := postSchematic(ctx, s.factoryURL, text(r.GetProperties(), "schematic"))
		return &pulumirpc.CreateResponse{Id: id, Properties: r.GetProperties()}, err
	}
}

func idUnless(preview bool, id string) string {
	if preview {
		return ""
	}
	return id
}

// Update cannot change an id, so that of a Schematic goes stale, as with the real plugin.
func (s *server) Update(ctx context.Context, r *pulumirpc.UpdateRequest) (*pulumirpc.UpdateResponse, error) {
	state := r.GetNews()
	var err error
	switch {
	case r.GetType() == secretsType && r.GetPreview():
		state, err = newSecrets(talosVersion(r.GetNews()), true)
	case r.GetType() == secretsType:
		state, err = keepSecrets(r.GetOlds(), talosVersion(r.GetNews()))
	case !r.GetPreview():
		_, err = postSchematic(ctx, s.factoryURL, text(r.GetNews(), "schematic"))
	}
	return &pulumirpc.UpdateResponse{Properties: state}, err
}

func (*server) Read(_ context.Context, r *pulumirpc.ReadRequest) (*pulumirpc.ReadResponse, error) {
	properties := r.GetProperties()
	var err error
	if r.GetType() == secretsType {
		properties, err = keepSecrets(properties, talosVersion(properties))
	}
	return &pulumirpc.ReadResponse{Id: r.GetId(), Properties: properties, Inputs: r.GetInputs()}, err
}

func (*server) Delete(context.Context, *pulumirpc.DeleteRequest) (*emptypb.Empty, error) {
	return &emptypb.Empty{}, nil
}

func text(properties *structpb.Struct, key string) string {
	return properties.GetFields()[key].GetStringValue()
}
