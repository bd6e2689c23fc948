package kubernetes

import (
	"sync"
	"testing"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/internal/dev/official"
)

func TestTheBindingsFitTheOfficialSchema(t *testing.T) {
	var sent sentInputs
	require.NoError(t, pulumi.RunErr(func(ctx *pulumi.Context) error {
		_, err := NewProvider(ctx, "cluster", pulumi.String("kubeconfig"))
		require.NoError(t, err)
		for name, release := range map[string]Release{
			"awaited": {Repository: "https://charts.example", Values: map[string]any{}, Wait: time.Minute, SkipCRDs: true},
			"oci":     {Repository: "oci://charts.example", Values: map[string]any{}},
		} {
			_, err = NewRelease(ctx, name, release)
			require.NoError(t, err)
		}
		patch := Namespace("kube-system", Privileged)
		patch.Patch, patch.Annotations = true, map[string]string{SkipAwait: "true"}
		for name, object := range map[string]Object{
			"namespace": Namespace("apps", Restricted), "patch": patch,
			"secret": Secret("apps", "key", "Opaque", pulumi.StringMap{"key": pulumi.String("value")}),
		} {
			_, err = NewObject(ctx, name, object)
			require.NoError(t, err)
		}
		return nil
	}, pulumi.WithMocks("project", "stack", &sent)))

	official.Check(t, "kubernetes-"+PluginVersion, append(sent.uses,
		official.Use{Token: "kubernetes:helm.sh/v3:Release", Side: "output", Path: "status", Type: "object"},
		official.Use{Token: "kubernetes:core/v1:Namespace", Side: "output", Path: "metadata", Type: "object"}))
}

// sentInputs is a mock that notes the name and type of each input.
type sentInputs struct {
	mu   sync.Mutex
	uses []official.Use
}

func (*sentInputs) Call(pulumi.MockCallArgs) (resource.PropertyMap, error) { return nil, nil }

func (s *sentInputs) NewResource(args pulumi.MockResourceArgs) (string, resource.PropertyMap, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.note(args.TypeToken, "", args.Inputs)
	return "id", nil, nil
}

func (s *sentInputs) note(token, prefix string, inputs resource.PropertyMap) {
	for key, value := range inputs {
		path := prefix + string(key)
		kind := kindOf(value)
		if path == "metadata" || path == "repositoryOpts" {
			kind = "object"
			s.note(token, path+".", value.ObjectValue())
		}
		s.uses = append(s.uses, official.Use{Token: token, Side: "input", Path: path, Type: kind})
	}
}

func kindOf(value resource.PropertyValue) string {
	switch {
	case value.IsSecret():
		return kindOf(value.SecretValue().Element)
	case value.IsArray():
		return "[]" + kindOf(value.ArrayValue()[0])
	case value.IsObject():
		for _, entry := range value.ObjectValue() {
			return "{}" + kindOf(entry)
		}
		return "{}any"
	case value.IsBool():
		return "boolean"
	case value.IsNumber():
		return "integer"
	default:
		return value.TypeString()
	}
}
