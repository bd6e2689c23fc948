// Package fabric is the lab's hardware: network namespaces, the switches between them, filters, balancers, name
// resolution and machines. It knows no cloud; a cloud's fabric reads that cloud's API and builds with these parts.
//
// Everything here is safe for concurrent use and reports errors instead of failing a test, so that it can be driven
// from a goroutine. It must run inside the lab's isolation, where it may change the process's own network.
package fabric

import (
	"os"
	"sync/atomic"
)

// Fabric is the root of one lab's network.
type Fabric struct {
	// Operator is the namespace of this process, and so of Pulumi, kubectl and talosctl.
	Operator *Namespace
	// DNS answers in every namespace.
	DNS *DNS

	serial atomic.Uint32
}

// New takes over the process's network namespace. A process calls it once.
func New() (*Fabric, error) {
	handle, err := os.Open(threadNamespace)
	if err != nil {
		return nil, err
	}
	f := &Fabric{DNS: &DNS{}}
	f.Operator = &Namespace{fabric: f, name: "operator", handle: handle}
	return f, f.Operator.start()
}
