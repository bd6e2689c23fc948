// Command pulumi-resource-hatalos is the Pulumi plugin of the hatalos package.
package main

import (
	"context"
	_ "embed"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"

	"github.com/hatalos/pulumi-hatalos/components"
	"github.com/hatalos/pulumi-hatalos/internal/adopt"
	"github.com/hatalos/pulumi-hatalos/internal/bindings/kubernetes"
	"github.com/hatalos/pulumi-hatalos/internal/plugin"
	"github.com/hatalos/pulumi-hatalos/internal/release"
	"github.com/hatalos/pulumi-hatalos/internal/steps"
	"github.com/hatalos/pulumi-hatalos/providers/metal"
	"github.com/hatalos/pulumi-hatalos/providers/openstack"
)

//go:generate go test -run TestGeneratedFilesAreCurrent . -update

//go:embed schema.json
var schemaJSON string

func hatalos() plugin.Package {
	_, thisFile, _, _ := runtime.Caller(0)
	return plugin.Package{
		Name:    release.Name,
		Version: release.VersionOf(filepath.Dir(thisFile)),
		Schema:  schemaJSON,
		Components: []plugin.Component{
			plugin.NewComponent(components.HATalosClusterToken, components.NewHATalosCluster),
			plugin.NewComponent(components.ApiEndpointPairToken, components.NewApiEndpointPair),
			plugin.NewComponent(components.TalosImageToken, components.NewTalosImage),
			plugin.NewComponent(components.ControlPlaneIngressToken, components.NewControlPlaneIngress),
			plugin.NewComponent(components.CertificateAuthorityToken, components.NewCertificateAuthority),
		},
		Resources: append(steps.All(openstack.FindBalancers), openstack.Steps()...),
		Cleanup:   kubernetes.RemoveCopies,
	}
}

func main() {
	// Each pending output is a goroutine, whose stack every collection scans. A large cluster has thousands.
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(200)
	}
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// run serves the engine, unless a user has given a command.
func run() error {
	if len(os.Args) > 1 && os.Args[1] == "adopt" {
		return adopt.Run(context.Background(), os.Args[2:], metal.Inspect(nil, &metal.Args{}).Describe(), os.Stdout, os.Stderr)
	}
	return hatalos().Main()
}
