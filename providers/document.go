package providers

import (
	"encoding/json"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/hatalos/pulumi-hatalos/internal/leaf"
)

// Document settles an input that is either text or a structure, which it returns as JSON.
func (in *Inputs) Document(path string, input pulumi.Input) leaf.Value[string] {
	if input == nil {
		return leaf.Value[string]{}
	}
	value := settle[any](in, path, pulumi.ToOutput(input))
	if text, isText := value.V.(string); isText || value.V == nil {
		return leaf.Derive(value, text)
	}
	encoded, err := json.Marshal(value.V)
	if err != nil {
		in.Addf(path, "it cannot be written as JSON; use only mappings, lists, strings, numbers and booleans")
	}
	return leaf.Derive(value, string(encoded))
}
