package providers

import (
	"encoding/json"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/hatalos/pulumi-hatalos/internal/input"
)

// Document awaits an input that is either text or a structure, which it returns as JSON.
func (in *Inputs) Document(path string, given pulumi.Input) input.Value[string] {
	if given == nil {
		return input.Value[string]{}
	}
	value := await[any](in, path, pulumi.ToOutput(given))
	if text, isText := value.V.(string); isText || value.V == nil {
		return input.Derive(value, text)
	}
	encoded, err := json.Marshal(value.V)
	if err != nil {
		in.Addf(path, "it cannot be written as JSON; use only mappings, lists, strings, numbers and booleans")
	}
	return input.Derive(value, string(encoded))
}
