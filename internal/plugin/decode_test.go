package plugin_test

import (
	"encoding/json"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/internals"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/internal/plugin"
)

type poolArgs struct {
	Count         int                     `pulumi:"count"`
	Public        *bool                   `pulumi:"public"`
	Labels        map[string]string       `pulumi:"labels"`
	Size          pulumi.StringInput      `pulumi:"size"`
	ConfigPatches pulumi.StringArrayInput `pulumi:"configPatches" schema:"documents"`
}

type clusterArgs struct {
	TalosVersion string     `pulumi:"talosVersion"`
	Metal        *struct{}  `pulumi:"metal"`
	Workers      []poolArgs `pulumi:"workers"`
}

type object = map[string]any

var (
	unknown = resource.MakeComputed(resource.NewProperty(""))
	secret  = resource.MakeSecret(resource.NewProperty("hunter2"))
)

func decode(inputs object) (clusterArgs, []string) {
	var args clusterArgs
	var problems []string
	for _, p := range plugin.Decode(resource.NewPropertyMapFromMap(inputs), &args) {
		problems = append(problems, p.String())
	}
	return args, problems
}

func TestDecodeTakesWhatYAMLAndConfigGive(t *testing.T) {
	args, problems := decode(object{
		"talosVersion": 1.12, "metal": object{}, "__internal": object{},
		"workers": object{"count": " 3", "public": "No", "labels": object{"gpu": true, "rack": "7"}, "size": 42, "configPatches": object{"debug": true}},
	})
	require.Empty(t, problems)
	assert.Equal(t, clusterArgs{TalosVersion: "1.12", Metal: &struct{}{}, Workers: []poolArgs{{
		Count: 3, Public: new(false), Labels: map[string]string{"gpu": "true", "rack": "7"},
		Size: pulumi.String("42"), ConfigPatches: pulumi.StringArray{pulumi.String(`{"debug":true}`)},
	}}}, args)
}

func TestDecodeNamesEveryProblem(t *testing.T) {
	_, problems := decode(object{
		"talos_version": "1.12.6", "colour": "red", "metal": true,
		"workers": []any{
			object{"cuont": 3, "public": "maybe", "size": []any{"a"}},
			object{"count": 2.5, "labels": object{"owner": secret, "version": 1.10}},
			object{"count": unknown, "size\u00a0": 1},
			nil,
		},
	})
	assert.Equal(t, []string{
		"colour: there is no such input; use one of talosVersion, metal, workers",
		"metal: it is a bool; write a mapping of keys to values",
		"talos_version: there is no such input; did you mean talosVersion?",
		"workers[0].cuont: there is no such input; did you mean count?",
		"workers[0].public: write true or false",
		"workers[0].size: it is a list; write a string",
		"workers[1].count: write a whole number, like 3",
		"workers[1].labels.owner: it ends up in names and in plain state, so it cannot be a secret; pass a plain value",
		"workers[1].labels.version: it was read as the number 1.1, and YAML reads 1.10 as 1.1 and 010 as 8; put it in quotes",
		"workers[2].count: it decides which resources exist, so it cannot wait for another resource; write the value, or read it from config",
		`workers[2].size\u00a0: there is no such input; did you mean size?`,
		"workers[3]: it is empty, as a stray dash leaves it; fill it in, or remove it",
	}, problems)
}

func TestDecodeKeepsEachEntrysMarks(t *testing.T) {
	fromResource := resource.NewProperty(resource.Output{Element: resource.NewProperty("a"), Known: true, Secret: true})
	args, problems := decode(object{"workers": []any{object{"configPatches": []any{
		"plain", unknown, secret, fromResource, object{"token": secret}, object{"id": unknown},
	}}}})
	require.Empty(t, problems)

	type marks struct{ known, secret bool }
	var got []marks
	for _, entry := range args.Workers[0].ConfigPatches.(pulumi.StringArray) {
		awaited, err := internals.UnsafeAwaitOutput(t.Context(), entry.ToStringOutput())
		require.NoError(t, err)
		got = append(got, marks{awaited.Known, awaited.Secret})
	}
	assert.Equal(t, []marks{{true, false}, {false, false}, {true, true}, {true, true}, {true, true}, {false, false}}, got)
}

func FuzzDecode(f *testing.F) {
	for _, seed := range []string{
		`{"talosVersion": 1e400}`, `{"metal": [], "": {}, "workers": [null, [], {"count": -1e30, "labels": {"a": null}}]}`,
		`{"workers": {"size": "unknown", "public": "secret", "configPatches": [["secret"], {"a": "unknown"}, null]}}`,
	} {
		f.Add(seed)
	}
	marked := func(value any) (resource.PropertyValue, bool) {
		text, _ := value.(string)
		property, isMark := map[string]resource.PropertyValue{"unknown": unknown, "secret": secret}[text]
		return property, isMark
	}
	f.Fuzz(func(t *testing.T, text string) {
		var inputs object
		if json.Unmarshal([]byte(text), &inputs) != nil {
			return
		}
		for _, p := range plugin.Decode(resource.NewPropertyMapFromMapRepl(inputs, nil, marked), new(clusterArgs)) {
			assert.NotContains(t, p.Reason, "hunter2")
			assert.NotContains(t, p.String(), "\n")
		}
	})
}
