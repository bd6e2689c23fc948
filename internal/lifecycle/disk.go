package lifecycle

import (
	"context"
	"fmt"

	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/cluster"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/probe"
)

// findDisk completes today's config of a machine for which the program names no disk.
func (m *machine) findDisk(ctx context.Context, api cluster.Machine) (err error) {
	// With no disk in its config, a machine refuses to install.
	path := ""
	if m.disks = nil; m.report != nil {
		path = m.report.Config.InstallDisk()
	} else if m.disks, err = probe.InstallCandidates(ctx, api); err != nil {
		return err
	}
	if len(m.disks) == 1 {
		path = m.disks[0].Path
	}
	if path != m.today.InstallDisk() {
		m.today, err = m.today.WithInstallDisk(path)
	}
	return err
}

// checkDisk refuses to guess which of several disks may be overwritten.
func (m *machine) checkDisk() error {
	if !m.blank || len(m.disks) < 2 {
		return nil
	}
	return fmt.Errorf("installDisk: %s (%s) has several disks, so it was sent no config; "+
		"set the machine's installDisk to the one that Talos may overwrite: %v", m, m.Address, m.disks)
}
