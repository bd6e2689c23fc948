package tools

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
)

// Conda is a prebuilt program. It comes from conda-forge if micromamba is installed, and else from its makers.
type Conda struct {
	Name string
	// Packages are exact conda-forge packages, such as talosctl=1.12.6.
	Packages []string
	// File is the program's path in the installation; bin/<Name> if empty.
	File   string
	OnPath Probe
	// URL, if set, is the official download of the bare program. ChecksumURL then holds its SHA-256: alone, or in the
	// format of sha256sum.
	URL, ChecksumURL string
}

// Command implements [Tool].
func (c Conda) Command() string { return c.Name }

// Provide implements [Tool].
func (c Conda) Provide(ctx context.Context) (string, error) {
	if found, ok := c.OnPath.find(ctx, c.Name); ok {
		return found, nil
	}
	file := c.File
	if file == "" {
		file = filepath.Join("bin", c.Name)
	}
	packages := strings.Join(c.Packages, " ")
	dir, err := Cached(ctx, c.Name, packages, func(dir string) error {
		prefix := filepath.Join(dir, "env")
		if _, err := exec.LookPath("micromamba"); err == nil {
			Sayf("installing %s from conda-forge into %s", packages, dir)
			args := []string{"create", "--yes", "--quiet", "--prefix", prefix, "--override-channels", "-c", "conda-forge"}
			return Run(ctx, dir, "micromamba", append(args, c.Packages...)...)
		}
		const advice = "install micromamba (https://mamba.readthedocs.io), with which the lab gets %s from conda-forge"
		if c.URL == "" {
			return fmt.Errorf(advice, packages)
		}
		Sayf("downloading %s", c.URL)
		if err := c.download(ctx, filepath.Join(prefix, file)); err != nil {
			return fmt.Errorf("%w\nput %s %s on PATH, or "+advice, err, c.Name, c.OnPath.Want, packages)
		}
		return nil
	})
	return filepath.Join(dir, "env", file), err
}

func (c Conda) download(ctx context.Context, target string) error {
	sums, err := get(ctx, c.ChecksumURL)
	if err != nil {
		return err
	}
	program, err := get(ctx, c.URL)
	if err != nil {
		return err
	}
	sum := sha256.Sum256(program)
	if got, want := hex.EncodeToString(sum[:]), publishedSum(string(sums), path.Base(c.URL)); got != want {
		return fmt.Errorf("%s has the SHA-256 %s, but %s says %q", c.URL, got, c.ChecksumURL, want)
	}
	if err := os.MkdirAll(filepath.Dir(target), 0o755); err != nil {
		return err
	}
	return os.WriteFile(target, program, 0o755)
}

func publishedSum(sums, file string) string {
	for line := range strings.Lines(sums) {
		fields := strings.Fields(line)
		if len(fields) == 1 || len(fields) == 2 && path.Base(strings.TrimPrefix(fields[1], "*")) == file {
			return fields[0]
		}
	}
	return ""
}

func get(ctx context.Context, url string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("GET %s: %s", url, response.Status)
	}
	return io.ReadAll(response.Body)
}
