package components

import (
	"slices"
	"testing"

	"github.com/hatalos/pulumi-hatalos/providers"
)

// AddPlatform puts a platform into the table for one test. Every component of that test chooses it.
func AddPlatform[A any](t *testing.T, name string, args *A, inspect func(*providers.Inputs, *A) providers.Backend, ingress providers.IngressBackend) {
	before := platforms
	t.Cleanup(func() { platforms = before })
	platforms = append(slices.Clone(platforms), newPlatform(name, func(blocks) *A { return args }, inspect, ingress))
}
