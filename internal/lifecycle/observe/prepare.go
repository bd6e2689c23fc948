package observe

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/desired"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/liveconfig"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/probe"
	"github.com/hatalos/pulumi-hatalos/internal/machineconfig"
	"github.com/hatalos/pulumi-hatalos/internal/talosclient"
)

// prepareConfig completes the desired config with what only the machine can tell.
func (f *Fleet) prepareConfig(ctx context.Context, n *Node, api talosclient.API) (err error) {
	link := ""
	if n.FloatingVIP.IsValid() || n.Last != nil && n.Last.FloatingVIP.IsValid() {
		if link, err = n.findLink(ctx, api); err != nil {
			return err
		}
	}
	if n.Desired == nil || link != n.link {
		if n.Desired, err = configOn(link, n.Node); err != nil {
			return err
		}
		n.link = link
	}
	if !f.Access.Metal {
		return nil
	}
	if err := n.findDisk(ctx, api); err != nil {
		return err
	}
	if err := n.keepSecureBoot(ctx, api); err != nil {
		return err
	}
	if n.dropsSchematic || !strings.Contains(n.Config, machineconfig.EmptySchematic) {
		return nil
	}
	return n.keepSchematic(ctx, api)
}

// findLink returns the link that has the machine's address, or will have it.
func (n *Node) findLink(ctx context.Context, api talosclient.API) (string, error) {
	if n.unmoved {
		planned, err := liveconfig.Parse(n.Config)
		if err != nil {
			return "", err
		}
		if link := planned.StaticLink(n.Address); link != "" {
			return link, nil
		}
	}
	return probe.Link(ctx, api, n.AnswersAt())
}

// keepSecureBoot gives a machine that has booted so the signed installer, since its firmware would start no other.
func (n *Node) keepSecureBoot(ctx context.Context, api talosclient.API) error {
	if n.Desired.SecureBoot() || !n.Blank && !n.Report.Config.SecureBoot() {
		return nil
	}
	secure, err := probe.SecureBoot(ctx, api)
	if secure {
		n.Desired, err = n.Desired.WithSecureBoot()
	}
	return err
}

// configOn returns a node's config, with a VIP that still lacks its link on the given one.
func configOn(link string, node desired.Node) (*liveconfig.Config, error) {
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
func (n *Node) keepSchematic(ctx context.Context, api talosclient.API) (err error) {
	var booted string
	if n.Report != nil {
		booted = n.Report.Schematic
	} else if booted, _, err = probe.Extensions(ctx, api); err != nil {
		return err
	}
	if booted = cmp.Or(booted, machineconfig.EmptySchematic); booted != n.Desired.Schematic() {
		n.Desired, err = n.Desired.WithSchematic(booted)
	}
	return err
}

// findDisk lists the disks that fit a selector, and completes the desired config of a machine that has nothing of the kind.
func (n *Node) findDisk(ctx context.Context, api talosclient.API) (err error) {
	if n.DiskSelected && n.Blank {
		selector, err := n.Desired.DiskSelector()
		if err == nil {
			n.Disks, err = probe.MatchingDisks(ctx, api, selector)
		}
		return err
	}
	if n.DiskNamed {
		return nil
	}
	// With no disk in its config, a machine refuses to install.
	path := ""
	if n.Disks = nil; n.Report != nil {
		path = n.Report.Config.InstallDisk()
	} else if n.Disks, err = probe.InstallCandidates(ctx, api); err != nil {
		return err
	}
	if len(n.Disks) == 1 {
		path = n.Disks[0].Path
	}
	if path != n.Desired.InstallDisk() {
		n.Desired, err = n.Desired.WithInstallDisk(path)
	}
	return err
}

// CheckDisk refuses to guess which of several disks may be overwritten.
func (n *Node) CheckDisk() error {
	if n.Blank && n.DiskSelected && len(n.Disks) != 1 {
		return fmt.Errorf("installDiskSelector: it fits %d disks of %s %v, so the machine was sent no config; make it fit exactly one of those that "+
			"`talosctl get disks --insecure --nodes %s` shows", len(n.Disks), n, n.Disks, n.AnswersAt())
	}
	if !n.Blank || len(n.Disks) < 2 {
		return nil
	}
	return fmt.Errorf("installDisk: %s (%s) has several disks, so it was sent no config; "+
		"set the machine's installDisk to the one that Talos may overwrite: %v", n, n.Address, n.Disks)
}
