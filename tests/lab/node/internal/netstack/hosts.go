package netstack

import (
	"fmt"
	"log"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/siderolabs/talos/pkg/machinery/config"
	"golang.org/x/sys/unix"
)

const etcHosts = "/etc/hosts"

// hostsFile covers /etc/hosts, in the machine's own mount namespace, once a config has host entries.
type hostsFile struct {
	path    string
	entries string
	mounted bool
}

func (f *hostsFile) write(cfg config.Provider) error {
	entries := hostEntries(cfg)
	if entries == f.entries {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(f.path), 0o700); err != nil {
		return err
	}
	// The mount follows the inode, so the file is rewritten in place.
	if err := os.WriteFile(f.path, []byte("127.0.0.1 localhost\n::1 localhost\n"+entries), 0o644); err != nil {
		return err
	}
	if !f.mounted {
		if err := unix.Mount(f.path, etcHosts, "", unix.MS_BIND, ""); err != nil {
			return err
		}
	}
	f.entries, f.mounted = entries, true
	return nil
}

func (f *hostsFile) unmount() {
	if !f.mounted {
		return
	}
	if err := unix.Unmount(etcHosts, unix.MNT_DETACH); err != nil {
		log.Printf("uncovering %s: %v", etcHosts, err)
	}
}

// hostEntries are sorted by address as text, as in Talos. The order in the config means nothing.
func hostEntries(cfg config.Provider) string {
	if cfg == nil {
		return ""
	}
	names := map[string][]string{}
	for _, entry := range cfg.NetworkStaticHostConfig() {
		names[entry.IP()] = append(names[entry.IP()], entry.Aliases()...)
	}
	var text strings.Builder
	for _, address := range slices.Sorted(maps.Keys(names)) {
		fmt.Fprintln(&text, address, strings.Join(names[address], " "))
	}
	return text.String()
}
