package liveconfig

import (
	"github.com/siderolabs/talos/pkg/machinery/config/types/v1alpha1"

	"github.com/hatalos/pulumi-hatalos/internal/plan"
)

// InstallDisk is the path in machine.install.disk, which a selector overrides.
func (c *Config) InstallDisk() string { return c.provider.Machine().Install().Disk() }

// PicksDisk reports whether the config has a selector, or another disk than the one that stands in.
func (c *Config) PicksDisk() bool {
	return c.values["machine.install.diskSelector"] != "" || c.InstallDisk() != plan.DefaultInstallDisk
}

// WithInstallDisk returns the config with another path in machine.install.disk.
func (c *Config) WithInstallDisk(path string) (*Config, error) {
	provider, err := c.provider.PatchV1Alpha1(func(raw *v1alpha1.Config) error {
		raw.MachineConfig.MachineInstall.InstallDisk = path
		return nil
	})
	if err != nil {
		return nil, errUnreadable
	}
	return From(provider)
}
