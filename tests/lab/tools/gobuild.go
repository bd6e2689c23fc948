package tools

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
)

// Module is a Go program built in a small module of its own, so that its dependencies need not agree with anyone
// else's. It is built again only when a file in that module's directory changes.
type Module struct {
	Name string
	// Dir is the module's directory, from the top of the checkout.
	Dir string
	// Package is what to build there: an import path, or ".".
	Package string
	LDFlags string
	// GCFlags are values of -gcflags. Of those whose pattern matches a package, the last applies.
	GCFlags []string
	// Tags are build tags, with commas between them.
	Tags string
	// Static builds without cgo, for a program that runs where there is no C library.
	Static bool
	OnPath Probe
}

// Command implements [Tool].
func (m Module) Command() string { return m.Name }

// Provide implements [Tool].
func (m Module) Provide(ctx context.Context) (string, error) {
	if path, ok := m.OnPath.find(ctx, m.Name); ok {
		return path, nil
	}
	root, err := Root()
	if err != nil {
		return "", err
	}
	source := filepath.Join(root, m.Dir)
	content, err := ContentKey(source)
	if err != nil {
		return "", err
	}
	key := fmt.Sprint(runtime.GOARCH, m.Package, m.LDFlags, strings.Join(m.GCFlags, " "), m.Tags, content)
	if m.Static {
		key += "static"
	}
	dir, err := Cached(ctx, m.Name, key, func(dir string) error {
		Sayf("building %s from source into %s; this happens once and can take minutes", m.Name, dir)
		return m.build(ctx, source, filepath.Join(dir, m.Name))
	})
	return filepath.Join(dir, m.Name), err
}

// ContentKey returns a key for [Cached] that changes with the name or content of any file under dir.
func ContentKey(dir string) (string, error) {
	var key strings.Builder
	files := os.DirFS(dir)
	err := fs.WalkDir(files, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := fs.ReadFile(files, path)
		fmt.Fprintf(&key, "%s %d %s", path, len(data), data)
		return err
	})
	return key.String(), err
}

// Checkout is a Go program of this repository. It is built into bin/lab, where the Go command leaves it alone until
// its source changes.
type Checkout struct {
	Name string
	// Dir is the directory of its main package, from the top of the checkout.
	Dir string
	// Static is as in [Module].
	Static bool
}

// Command implements [Tool].
func (c Checkout) Command() string { return c.Name }

// Provide implements [Tool].
func (c Checkout) Provide(ctx context.Context) (string, error) {
	root, err := Root()
	if err != nil {
		return "", err
	}
	path := filepath.Join(root, "bin", "lab", c.Name)
	return path, locked(ctx, path, func() error {
		if _, err := os.Stat(path); err != nil {
			Sayf("building %s from this checkout", c.Name)
		}
		return Module{Package: ".", Static: c.Static}.build(ctx, filepath.Join(root, c.Dir), path)
	})
}

func (m Module) build(ctx context.Context, dir, output string) error {
	args := []string{"go", "build", "-buildvcs=false", "-tags", m.Tags, "-ldflags", "-s -w " + m.LDFlags, "-o", output}
	for _, flags := range m.GCFlags {
		args = append(args, "-gcflags", flags)
	}
	if m.Static {
		args = append([]string{"CGO_ENABLED=0"}, args...)
	}
	return Run(ctx, dir, "env", append(args, m.Package)...)
}
