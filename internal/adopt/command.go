// Package adopt reads a live cluster that something else has made, and writes the Pulumi YAML program that takes it
// over. It changes nothing in the cluster.
package adopt

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/hatalos/pulumi-hatalos/internal/plan"
)

const timeout = 5 * time.Minute

// Run is the plugin's adopt command. The platform is that of machines which exist already.
func Run(ctx context.Context, args []string, platform plan.Platform, stdout, stderr io.Writer) error {
	flags := flag.NewFlagSet("pulumi-resource-hatalos adopt", flag.ContinueOnError)
	flags.SetOutput(stderr)
	talosconfig := flags.String("talosconfig", "", "the `path` of an administrator's talosconfig (default: the one that talosctl uses)")
	contextName := flags.String("context", "", "the `name` of a context in it (default: its current one)")
	directory := flags.String("secrets-dir", ".", "the `folder` that gets the cluster's secrets, in files that only you can read")
	if err := flags.Parse(args); errors.Is(err, flag.ErrHelp) {
		return nil
	} else if err != nil {
		return err
	}
	if flags.NArg() > 0 {
		return errors.New("adopt takes no arguments; give the talosconfig as --talosconfig <path>")
	}

	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	live, err := read(ctx, *talosconfig, *contextName)
	if err != nil {
		return err
	}
	p, err := describe(live, platform)
	if err != nil {
		return err
	}
	text, err := p.text(*directory)
	if err != nil {
		return err
	}
	for _, secret := range p.secrets {
		if err := writeSecret(p.pathOf(secret, *directory), secret.text); err != nil {
			return err
		}
	}
	if _, err := io.WriteString(stdout, text); err != nil {
		return err
	}
	if err := p.verify(live, platform); err != nil {
		return fmt.Errorf("the program was printed, but it cannot be deployed as it is:\n%w", err)
	}
	return nil
}

// writeSecret never overwrites another file, which may hold the only keys of another cluster.
func writeSecret(path, text string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600) //nolint:gosec // The user names the folder.
	if errors.Is(err, fs.ErrExist) {
		if old, _ := os.ReadFile(path); string(old) == text { //nolint:gosec // As above.
			return os.Chmod(path, 0o600)
		}
		return fmt.Errorf("%s exists, and holds something else; move it, or choose another --secrets-dir", path)
	}
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	return errors.Join(err, file.Close())
}
