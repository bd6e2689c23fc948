package plugin_test

import (
	"context"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	engine "github.com/pulumi/pulumi/sdk/v3/go/common/resource/plugin"
	rpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/hatalos/pulumi-hatalos/internal/plugin"
	"github.com/hatalos/pulumi-hatalos/internal/problem"
)

const urn = "urn:pulumi:dev::test::test:index:Step::step"

type stepInputs struct {
	Word string `json:"word"`
	Seen int    `json:"seen"`
}

type stepOutputs struct {
	Key *string `json:"key" schema:"secret"`
}

type stepChange = plugin.Change[stepInputs, stepOutputs]

var wireOptions = engine.MarshalOptions{KeepUnknowns: true, KeepSecrets: true}

func serve(step plugin.Resource[stepInputs, stepOutputs]) rpc.ResourceProviderServer {
	step.Token = "test:index:Step"
	return plugin.Package{Name: "test", Resources: []plugin.Custom{step}}.Server(nil)
}

func wire(t *testing.T, properties object) *structpb.Struct {
	marshalled, err := engine.MarshalProperties(resource.NewPropertyMapFromMap(properties), wireOptions)
	require.NoError(t, err)
	return marshalled
}

func unwire(t *testing.T, marshalled *structpb.Struct) resource.PropertyMap {
	properties, err := engine.UnmarshalProperties(marshalled, wireOptions)
	require.NoError(t, err)
	return properties
}

func TestCheckAddsInputsAndKeepsTheProgramsMarks(t *testing.T) {
	server := serve(plugin.Resource[stepInputs, stepOutputs]{Check: func(change *stepChange, problems *problem.List) {
		change.New.Seen = change.Old.Seen + 1
		problems.Addf("word", "no")
	}})
	response, err := server.Check(t.Context(), &rpc.CheckRequest{Urn: urn, Olds: wire(t, object{"seen": 4}), News: wire(t, object{"word": secret})})
	require.NoError(t, err)
	assert.Equal(t, resource.PropertyMap{"word": secret, "seen": resource.NewProperty(5.0)}, unwire(t, response.GetInputs()))
	assert.Equal(t, "word: no", response.GetFailures()[0].GetReason())
}

func TestDiff(t *testing.T) {
	for _, c := range []struct {
		old, next any
		want      rpc.DiffResponse_DiffChanges
	}{
		{"hunter2", secret, rpc.DiffResponse_DIFF_NONE},
		{"other", secret, rpc.DiffResponse_DIFF_SOME},
		{nil, unknown, rpc.DiffResponse_DIFF_SOME},
	} {
		response, err := serve(plugin.Resource[stepInputs, stepOutputs]{}).Diff(t.Context(),
			&rpc.DiffRequest{Urn: urn, OldInputs: wire(t, object{"word": c.old}), News: wire(t, object{"word": c.next})})
		require.NoError(t, err)
		assert.Equal(t, c.want, response.GetChanges())
		assert.Empty(t, response.GetReplaces())
	}
}

func TestOutputsAreUnknownInAPreviewAndThenSecret(t *testing.T) {
	server := serve(plugin.Resource[stepInputs, stepOutputs]{Apply: func(_ context.Context, change *stepChange) (stepOutputs, error) {
		if change.Preview {
			return stepOutputs{}, nil
		}
		return stepOutputs{Key: &change.New.Word}, nil
	}})
	for preview, want := range map[bool]resource.PropertyValue{true: unknown, false: secret} {
		response, err := server.Create(t.Context(), &rpc.CreateRequest{Urn: urn, Properties: wire(t, object{"word": "hunter2"}), Preview: preview})
		require.NoError(t, err)
		assert.Equal(t, want, unwire(t, response.GetProperties())["key"])
	}
}

func TestCancelStopsAStep(t *testing.T) {
	var server rpc.ResourceProviderServer
	server = serve(plugin.Resource[stepInputs, stepOutputs]{Apply: func(ctx context.Context, _ *stepChange) (stepOutputs, error) {
		if _, err := server.Cancel(t.Context(), nil); err != nil {
			return stepOutputs{}, err
		}
		<-ctx.Done()
		return stepOutputs{}, ctx.Err()
	}})
	_, err := server.Create(t.Context(), &rpc.CreateRequest{Urn: urn})
	assert.ErrorIs(t, err, context.Canceled)
}
