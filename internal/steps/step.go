package steps

import (
	"context"

	"github.com/hatalos/pulumi-hatalos/internal/plugin"
)

// NoOutputs is the state of a resource that is only a step.
type NoOutputs struct{}

// finishStep replaces a step's last "waiting for" line, which Pulumi would otherwise show beside "created".
func finishStep(reporter plugin.Reporter, outcome string, err error) (NoOutputs, error) {
	if err == nil {
		reporter.Status(outcome)
	}
	return NoOutputs{}, err
}

func doNothing[I any](context.Context, *plugin.Change[I, NoOutputs]) (NoOutputs, error) {
	return NoOutputs{}, nil
}
