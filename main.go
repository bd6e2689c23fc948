// Command pulumi-resource-hatalos is the Pulumi plugin of the hatalos package.
package main

import (
	_ "embed"
	"fmt"
	"os"

	"github.com/hatalos/pulumi-hatalos/components"
	"github.com/hatalos/pulumi-hatalos/internal/plugin"
	"github.com/hatalos/pulumi-hatalos/internal/resources"
)

//go:generate go test -run TestGeneratedFilesAreCurrent . -update

// version is set by the linker in a release build.
var version = "0.1.0"

//go:embed schema.json
var schemaJSON string

func hatalos() plugin.Package {
	return plugin.Package{
		Name:    "hatalos",
		Version: version,
		Schema:  schemaJSON,
		Components: []plugin.Component{
			plugin.NewComponent(components.HATalosClusterToken, components.NewHATalosCluster),
			plugin.NewComponent(components.ApiEndpointPairToken, components.NewApiEndpointPair),
			plugin.NewComponent(components.TalosImageToken, components.NewTalosImage),
		},
		Resources: resources.All(),
	}
}

func main() {
	if err := hatalos().Main(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}
