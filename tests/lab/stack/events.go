package stack

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
)

// Events are the engine's reports, oldest first.
type Events []apitype.EngineEvent

// Step is one operation on one resource.
type Step struct {
	Op apitype.OpType
	// Type is a token, such as hatalos:index:Rollout.
	Type string
	Name string
}

func stepOf(metadata apitype.StepEventMetadata) Step {
	return Step{Op: metadata.Op, Type: metadata.Type, Name: metadata.URN[strings.LastIndex(metadata.URN, "::")+2:]}
}

// Planned returns the steps of a preview that would change something.
func (events Events) Planned() []Step { return events.begun(true) }

// Changes returns the steps of an update that set out to change something, in the order in which they began.
func (events Events) Changes() []Step { return events.begun(false) }

func (events Events) begun(planning bool) []Step {
	passive := []apitype.OpType{apitype.OpSame, apitype.OpRead, apitype.OpRefresh}
	var steps []Step
	for _, event := range events {
		if e := event.ResourcePreEvent; e != nil && e.Planning == planning && !slices.Contains(passive, e.Metadata.Op) {
			steps = append(steps, stepOf(e.Metadata))
		}
	}
	return steps
}

// Started reports whether an update has begun to change a resource of the type.
func (events Events) Started(resourceType string) bool {
	return slices.ContainsFunc(events.Changes(), func(step Step) bool { return step.Type == resourceType })
}

// Completed reports whether an update has finished changing a resource of the type.
func (events Events) Completed(resourceType string) bool {
	return slices.ContainsFunc(events, func(event apitype.EngineEvent) bool {
		e := event.ResOutputsEvent
		return e != nil && !e.Planning && e.Metadata.Type == resourceType && e.Metadata.Op != apitype.OpSame
	})
}

// Errors returns the text of all error diagnostics.
func (events Events) Errors() string {
	return events.messages(func(d *apitype.DiagnosticEvent) bool { return d.Severity == "error" })
}

// Warnings returns the text of all warnings, but for Pulumi's remarks on finding a plugin on PATH.
func (events Events) Warnings() string {
	return events.messages(func(d *apitype.DiagnosticEvent) bool {
		return d.Severity == "warning" && !strings.Contains(d.Message, pathRemark)
	})
}

// Statuses returns everything that was shown in a resource's status line.
func (events Events) Statuses() string {
	return events.messages(func(d *apitype.DiagnosticEvent) bool { return d.Ephemeral })
}

func (events Events) messages(wanted func(*apitype.DiagnosticEvent) bool) string {
	var text strings.Builder
	for _, event := range events {
		if d := event.DiagnosticEvent; d != nil && wanted(d) {
			text.WriteString(strings.TrimSpace(d.Message) + "\n")
		}
	}
	return text.String()
}

// eventLog collects events from a pipe. A file would not do: Pulumi truncates it between preview and update.
type eventLog struct {
	mu     sync.Mutex
	events Events
}

// follow reads until the end, or a line that a kill has cut short, and keeps a copy of the text.
func (l *eventLog) follow(pipe io.Reader, copyPath string) error {
	var text bytes.Buffer
	decoder := json.NewDecoder(io.TeeReader(pipe, &text))
	for {
		var event apitype.EngineEvent
		if err := decoder.Decode(&event); errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return os.WriteFile(copyPath, text.Bytes(), 0o600)
		} else if err != nil {
			return fmt.Errorf("reading engine events: %w", err)
		}
		l.mu.Lock()
		l.events = append(l.events, event)
		l.mu.Unlock()
	}
}

func (l *eventLog) read() Events {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.events
}
