package tools

import (
	"context"
	"errors"
	"os"
	"path/filepath"
)

// Release is the plugin as a release of this repository had it. It needs the repository's history.
type Release struct{ Version, Commit string }

// Command implements [Tool].
func (r Release) Command() string { return "hatalos-" + r.Version }

// Provide implements [Tool]. The program keeps the plugin's name, in a folder of its own.
func (r Release) Provide(ctx context.Context) (string, error) {
	root, err := Root()
	if err != nil {
		return "", err
	}
	dir, err := Cached(ctx, r.Command(), r.Commit, func(dir string) error {
		Sayf("building release %s of the plugin", r.Version)
		source := filepath.Join(dir, "source")
		if err := Run(ctx, root, "git", "archive", "--prefix=source/", "--output", source+".tar", r.Commit); err != nil {
			return err
		}
		if err := Run(ctx, dir, "tar", "--extract", "--file", source+".tar"); err != nil {
			return err
		}
		built := Module{Package: "."}.build(ctx, source, filepath.Join(dir, Product.Name))
		return errors.Join(built, os.RemoveAll(source), os.Remove(source+".tar"))
	})
	return filepath.Join(dir, Product.Name), err
}
