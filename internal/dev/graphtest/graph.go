// Package graphtest records the resources that a program registers under Pulumi's mocks.
package graphtest

import (
	"fmt"
	"maps"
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

// Secrets returns a secrets.yaml, which spares a mock the Talos plugin's part.
var Secrets = sync.OnceValue(func() string {
	bundle, err := secrets.NewBundle(secrets.NewClock(), config.TalosVersionCurrent)
	if err != nil {
		panic(err)
	}
	text, err := pki.EncodeBundle(bundle)
	if err != nil {
		panic(err)
	}
	return text
})

// Graph holds a program's resources under keys made of a type's last word and a name: "Subnet prod.subnet".
type Graph struct {
	T testing.TB

	mu        sync.Mutex
	resources map[string]pulumi.MockResourceArgs
}

// Kind returns the last word of a resource's or a function's token.
func Kind(token string) string { return token[strings.LastIndex(token, ":")+1:] }

// Record adds a resource and returns its key.
func (g *Graph) Record(args pulumi.MockResourceArgs) (string, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	key := Kind(args.TypeToken) + " " + args.Name
	if _, taken := g.resources[key]; taken {
		return "", fmt.Errorf("%s is registered twice", key)
	}
	if g.resources == nil {
		g.resources = map[string]pulumi.MockResourceArgs{}
	}
	g.resources[key] = args
	return key, nil
}

// Get returns a resource that must exist.
func (g *Graph) Get(key string) pulumi.MockResourceArgs {
	g.T.Helper()
	found, ok := g.resources[key]
	require.True(g.T, ok, "there is no %s", key)
	return found
}

// Inputs returns a resource's inputs as plain values.
func (g *Graph) Inputs(key string) map[string]any {
	g.T.Helper()
	return g.Get(key).Inputs.Mappable()
}

// Keys returns the sorted keys of the resources of some kinds, or of all.
func (g *Graph) Keys(kinds ...string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(g.resources)), func(key string) bool {
		return len(kinds) > 0 && !slices.Contains(kinds, strings.Fields(key)[0])
	})
}

// Dependencies returns the keys of what a resource waits for directly.
func (g *Graph) Dependencies(key string) []string {
	var keys []string
	for _, text := range g.Get(key).RegisterRPC.GetDependencies() {
		urn := resource.URN(text)
		keys = append(keys, Kind(string(urn.Type()))+" "+urn.Name())
	}
	return keys
}

// WaitsFor follows dependencies to any depth.
func (g *Graph) WaitsFor(key, other string) bool {
	g.T.Helper()
	g.Get(other)
	seen := map[string]bool{}
	for queue := []string{key}; len(queue) > 0; queue = queue[1:] {
		for _, dependency := range g.Dependencies(queue[0]) {
			if !seen[dependency] {
				seen[dependency], queue = true, append(queue, dependency)
			}
		}
	}
	return seen[other]
}
