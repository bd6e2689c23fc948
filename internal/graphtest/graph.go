// Package graphtest records the resources that a program registers with Pulumi's mocks.
// That shows a graph's shape; only the lab shows that a cluster comes up.
package graphtest

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/siderolabs/talos/pkg/machinery/config"
	"github.com/siderolabs/talos/pkg/machinery/config/generate/secrets"
	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/internal/pki"
)

// Graph knows each resource by its type's last word and its name, such as "Port prod.cp-1-port".
type Graph struct {
	T testing.TB
	// Outputs returns what a resource of a type has besides its inputs. It is optional, and called under a lock.
	Outputs func(kind string, args pulumi.MockResourceArgs) map[string]any
	// Invoke answers a function, named by its token's last word.
	Invoke func(function string, args map[string]any) (map[string]any, error)
	// Preview runs the program as a preview.
	Preview bool

	mu        sync.Mutex
	resources map[string]pulumi.MockResourceArgs
}

// Run runs a program, and forgets any earlier one.
func (g *Graph) Run(program pulumi.RunFunc) error {
	g.resources = map[string]pulumi.MockResourceArgs{}
	return pulumi.RunErr(program, pulumi.WithMocks("project", "stack", g), func(info *pulumi.RunInfo) { info.DryRun = g.Preview })
}

// NewResource implements pulumi.MockResourceMonitor.
func (g *Graph) NewResource(args pulumi.MockResourceArgs) (string, resource.PropertyMap, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	kind := lastWord(args.TypeToken)
	name := kind + " " + args.Name
	if _, taken := g.resources[name]; taken {
		return "", nil, fmt.Errorf("%s is registered twice", name)
	}
	g.resources[name] = args

	state := args.Inputs.Copy()
	if kind == "Guard" {
		state["contract"], state["revision"] = resource.NewProperty("v1.12"), resource.NewProperty(1.0)
	}
	if g.Outputs != nil {
		for property, value := range resource.NewPropertyMapFromMap(g.Outputs(kind, args)) {
			state[property] = value
		}
	}
	return args.Name + "-id", state, nil
}

// Call implements pulumi.MockResourceMonitor.
func (g *Graph) Call(args pulumi.MockCallArgs) (resource.PropertyMap, error) {
	if g.Invoke == nil {
		return nil, fmt.Errorf("nothing answers %s", args.Token)
	}
	result, err := g.Invoke(lastWord(args.Token), args.Args.Mappable())
	return resource.NewPropertyMapFromMap(result), err
}

// Get returns a resource, which must exist.
func (g *Graph) Get(name string) pulumi.MockResourceArgs {
	g.T.Helper()
	found, ok := g.resources[name]
	require.True(g.T, ok, "there is no %s", name)
	return found
}

// Inputs returns a resource's inputs as plain values.
func (g *Graph) Inputs(name string) map[string]any {
	g.T.Helper()
	return g.Get(name).Inputs.Mappable()
}

// Names returns the resources of some types, or of all, sorted.
func (g *Graph) Names(kinds ...string) []string {
	var names []string
	for name := range g.resources {
		if len(kinds) == 0 || slices.Contains(kinds, strings.Fields(name)[0]) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// Dependencies returns what a resource waits for directly.
func (g *Graph) Dependencies(name string) []string {
	var names []string
	for _, text := range g.Get(name).RegisterRPC.GetDependencies() {
		urn := resource.URN(text)
		names = append(names, lastWord(string(urn.Type()))+" "+urn.Name())
	}
	return names
}

// WaitsFor follows dependencies to any depth.
func (g *Graph) WaitsFor(name, other string) bool {
	g.Get(other)
	seen := map[string]bool{}
	for queue := []string{name}; len(queue) > 0; queue = queue[1:] {
		for _, dependency := range g.Dependencies(queue[0]) {
			if !seen[dependency] {
				seen[dependency], queue = true, append(queue, dependency)
			}
		}
	}
	return seen[other]
}

// Bundle returns the text of a secrets.yaml, which spares a test the Talos plugin's part.
var Bundle = sync.OnceValue(func() string {
	generated, err := secrets.NewBundle(secrets.NewClock(), config.TalosVersionCurrent)
	if err != nil {
		panic(err)
	}
	text, err := pki.EncodeBundle(generated)
	if err != nil {
		panic(err)
	}
	return text
})

func lastWord(token string) string { return token[strings.LastIndex(token, ":")+1:] }
