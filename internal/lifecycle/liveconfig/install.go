package liveconfig

import (
	"path"

	"strings"

	"github.com/siderolabs/talos/pkg/machinery/cel"
	"github.com/siderolabs/talos/pkg/machinery/config/types/v1alpha1"

	"github.com/hatalos/pulumi-hatalos/internal/machineconfig"
)

// InstallDisk is the path in machine.install.disk, which a selector overrides.
func (c *Config) InstallDisk() string { return c.provider.Machine().Install().Disk() }

// WithInstallDisk returns the config with another path in machine.install.disk.
func (c *Config) WithInstallDisk(path string) (*Config, error) {
	return c.withInstall(func(install *v1alpha1.InstallConfig) { install.InstallDisk = path })
}

// DiskSelector returns what the config asks of its install disk. It is nil where the config names the disk.
func (c *Config) DiskSelector() (*cel.Expression, error) {
	return c.provider.Machine().Install().DiskMatchExpression()
}

// SecureBoot reports whether the config's installer is a signed one.
func (c *Config) SecureBoot() bool {
	return strings.HasSuffix(path.Dir(c.provider.Machine().Install().Image()), machineconfig.SecureBootSuffix)
}

// WithSecureBoot returns the config with the signed form of its installer.
func (c *Config) WithSecureBoot() (*Config, error) {
	return c.withInstall(func(install *v1alpha1.InstallConfig) {
		install.InstallImage = path.Dir(install.InstallImage) + machineconfig.SecureBootSuffix + "/" + c.Installs()
	})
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
	return from(provider)
}
