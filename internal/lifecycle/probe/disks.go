package probe

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/cosi-project/runtime/pkg/safe"
	"github.com/siderolabs/talos/pkg/machinery/cel"
	"github.com/siderolabs/talos/pkg/machinery/config/types/block/blockhelpers"
	"github.com/siderolabs/talos/pkg/machinery/resources/block"

	"github.com/hatalos/pulumi-hatalos/internal/talosclient"
)

// Disk is a disk on which Talos could be installed.
type Disk struct{ Path, Size, Model, Serial string }

func (d Disk) String() string {
	return fmt.Sprintf("%s (%s)", d.Path, strings.Join(strings.Fields(d.Size+" "+d.Model+" "+d.Serial), " "))
}

// InstallCandidates returns the disk from which Talos runs, or else all that could take it. It works in maintenance mode too.
func InstallCandidates(ctx context.Context, api talosclient.API) ([]Disk, error) {
	system, err := safe.StateGetByID[*block.SystemDisk](ctx, api.COSI, block.SystemDiskID)
	if err == nil {
		return []Disk{{Path: system.TypedSpec().DevPath}}, nil
	}
	if err := unlessNotFound(err); err != nil {
		return nil, err
	}
	disks, err := safe.StateListAll[*block.Disk](ctx, api.COSI)
	if err != nil {
		return nil, err
	}
	volumes, err := safe.StateListAll[*block.DiscoveredVolume](ctx, api.COSI)
	if err != nil {
		return nil, err
	}
	return candidates(slices.Collect(disks.All()), slices.Collect(volumes.All())), nil
}

func candidates(disks []*block.Disk, volumes []*block.DiscoveredVolume) []Disk {
	var found []Disk
	for _, disk := range disks {
		spec := disk.TypedSpec()
		bootStick := slices.ContainsFunc(volumes, func(volume *block.DiscoveredVolume) bool {
			return volume.Metadata().ID() == disk.Metadata().ID() && volume.TypedSpec().Name == "iso9660"
		})
		if spec.Size > 0 && !spec.Readonly && !spec.CDROM && !bootStick && !strings.HasPrefix(spec.BusPath, "/virtual") {
			found = append(found, describe(spec))
		}
	}
	return found
}

// MatchingDisks returns those that fit a selector, as Talos would find them.
func MatchingDisks(ctx context.Context, api talosclient.API, selector *cel.Expression) (found []Disk, err error) {
	disks, err := blockhelpers.MatchDisks(ctx, api.COSI, selector)
	for _, disk := range disks {
		found = append(found, describe(disk.TypedSpec()))
	}
	return found, err
}

func describe(spec *block.DiskSpec) Disk {
	return Disk{Path: spec.DevPath, Size: spec.PrettySize, Model: spec.Model, Serial: spec.Serial}
}
