package liveconfig

import (
	"path"
	"slices"
	"strings"

	talosconfig "github.com/siderolabs/talos/pkg/machinery/config/config"
	"github.com/siderolabs/talos/pkg/machinery/config/types/v1alpha1"
	"github.com/siderolabs/talos/pkg/machinery/constants"
)

// InstallDisk is the path in machine.install.disk, which a selector overrides.
func (c *Config) InstallDisk() string { return c.provider.Machine().Install().Disk() }

// WithInstallDisk returns the config with another path in machine.install.disk.
func (c *Config) WithInstallDisk(path string) (*Config, error) {
	return c.withInstall(func(install *v1alpha1.InstallConfig) { install.InstallDisk = path })
}

// Installs returns what the config's installer puts on a machine, as <schematic>:v<version>.
func (c *Config) Installs() string { return path.Base(c.provider.Machine().Install().Image()) }

// Schematic returns that of the config's installer.
func (c *Config) Schematic() string {
	schematic, _, _ := strings.Cut(c.Installs(), ":")
	return schematic
}

// WithSchematic returns the config with the installer of another schematic.
func (c *Config) WithSchematic(schematic string) (*Config, error) {
	return c.withInstall(func(install *v1alpha1.InstallConfig) {
		install.InstallImage = strings.Replace(install.InstallImage, c.Schematic(), schematic, 1)
	})
}

func (c *Config) withInstall(edit func(*v1alpha1.InstallConfig)) (*Config, error) {
	provider, err := c.provider.PatchV1Alpha1(func(raw *v1alpha1.Config) error {
		edit(raw.MachineConfig.MachineInstall)
		return nil
	})
	if err != nil {
		return nil, errUnreadable
	}
	return From(provider)
}

// LocksToState reports whether a volume's key rests on the partition that holds the config.
func (c *Config) LocksToState() bool {
	encrypted := []talosconfig.EncryptionConfig{c.provider.Machine().SystemDiskEncryption().Get(constants.EphemeralPartitionLabel)}
	for _, document := range c.provider.Documents() {
		if volume, ok := document.(interface {
			Encryption() talosconfig.EncryptionConfig
		}); ok {
			encrypted = append(encrypted, volume.Encryption())
		}
	}
	return slices.ContainsFunc(encrypted, func(e talosconfig.EncryptionConfig) bool {
		return e != nil && slices.ContainsFunc(e.Keys(), talosconfig.EncryptionKey.LockToSTATE)
	})
}
