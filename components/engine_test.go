package components_test

import (
	"cmp"
	"errors"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"go.yaml.in/yaml/v4"

	"github.com/hatalos/pulumi-hatalos/internal/dev/graphtest"
)

// engine is a mock of Pulumi's, which keeps the graph of the last program that it ran.
type engine struct {
	*graphtest.Graph
	t       *testing.T
	preview bool
	// contract is what Guard remembers, if not the newest.
	contract string
}

func (e *engine) run(program pulumi.RunFunc) error {
	e.Graph = &graphtest.Graph{T: e.t}
	return pulumi.RunErr(program, pulumi.WithMocks("project", "stack", e), func(info *pulumi.RunInfo) { info.DryRun = e.preview })
}

func (e *engine) NewResource(args pulumi.MockResourceArgs) (string, resource.PropertyMap, error) {
	_, err := e.Record(args)
	state := args.Inputs.Copy()
	switch graphtest.Kind(args.TypeToken) {
	case "Guard":
		state["contract"] = resource.NewProperty(cmp.Or(e.contract, "v1.12"))
		state["bootKubernetes"] = resource.NewProperty("")
	case "Secrets":
		var bundle map[string]any
		err = errors.Join(err, yaml.Unmarshal([]byte(graphtest.Secrets()), &bundle))
		state["machineSecrets"] = resource.NewPropertyValueRepl(bundle, asInTheTalosPlugin, nil)
	}
	return args.Name + "-id", state, err
}

// asInTheTalosPlugin turns a key of secrets.yaml into the plugin's name for it.
func asInTheTalosPlugin(key string) (resource.PropertyKey, bool) {
	name, differs := map[string]resource.PropertyKey{
		"crt": "cert", "k8saggregator": "k8sAggregator", "k8sserviceaccount": "k8sServiceaccount",
		"bootstraptoken": "bootstrapToken", "secretboxencryptionsecret": "secretboxEncryptionSecret",
	}[key]
	return name, differs
}

func (*engine) Call(args pulumi.MockCallArgs) (resource.PropertyMap, error) {
	return nil, errors.New("metal needs no " + args.Token)
}
