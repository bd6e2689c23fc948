package lifecycle

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/cluster"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/liveconfig"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/probe"
	"github.com/hatalos/pulumi-hatalos/internal/machineconfig"
)

// prepareConfig completes today's config with what only the machine can tell.
func (f *fleet) prepareConfig(ctx context.Context, m *machine, api cluster.Machine) (err error) {
	link := ""
	if m.FloatingVIP.IsValid() || m.known != nil && m.known.FloatingVIP.IsValid() {
		if link, err = probe.Link(ctx, api, m.Address); err != nil {
			return err
		}
	}
	if m.today == nil || link != m.link {
		if m.today, err = configOn(link, m.Node); err != nil {
			return err
		}
		m.link = link
	}
	if !f.access.Metal {
		return nil
	}
	if !m.DiskNamed {
		if err := m.findDisk(ctx, api); err != nil {
			return err
		}
	}
	if f.dropsExtensions || !strings.Contains(m.Config, machineconfig.EmptySchematic) {
		return nil
	}
	return m.keepSchematic(ctx, api)
}

// configOn returns a node's config, with a VIP that still lacks its link on the given one.
func configOn(link string, node cluster.Node) (*liveconfig.Config, error) {
	if !node.FloatingVIP.IsValid() {
		return liveconfig.Parse(node.Config)
	}
	text, err := machineconfig.WithVIP(node.Config, node.FloatingVIP, link)
	if err != nil {
		return nil, err
	}
	return liveconfig.Parse(text)
}

// keepSchematic spares a board the loss of the overlay and the firmware that it booted with.
func (m *machine) keepSchematic(ctx context.Context, api cluster.Machine) (err error) {
	var booted string
	if m.report != nil {
		booted = m.report.Schematic
	} else if booted, _, err = probe.Extensions(ctx, api); err != nil {
		return err
	}
	if booted = cmp.Or(booted, machineconfig.EmptySchematic); booted != m.today.Schematic() {
		m.today, err = m.today.WithSchematic(booted)
	}
	return err
}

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
