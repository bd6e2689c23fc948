package liveconfig

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	talosconfig "github.com/siderolabs/talos/pkg/machinery/config/config"
	"github.com/siderolabs/talos/pkg/machinery/constants"
)

// encryption has each volume of the config, by its kind and name. That of a plain one is nil.
func (c *Config) encryption() map[string]talosconfig.EncryptionConfig {
	volumes := map[string]talosconfig.EncryptionConfig{}
	for _, label := range []string{constants.StatePartitionLabel, constants.EphemeralPartitionLabel} {
		volumes["VolumeConfig["+label+"]"] = c.provider.Machine().SystemDiskEncryption().Get(label)
	}
	for _, document := range c.provider.Documents() {
		volume, ok := document.(interface {
			talosconfig.NamedDocument
			Encryption() talosconfig.EncryptionConfig
		})
		if !ok {
			continue
		}
		if name := document.Kind() + "[" + volume.Name() + "]"; volume.Encryption() != nil || volumes[name] == nil {
			volumes[name] = volume.Encryption()
		}
	}
	return volumes
}

// LocksToState reports whether a volume's key rests on the partition that holds the config.
func (c *Config) LocksToState() bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(c.encryption())), func(e talosconfig.EncryptionConfig) bool {
		return e != nil && slices.ContainsFunc(e.Keys(), talosconfig.EncryptionKey.LockToSTATE)
	})
}

// Reformatted returns the volumes that only one of two configs encrypts. Talos converts no volume, and cannot mount
// such a one at its next boot.
func Reformatted(live, next *Config) (names []string) {
	after := next.encryption()
	for name, before := range live.encryption() {
		if then, kept := after[name]; kept && (before == nil) != (then == nil) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// CannotMount refuses what [Reformatted] has found, if anything.
func CannotMount(node string, volumes []string) error {
	if len(volumes) == 0 {
		return nil
	}
	return fmt.Errorf("%s has formatted %s already, and could not mount that once its encryption is turned on or off; undo the edit, "+
		"and make it for new machines: give a cloud pool a new name, or remove a metal machine with metal.resetOnRemoval and add it again",
		node, strings.Join(volumes, " and "))
}
