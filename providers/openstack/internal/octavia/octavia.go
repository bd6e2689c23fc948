// Package octavia names OpenStack's load balancer, and finds those that a cloud controller has made.
package octavia

import "github.com/hatalos/pulumi-hatalos/internal/plan"

// Kind is the endpoint that a load balancer serves.
var Kind = plan.Kind{Name: "octavia", Balanced: true, TakesVIP: true, Lends: true}

// Octavia's drivers, which it calls providers.
const (
	Amphora = "amphora"
	OVN     = "ovn"
)
