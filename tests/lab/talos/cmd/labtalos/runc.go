package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/opencontainers/runtime-spec/specs-go"
)

// runc runs the real one, without the request for a lower OOM score that a user namespace cannot grant.
func runc(args []string) error {
	if i := slices.Index(args, "--bundle"); i >= 0 {
		if err := keepOOMScore(filepath.Join(args[i+1], "config.json")); err != nil {
			return err
		}
	}
	return syscall.Exec("/usr/libexec/runc", os.Args, os.Environ())
}

func keepOOMScore(path string) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	var spec specs.Spec
	if err := json.Unmarshal(text, &spec); err != nil {
		return err
	}
	if score := spec.Process.OOMScoreAdj; score == nil || *score >= 0 {
		return nil
	}
	spec.Process.OOMScoreAdj = nil
	if text, err = json.Marshal(spec); err != nil {
		return err
	}
	return os.WriteFile(path, text, 0o644)
}
