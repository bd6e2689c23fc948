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
	Sayf("running %s", command)
	return apt(ctx, "", "DEBIAN_FRONTEND=noninteractive "+command)
}

// Debian is the folder into which some Debian packages are unpacked. They are not installed. It needs root.
type Debian struct {
	Name     string
	Packages []string
}

// Command implements [Tool].
func (d Debian) Command() string { return d.Name }

// Provide implements [Tool].
func (d Debian) Provide(ctx context.Context) (string, error) {
	packages := strings.Join(d.Packages, " ")
	return Cached(ctx, d.Name, packages, func(dir string) error {
		Sayf("unpacking Debian's %s into %s", packages, dir)
		return apt(ctx, dir, "apt-get download "+packages+` && for deb in *.deb; do dpkg-deb -x "$deb" . || exit; done && rm *.deb`)
	})
}

// apt runs a script in dir, with fresh package lists.
func apt(ctx context.Context, dir, script string) error {
	cache, err := CacheDir()
	if err != nil {
		return err
	}
	// Suites start side by side, and apt fails if it meets another run's lock.
	return locked(ctx, filepath.Join(cache, "apt"), func() error { return Run(ctx, dir, "sh", "-c", "apt-get update && "+script) })
}
