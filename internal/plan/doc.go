// Package plan turns what a user wrote into a checked description of a cluster.
//
// It is pure: no Pulumi, no network. A Request holds the inputs as typed; Build normalises them,
// fills in defaults and reports every problem with its property path.
package plan
