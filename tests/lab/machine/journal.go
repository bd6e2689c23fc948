package machine

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

const journalFile = "journal.jsonl"

// EventKind says what happened to a machine.
type EventKind string

// The kinds of event. Each comment names what the event's Detail holds.
const (
	Booted         EventKind = "booted"          // the Talos version
	Maintenance    EventKind = "maintenance"     // nothing
	ConfigRejected EventKind = "config-rejected" // the reason
	ConfigApplied  EventKind = "config-applied"  // user-data, maintenance, no_reboot, reboot, staged or try
	Installed      EventKind = "installed"       // the installer image
	Running        EventKind = "running"         // nothing; the boot sequence has finished
	Bootstrapped   EventKind = "bootstrapped"    // "recover" if from a snapshot
	EtcdJoined     EventKind = "etcd-joined"     // nothing; the learner has become a voter
	EtcdUp         EventKind = "etcd-up"         // nothing; the first quorum read since etcd started
	EtcdLeft       EventKind = "etcd-left"       // nothing
	EtcdRemoved    EventKind = "etcd-removed"    // the name of the other member that this node removed
	EtcdSnapshot   EventKind = "etcd-snapshot"   // nothing
	Drained        EventKind = "drained"         // nothing; by the node itself, for an upgrade or a reset
	Upgrade        EventKind = "upgrade"         // the installer image; the request was accepted
	Reset          EventKind = "reset"           // graceful or forced; the request was accepted
	Reboot         EventKind = "reboot"          // api, config, install, upgrade or reset; services stop next
	PowerOff       EventKind = "power-off"       // api or reset; services stop next
	VIPAcquired    EventKind = "vip-acquired"    // the address
	VIPReleased    EventKind = "vip-released"    // the address
	// ComponentStarted is a start of the kubelet or a static pod with new settings or after a boot, and
	// ComponentReady its first readiness after that. Detail is the image's tag.
	ComponentStarted EventKind = "component-started"
	ComponentReady   EventKind = "component-ready"
)

// Event is one line of a machine's journal. All machines share a clock, so events of different machines compare.
type Event struct {
	Time time.Time `json:"time"`
	Kind EventKind `json:"kind"`
	// Component is kubelet, kube-apiserver, kube-controller-manager or kube-scheduler in a component's events.
	Component string `json:"component,omitempty"`
	Detail    string `json:"detail,omitempty"`
}

// AppendEvent adds to the journal in a machine's directory. The journal survives a reset.
func AppendEvent(dir string, event Event) error {
	line, err := json.Marshal(event)
	if err != nil {
		return err
	}
	file, err := os.OpenFile(filepath.Join(dir, journalFile), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(append(line, '\n'))
	return errors.Join(err, file.Close())
}

// ReadJournal returns a machine's events, oldest first. It is safe while the machine runs.
func ReadJournal(dir string) ([]Event, error) {
	data, err := os.ReadFile(filepath.Join(dir, journalFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	var events []Event
	for line := range bytes.Lines(data[:bytes.LastIndexByte(data, '\n')+1]) {
		var event Event
		if err := json.Unmarshal(line, &event); err != nil {
			return nil, fmt.Errorf("journal in %s: %w", dir, err)
		}
		events = append(events, event)
	}
	return events, nil
}
