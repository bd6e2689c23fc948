// Command pulumi-resource-hatalos is the Pulumi plugin of the hatalos package.
package main

import (
	_ "embed"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"

	"github.com/hatalos/pulumi-hatalos/components"
	"github.com/hatalos/pulumi-hatalos/internal/bindings/kubernetes"
	"github.com/hatalos/pulumi-hatalos/internal/plugin"
	"github.com/hatalos/pulumi-hatalos/internal/release"
	"github.com/hatalos/pulumi-hatalos/internal/steps"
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
		Resources: steps.All(openstack.FindBalancers),
		Cleanup:   kubernetes.RemoveCopies,
	}
}

func main() {
	// Each pending output is a goroutine, whose stack every collection scans. A large cluster has thousands.
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(200)
	}
	if err := hatalos().Main(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}
