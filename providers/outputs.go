package providers

import (
	"fmt"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumix"

	"github.com/hatalos/pulumi-hatalos/internal/input"
	"github.com/hatalos/pulumi-hatalos/internal/plugin"
)

// StringOutput turns an awaited value back into an output, as text and with its marks.
func StringOutput[T any](value input.Value[T]) pulumi.StringOutput {
	output := pulumi.String(fmt.Sprint(value.V)).ToStringOutput()
	if value.Unknown {
		output = plugin.Unknown()
	}
	if value.Secret {
		output = pulumi.ToSecret(output).(pulumi.StringOutput)
	}
	return output
}

// StringArray is StringOutput for each entry of a list.
func StringArray[T any](list input.List[T]) pulumi.StringArray {
	array := make(pulumi.StringArray, len(list))
	for i, entry := range list {
		array[i] = StringOutput(entry)
	}
	return array
}

// OrEmpty makes an input that does not apply read like an empty string.
func OrEmpty(given pulumi.StringInput) pulumi.StringOutput {
	if given == nil {
		given = pulumi.String("")
	}
	return given.ToStringOutput()
}

// Optional leaves out a setting that the user did not give.
func Optional[T comparable](value input.Value[T]) pulumi.StringInput {
	if !input.Given(value) {
		return nil
	}
	return StringOutput(value)
}

// Secret marks a text as secret.
func Secret(text pulumix.Output[string]) pulumi.StringOutput {
	return pulumi.ToSecret(pulumix.Cast[pulumi.StringOutput](text)).(pulumi.StringOutput)
}

// Hosts returns some names and addresses without blanks and repeats.
func Hosts(hosts pulumi.StringArray) pulumi.StringArrayOutput {
	return hosts.ToStringArrayOutput().ApplyT(func(hosts []string) []string {
		kept := []string{} // A nil list would read as unknown.
		for _, host := range hosts {
			if host != "" && !slices.Contains(kept, host) {
				kept = append(kept, host)
			}
		}
		return kept
	}).(pulumi.StringArrayOutput)
}
