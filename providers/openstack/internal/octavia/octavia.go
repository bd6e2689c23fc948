// Package octavia makes the calls to OpenStack's load balancer service for which Pulumi's provider has no means.
package octavia

import "github.com/hatalos/pulumi-hatalos/internal/plan"

// Kind is the endpoint that a load balancer serves.
var Kind = plan.Kind{Name: "octavia", Balanced: true, TakesVIP: true, Lends: true}

// Octavia's drivers, which it calls providers.
const (
	Amphora = "amphora"
	OVN     = "ovn"
)

// ServiceType is Octavia's in the catalog.
const ServiceType = "load-balancer"

// NamesOf returns the names under which clouds offer a driver, the usual one first.
func NamesOf(driver string) []string {
	if driver == Amphora {
		return []string{Amphora, "amphorav2", "octavia"}
	}
	return []string{driver}
}
