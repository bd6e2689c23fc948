package tools

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// System is a program that only the operating system's package manager can install.
type System struct {
	Name string
	// Package is its Debian package.
	Package string
}

// Command implements [Tool].
func (s System) Command() string { return s.Name }

// Provide implements [Tool].
func (s System) Provide(ctx context.Context) (string, error) {
	if path, err := s.find(); err == nil {
		return path, nil
	}
	if err := InstallDebianPackages(ctx, s.Package); err != nil {
		return "", err
	}
	return s.find()
}

func (s System) find() (path string, err error) {
	for _, dir := range []string{"", "/usr/sbin", "/sbin"} {
		if path, err = exec.LookPath(filepath.Join(dir, s.Name)); err == nil {
			break
		}
	}
	return path, err
}

// InstallDebianPackages installs them for root, and tells anyone else how.
func InstallDebianPackages(ctx context.Context, packages ...string) error {
	command := "apt-get install --yes --no-install-recommends " + strings.Join(packages, " ")
	if _, err := exec.LookPath("apt-get"); err != nil || os.Geteuid() != 0 {
		return fmt.Errorf("not installed; on Debian or Ubuntu, run: sudo %s", command)
	}
	cache, err := CacheDir()
	if err != nil {
		return err
	}
	// Suites start side by side, and apt fails if it meets another run's lock.
	return locked(ctx, filepath.Join(cache, "apt"), func() error {
		Sayf("running %s", command)
		return Run(ctx, cache, "sh", "-c", "apt-get update && DEBIAN_FRONTEND=noninteractive "+command)
	})
}
