package probe

import (
	"testing"

	"github.com/siderolabs/talos/pkg/machinery/resources/block"
	"github.com/stretchr/testify/assert"
)

func TestOnlyRealDisksAreCandidates(t *testing.T) {
	var disks []*block.Disk
	for id, spec := range map[string]block.DiskSpec{
		"nvme0n1": {Size: 1 << 38, BusPath: "/pci0000:00"},
		"loop0":   {Size: 1 << 26, Readonly: true},
		"sr0":     {Size: 1 << 28, CDROM: true},
		"dm-0":    {Size: 1 << 38, BusPath: "/virtual"},
		"sda":     {Size: 1 << 33, Transport: "usb"},
		"sdb":     {Transport: "usb"},
	} {
		disk := block.NewDisk(block.NamespaceName, id)
		spec.DevPath = "/dev/" + id
		*disk.TypedSpec() = spec
		disks = append(disks, disk)
	}
	iso := block.NewDiscoveredVolume(block.NamespaceName, "sda")
	iso.TypedSpec().Name = "iso9660"
	assert.Equal(t, []Disk{{Path: "/dev/nvme0n1"}}, candidates(disks, []*block.DiscoveredVolume{iso}))
}
