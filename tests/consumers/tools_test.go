package consumers

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/hatalos/pulumi-hatalos/tests/lab/tools"
)

var (
	node = tools.Conda{Name: "node", Packages: []string{"nodejs=22.22.3"}, OnPath: tools.Probe{Args: []string{"--version"}, Want: "v22."}}
	mypy = tools.Conda{Name: "mypy", Packages: []string{"mypy=2.3.0"}, OnPath: tools.Probe{Args: []string{"--version"}, Want: "mypy 2."}}
)

// offlineGo is the go command for a lab without a network. It has the user's caches, so that it compiles only what is
// new, and takes the module cache for its proxy.
type offlineGo struct{}

func (offlineGo) Command() string { return "go" }

func (offlineGo) Provide(ctx context.Context) (string, error) {
	root, err := tools.Root()
	if err != nil {
		return "", err
	}
	// The engine runs `go mod tidy`, which also needs the modules of other systems and of dependencies' tests. With
	// -diff it downloads them and writes nothing.
	err = errors.Join(tools.Run(ctx, root, "go", "mod", "tidy", "-diff"), tools.Run(ctx, root, "go", "mod", "download"), tools.Run(ctx, root, "go", "mod", "graph"),
		tools.Run(ctx, filepath.Join(root, "tools", "sdkgen"), "go", "list", "-deps"))
	if err != nil {
		return "", err
	}
	settings, err := exec.CommandContext(ctx, "go", "env", "GOROOT", "GOCACHE", "GOMODCACHE").Output()
	if err != nil {
		return "", err
	}
	values := strings.Split(string(settings), "\n")
	script := fmt.Sprintf(`#!/bin/sh
export GOROOT=%s GOCACHE=%s GOMODCACHE=%s GOSUMDB=off GOFLAGS=-buildvcs=false
GOPROXY="file://$GOMODCACHE/cache/download" exec "$GOROOT/bin/go" "$@"
`, shellQuote(values[0]), shellQuote(values[1]), shellQuote(values[2]))
	dir, err := tools.Cached(ctx, "go", script, func(dir string) error {
		return os.WriteFile(filepath.Join(dir, "go"), []byte(script), 0o755)
	})
	return filepath.Join(dir, "go"), err
}

func shellQuote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }

// nodeModules is the folder of the npm packages that testdata/node locks.
type nodeModules struct{}

func (nodeModules) Command() string { return "node_modules" }

func (n nodeModules) Provide(ctx context.Context) (string, error) {
	source := filepath.Join("testdata", "node")
	key, err := tools.ContentKey(source)
	if err != nil {
		return "", err
	}
	nodePath, err := node.Provide(ctx)
	if err != nil {
		return "", err
	}
	dir, err := tools.Cached(ctx, "npm", key, func(dir string) error {
		tools.Sayf("installing Pulumi's Node.js SDK and TypeScript into %s", dir)
		if err := os.CopyFS(dir, os.DirFS(source)); err != nil {
			return err
		}
		path := "PATH=" + filepath.Dir(nodePath) + string(os.PathListSeparator) + os.Getenv("PATH")
		return tools.Run(ctx, dir, "env", path, "npm", "ci", "--ignore-scripts", "--no-audit", "--no-fund")
	})
	return filepath.Join(dir, n.Command()), err
}
