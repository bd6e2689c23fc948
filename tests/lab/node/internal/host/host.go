// Package host is what the parts of a node share during one boot: its hardware, its changing state, the resources
// it publishes, and its services, events and logs.
//
// Parts never call each other to pass news. Each writes what it learns into [State] and follows the rest of it,
// usually through [Supervise].
package host

import (
	"context"
	"fmt"
	"iter"
	"log"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/google/uuid"

	"github.com/hatalos/pulumi-hatalos/tests/lab/machine"
)

// NodeLog names the log of the node itself.
const NodeLog = "machined"

// Host is one boot of a machine.
type Host struct {
	Spec machine.Spec
	Disk Disk
	// Image is the Talos that is running.
	Image     machine.Image
	BootID    string
	Resources *Resources

	logDir string

	mu      sync.Mutex
	state   State
	changed chan struct{}
}

// New begins a boot of the given image.
func New(spec machine.Spec, image machine.Image) (*Host, error) {
	resources, err := newResources()
	if err != nil {
		return nil, fmt.Errorf("registering resources: %w", err)
	}
	h := &Host{
		Spec:      spec,
		Disk:      Disk{dir: spec.Dir},
		Image:     image,
		BootID:    uuid.NewString(),
		Resources: resources,
		logDir:    filepath.Join(spec.Dir, "logs", time.Now().UTC().Format("20060102T150405.000")),
		state:     State{Faults: spec.Faults},
		changed:   make(chan struct{}),
	}
	return h, os.MkdirAll(h.logDir, 0o700)
}

// State returns the present state.
func (h *Host) State() State {
	state, _ := h.snapshot()
	return state
}

func (h *Host) snapshot() (State, <-chan struct{}) {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.state, h.changed
}

// Update changes the state and wakes its followers. Snapshots share maps and slices, so change replaces those
// instead of editing them.
func (h *Host) Update(change func(*State)) {
	h.mu.Lock()
	defer h.mu.Unlock()
	change(&h.state)
	close(h.changed)
	h.changed = make(chan struct{})
}

// States yields the present state, and then the newest one after every change, until ctx ends.
func (h *Host) States(ctx context.Context) iter.Seq[State] {
	return func(yield func(State) bool) {
		for ctx.Err() == nil {
			state, changed := h.snapshot()
			if !yield(state) {
				return
			}
			select {
			case <-changed:
			case <-ctx.Done():
			}
		}
	}
}

// Await blocks until the state meets a condition. It reports false if ctx ends first.
func (h *Host) Await(ctx context.Context, met func(State) bool) bool {
	for state := range h.States(ctx) {
		if met(state) {
			return true
		}
	}
	return false
}

// Record adds to the machine's journal.
func (h *Host) Record(kind machine.EventKind, detail string) {
	h.RecordComponent(kind, "", detail)
}

// RecordComponent adds an event of one Kubernetes component to the machine's journal.
func (h *Host) RecordComponent(kind machine.EventKind, component, detail string) {
	log.Println("journal:", kind, component, detail)
	event := machine.Event{Time: time.Now(), Kind: kind, Component: component, Detail: detail}
	if err := machine.AppendEvent(h.Spec.Dir, event); err != nil {
		log.Println("writing the journal:", err)
	}
}

// LogPath is where this boot keeps the log of a service or container.
func (h *Host) LogPath(name string) string {
	return filepath.Join(h.logDir, filepath.Base(name)+".log")
}

// OpenLog opens a log for appending.
func (h *Host) OpenLog(name string) (*os.File, error) {
	return os.OpenFile(h.LogPath(name), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
}
