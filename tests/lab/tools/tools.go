// Package tools finds, builds or installs the programs that the lab runs. It works before the lab is entered, while
// there is still a network. A package that needs another program declares a value of one of the types here and hands
// it to lab.Main.
package tools

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

// Tool is something that the lab needs on disk.
type Tool interface {
	// Command is the tool's name on the lab's PATH.
	Command() string
	// Provide returns the tool's path, after building or installing it if need be.
	Provide(ctx context.Context) (string, error)
}

// Probe recognises a suitable program on the user's PATH. The zero Probe accepts none.
type Probe struct {
	// Args make the program print its version.
	Args []string
	// Want is part of what the right version prints.
	Want string
}

func (p Probe) find(ctx context.Context, name string) (string, bool) {
	path, err := exec.LookPath(name)
	if err != nil || p.Want == "" {
		return "", false
	}
	cmd := exec.CommandContext(ctx, path, p.Args...)
	cmd.Env = append(os.Environ(), "PULUMI_SKIP_UPDATE_CHECK=true")
	out, err := cmd.CombinedOutput()
	return path, err == nil && strings.Contains(string(out), p.Want)
}

// Root returns the top of the checkout that holds the working directory.
func Root() (string, error) {
	dir, err := os.Getwd()
	if err != nil {
		return "", err
	}
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "tests", "lab", "tools")); err == nil {
			return dir, nil
		}
	}
	return "", errors.New("the lab runs only inside a checkout of pulumi-hatalos")
}

// CacheDir returns where tools are kept: $HATALOS_LAB_CACHE, or hatalos-lab in the user's cache directory.
func CacheDir() (string, error) {
	if dir := os.Getenv("HATALOS_LAB_CACHE"); dir != "" {
		return filepath.Abs(dir)
	}
	dir, err := os.UserCacheDir()
	return filepath.Join(dir, "hatalos-lab"), err
}

// Cached returns a directory that fill has populated, once for each key, however many processes ask at a time. The
// directory does not move afterwards, so fill may record its path. What an interrupted fill left is discarded.
func Cached(ctx context.Context, name, key string, fill func(dir string) error) (string, error) {
	cache, err := CacheDir()
	if err != nil {
		return "", err
	}
	sum := sha256.Sum256([]byte(key))
	dir := filepath.Join(cache, fmt.Sprintf("%s-%x", name, sum[:6]))
	return dir, locked(ctx, dir, func() error {
		complete := filepath.Join(dir, ".complete")
		if _, err := os.Stat(complete); err == nil {
			return nil
		}
		if err := errors.Join(os.RemoveAll(dir), os.MkdirAll(dir, 0o755)); err != nil {
			return err
		}
		if err := fill(dir); err != nil {
			return err
		}
		return os.WriteFile(complete, nil, 0o600)
	})
}

func locked(ctx context.Context, path string, work func() error) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	lock := flock.New(path + ".lock")
	if free, _ := lock.TryLock(); !free {
		Sayf("waiting for another process to prepare %s", filepath.Base(path))
		if _, err := lock.TryLockContext(ctx, 200*time.Millisecond); err != nil {
			return err
		}
	}
	return errors.Join(work(), lock.Unlock())
}

// Sayf tells the user what the lab is busy with.
func Sayf(format string, args ...any) {
	fmt.Fprintf(os.Stderr, "lab: "+format+"\n", args...)
}

// Run runs a command in dir, and shows its output only if it fails.
func Run(ctx context.Context, dir, name string, args ...string) error {
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", cmd, err, out)
	}
	return nil
}
