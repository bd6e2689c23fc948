// Command endpointcheck is a Pulumi program with nothing but an EndpointCheck, whose inputs are in inputs.json.
package main

import (
	"encoding/json"
	"os"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
)

func main() {
	pulumi.Run(func(ctx *pulumi.Context) error {
		text, err := os.ReadFile("inputs.json")
		if err != nil {
			return err
		}
		var inputs map[string]any
		if err := json.Unmarshal(text, &inputs); err != nil {
			return err
		}
		var check struct{ pulumi.CustomResourceState }
		return ctx.RegisterResource("hatalos:index:EndpointCheck", "check", pulumi.ToMap(inputs), &check)
	})
}
