package metal_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hatalos/pulumi-hatalos/internal/dev/plantest"
	"github.com/hatalos/pulumi-hatalos/internal/input"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
	"github.com/hatalos/pulumi-hatalos/providers"
	"github.com/hatalos/pulumi-hatalos/providers/metal"
)

func TestWhatMetalCannotGiveAnEndpoint(t *testing.T) {
	for want, mistake := range map[string]func(*plan.EndpointRequest){
		"endpoint.vip: it is required":                   func(e *plan.EndpointRequest) { e.VIP = input.Of("") },
		"endpoint.public: metal has no public addresses": func(e *plan.EndpointRequest) { e.Public = new(true) },
		"access: metal has no firewall":                  func(e *plan.EndpointRequest) { e.TalosCIDRs = input.ListOf("10.5.0.1") },
	} {
		in, req := &providers.Inputs{}, plantest.MetalRequest()
		mistake(&req.Endpoint)
		backend := metal.Inspect(in, &metal.Args{})
		backend.CheckCluster(in, plan.Build(&in.List, req, backend.Describe()))
		assert.Len(t, in.Problems, 1, want)
		assert.ErrorContains(t, in.Err(), want)
	}
}
