package stack

import (
	"context"
	"os/exec"
	"path"
	"slices"

	"github.com/hatalos/pulumi-hatalos/tests/lab/tools"
)

// TalosPlugin is the stand-in for the Talos plugin.
var TalosPlugin = tools.Checkout{Name: "pulumi-resource-talos", Dir: "tests/lab/cmd/pulumi-resource-talos"}

// Tools returns what it takes to deploy a cluster onto the lab's machines, and then more.
func Tools(more ...tools.Tool) []tools.Tool {
	return slices.Concat(ClientTools(), tools.Machines(), more)
}

// ClientTools returns what it takes to deploy a cluster and talk to it, without the lab's machines.
func ClientTools() []tools.Tool {
	return []tools.Tool{tools.Pulumi, tools.YAMLHost, goHost{}, TalosPlugin, tools.Talosctl, tools.Kubectl, tools.Product}
}

// GoExample is the compiled program of a Go project under examples/. The lab has no network to build it with, so a
// suite that runs the example names it among its tools.
func GoExample(name string) tools.Tool {
	return tools.Checkout{Name: "example-" + name, Dir: path.Join("examples", name)}
}

// goHost is Pulumi's Go language host if that is installed, and else the stand-in.
type goHost struct{}

func (goHost) Command() string { return "pulumi-language-go" }

func (h goHost) Provide(ctx context.Context) (string, error) {
	if installed, err := exec.LookPath(h.Command()); err == nil {
		return installed, nil
	}
	return tools.Checkout{Name: h.Command(), Dir: "tests/lab/cmd/pulumi-language-go"}.Provide(ctx)
}
