package boot

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path"
	"reflect"
	"slices"
	"time"

	"github.com/siderolabs/talos/pkg/machinery/extensions"
	"github.com/siderolabs/talos/pkg/machinery/resources/block"
	"github.com/siderolabs/talos/pkg/machinery/resources/cluster"
	"github.com/siderolabs/talos/pkg/machinery/resources/runtime"

	"github.com/hatalos/pulumi-hatalos/tests/lab/machine"
	"github.com/hatalos/pulumi-hatalos/tests/lab/node/internal/host"
)

var errNoBootableDisk = errors.New("no bootable device")

var usualDisk = map[machine.Platform]string{machine.Metal: "/dev/sda", machine.OpenStack: "/dev/vda", machine.AWS: "/dev/nvme0n1"}

// readSpec loads a spec and fills in its defaults.
func readSpec(path string) (machine.Spec, error) {
	spec, err := machine.ReadSpec(path)
	spec.Arch, spec.MemoryMiB = cmp.Or(spec.Arch, "amd64"), cmp.Or(spec.MemoryMiB, 4096)
	if len(spec.Disks) == 0 {
		spec.Disks = []machine.Disk{{Path: usualDisk[spec.Platform], SizeGiB: 20}}
	}
	return spec, err
}

// followFaults keeps the state's Faults true to the spec file.
func followFaults(ctx context.Context, h *host.Host, specPath string) {
	var seen time.Time
	for host.Sleep(ctx, 500*time.Millisecond) {
		info, err := os.Stat(specPath)
		if err != nil || info.ModTime().Equal(seen) {
			continue
		}
		seen = info.ModTime()
		if spec, err := machine.ReadSpec(specPath); err == nil && !reflect.DeepEqual(spec.Faults, h.State().Faults) {
			h.Update(func(s *host.State) { s.Faults = spec.Faults })
		}
	}
}

// chooseInstallation is the boot loader. A metal machine with nothing installed boots the spec's image, as from an
// ISO or the network; a cloud machine's disk is that image, so there is nothing to fall back on once it is erased.
func chooseInstallation(spec machine.Spec) (host.Installation, error) {
	disk := host.OpenDisk(spec)
	installation, err := disk.Installation()
	switch {
	case err != nil:
		return installation, err
	case installation.Device == "" && spec.Platform == machine.Metal:
		return host.Installation{Image: spec.Image}, nil
	case installation.Erased:
		return installation, errNoBootableDisk
	case installation.Device == "":
		installation = host.Installation{Device: spec.Disks[0].Path, Image: spec.Image}
	}
	if slices.Contains(spec.Faults.UnbootableVersions, installation.Image.Version) {
		if installation.Previous.Version == "" {
			return installation, errNoBootableDisk
		}
		installation = host.Installation{Device: installation.Device, Image: installation.Previous}
	}
	return installation, disk.Install(installation)
}

// publishHardware publishes what does not change during a boot, and returns the node's id, which lasts as long as
// the STATE partition.
func (n *node) publishHardware() (string, error) {
	h, resources := n.host, n.host.Resources
	resources.Put(host.Filled(runtime.NewVersion(), runtime.VersionSpec{Version: h.Image.Version}))
	resources.Put(host.Filled(runtime.NewPlatformMetadataSpec(runtime.NamespaceName, runtime.PlatformMetadataID),
		runtime.PlatformMetadataSpec{Platform: string(h.Spec.Platform), Hostname: h.Spec.Hostname}))
	resources.Put(host.Filled(runtime.NewSecurityStateSpec(runtime.NamespaceName), runtime.SecurityStateSpec{SecureBoot: h.Spec.SecureBoot}))
	if h.Image.Schematic != "" {
		resources.Put(host.Filled(runtime.NewExtensionStatus(runtime.NamespaceName, "0"), extensions.Layer{
			Image: "0.sqsh", Metadata: extensions.Metadata{Name: "schematic", Version: h.Image.Schematic, Author: "Image Factory"},
		}))
	}
	for _, disk := range h.Spec.Disks {
		spec := block.DiskSpec{DevPath: disk.Path, Model: disk.Model, Transport: "virtio", SectorSize: 512, IOSize: 512}
		spec.SetSize(disk.SizeGiB << 30)
		resources.Put(host.Filled(block.NewDisk(block.NamespaceName, path.Base(disk.Path)), spec))
		if disk.Path == n.installation.Device {
			n.publishSystemDisk(spec)
		}
	}

	idPath := h.Disk.Path(host.StatePartition, "node-identity")
	id, err := os.ReadFile(idPath)
	if errors.Is(err, fs.ErrNotExist) {
		id = []byte(rand.Text())
		err = host.WriteFile(idPath, id)
	}
	resources.Put(host.Filled(cluster.NewIdentity(cluster.NamespaceName, cluster.LocalIdentity), cluster.IdentitySpec{NodeID: string(id)}))
	return string(id), err
}

func (n *node) publishSystemDisk(disk block.DiskSpec) {
	const stateSize, bootSize = 100 << 20, 2 << 30
	n.host.Resources.Put(host.Filled(block.NewSystemDisk(block.NamespaceName, block.SystemDiskID),
		block.SystemDiskSpec{DiskID: path.Base(disk.DevPath), DevPath: disk.DevPath}))
	for label, size := range map[string]uint64{host.StatePartition: stateSize, host.EphemeralPartition: disk.Size - min(disk.Size, bootSize+stateSize)} {
		volume := block.VolumeStatusSpec{Phase: block.VolumePhaseReady, Type: block.VolumeTypePartition, ParentLocation: disk.DevPath}
		volume.SetSize(size)
		n.host.Resources.Put(host.Filled(block.NewVolumeStatus(block.NamespaceName, label), volume))
	}
}
