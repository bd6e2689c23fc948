// Package diagnose waits for a cluster, and explains why it does not come up.
//
// A working cluster is a chain of stages, each needing those before it. The package gathers what the
// nodes say through the Talos API, and a pure verdict names the first broken stage, with its evidence
// and its fix.
package diagnose

import (
	"time"

	"golang.org/x/time/rate"

	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/desired"
	"github.com/hatalos/pulumi-hatalos/internal/talosclient"
)

// Stage is one step on the way to a working cluster.
type Stage int

// The stages, in order.
const (
	// TalosAPI is a node that answers with this cluster's certificate.
	TalosAPI Stage = iota + 1
	// Clock is a node whose time is in sync.
	Clock
	// Etcd is a healthy member of an etcd cluster that has quorum.
	Etcd
	// APIServer is a control plane whose kube-apiserver runs.
	APIServer
	// Endpoint is a balancer, VIP or name that leads the operator to an API server.
	Endpoint
	// Kubelet is a node that has reached the endpoint and registered.
	Kubelet
	// Initialized is a node that waits for no cloud controller.
	Initialized
)

// Goal is what a wait is for, and where to look when it is not reached.
type Goal struct {
	// What completes "waiting for", as in "cp-1 to rejoin etcd".
	What    string
	Timeout time.Duration
	Access  desired.Access
	// Talos is the client of the step that waits, whose connections a diagnosis shares.
	Talos *talosclient.Client
	// Nodes are those that should be alive, with the wanted configs, whose secrets are kept out of errors.
	// Concerned are those that the goal is about; none means all.
	Nodes     []desired.Node
	Concerned []desired.Node
	// UpTo is the last stage that the goal needs; later ones are never blamed. Zero means all.
	UpTo     Stage
	Reporter Reporter
	// Looks, from [NewLooks], is shared by the waits of one run. It may be nil.
	Looks *rate.Limiter
}

// NewLooks returns a limit under which any number of waits ask the nodes no more often than a single one.
func NewLooks() *rate.Limiter { return rate.NewLimiter(rate.Every(live.lookEvery), 1) }

// Reporter shows the user what a long step is doing.
type Reporter interface {
	// Status replaces the resource's status line.
	Status(message string)
	// Warn leaves a warning in the deployment's diagnostics.
	Warn(message string)
}
