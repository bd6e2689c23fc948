package failover_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hatalos/pulumi-hatalos/tests/lab"
	"github.com/hatalos/pulumi-hatalos/tests/lab/tools"
)

const (
	moduleDir = "tests/lab/tools/metallb"
	module    = "go.universe.tf/metallb"
	// chartVersion is the one that the package asks for, and that of the module.
	chartVersion = "0.16.1"
)

var controllerProgram, speakerProgram = program("controller"), program("speaker")

func program(name string) tools.Module {
	return tools.Module{Name: "metallb-" + name, Dir: moduleDir, Package: module + "/" + name, GCFlags: []string{"all=-N -l -dwarf=false", "std="}}
}

// upstreamChart is MetalLB's chart, packed from its Go module.
type upstreamChart struct{}

func (upstreamChart) Command() string { return "metallb.tgz" }

func (c upstreamChart) Provide(ctx context.Context) (string, error) {
	root, err := tools.Root()
	if err != nil {
		return "", err
	}
	dir, err := tools.Cached(ctx, "metallb-chart", chartVersion, func(dir string) error {
		if err := tools.Run(ctx, filepath.Join(root, moduleDir), "go", "mod", "download", module); err != nil {
			return err
		}
		source, err := exec.CommandContext(ctx, "go", "-C", filepath.Join(root, moduleDir), "list", "-m", "-f", "{{.Dir}}", module).Output()
		if err != nil {
			return err
		}
		return tools.Run(ctx, filepath.Join(strings.TrimSpace(string(source)), "charts"), "tar", "-czf", filepath.Join(dir, c.Command()), "metallb")
	})
	return filepath.Join(dir, c.Command()), err
}

// serveChart returns the URL of a repository that has the chart.
func serveChart(b *testing.B, l *lab.Lab) string {
	routes := http.NewServeMux()
	routes.HandleFunc("/index.yaml", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, "{apiVersion: v1, entries: {metallb: [{apiVersion: v2, name: metallb, version: %s, urls: [metallb.tgz]}]}}", chartVersion)
	})
	routes.HandleFunc("/metallb.tgz", func(w http.ResponseWriter, r *http.Request) { http.ServeFile(w, r, l.Path(upstreamChart{})) })
	server := httptest.NewServer(routes)
	b.Cleanup(server.Close)
	return server.URL
}
