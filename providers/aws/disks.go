package aws

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"

	"github.com/pulumi/pulumi-aws/sdk/v6/go/aws/ebs"
	"github.com/pulumi/pulumi-aws/sdk/v6/go/aws/ec2"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/hatalos/pulumi-hatalos/internal/input"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
	"github.com/hatalos/pulumi-hatalos/providers"
)

// volumeTypes need no setting but a size. The first is the default.
var volumeTypes = []string{"gp3", "gp2", "st1", "sc1", "standard"}

// minThroughputDiskGB is the least for st1 and sc1.
const minThroughputDiskGB = 125

// deviceOf picks one of EC2's names from the disk's own, so that it holds when other disks come and go. It is a stored format.
func deviceOf(disk plan.DataDisk) string {
	const letters = 26
	n := crc32.ChecksumIEEE([]byte(disk.Name)) % (2 * letters)
	return fmt.Sprintf("/dev/xvd%c%c", 'b'+n/letters, 'a'+n%letters)
}

func volumeTypeOf(disk plan.DataDisk) string {
	return cmp.Or(strings.ToLower(disk.Type), volumeTypes[0])
}

func checkDataDisks(in *providers.Inputs, pool *plan.Pool) {
	for i, disk := range pool.DataDisks {
		path := pool.DataDiskPath(i)
		switch kind := volumeTypeOf(disk); {
		case !slices.Contains(volumeTypes, kind):
			in.Addf(path+".type", "%q is not offered; use one of %s", disk.Type, strings.Join(volumeTypes, ", "))
		case (kind == "st1" || kind == "sc1") && disk.SizeGB < minThroughputDiskGB:
			in.Addf(path+".sizeGb", "a volume of type %s has at least %d GB; raise it, or use gp3", kind, minThroughputDiskGB)
		}
		for _, other := range pool.DataDisks[:i] {
			if other.Name != disk.Name && deviceOf(other) == deviceOf(disk) {
				in.Addf(path+".name", "%q happens to get the same device as %q; give the newer of the two another name", disk.Name, other.Name)
			}
		}
	}
}

// attachDataDisks returns the attachments.
func (s *site) attachDataDisks(node plan.Node, instance *ec2.Instance) (attachments []pulumi.Resource, err error) {
	for _, disk := range node.Pool.DataDisks {
		name := s.scope.Child(node.Key, "disk", disk.Name)
		args := &ebs.VolumeArgs{
			// Not the instance's, or the engine would replace the volume with it.
			AvailabilityZone: s.tierOf(node.Pool).zoneOf(s.reserved[node.Key].nic.SubnetId),
			Size:             pulumi.Int(disk.SizeGB),
			Type:             pulumi.String(volumeTypeOf(disk)),
			Encrypted:        pulumi.Bool(true),
			Tags:             tagsFor(s.scope, node.Hostname+"-"+disk.Name, node.Pool.Tags),
		}
		if input.Given(s.backend.kmsKey) {
			args.KmsKeyId = providers.StringOutput(s.backend.kmsKey)
		}
		volume, err := ebs.NewVolume(s.scope.Ctx, name, args, s.scope.Options(keep("availabilityZone", "kmsKeyId"), pulumi.RetainOnDelete(!disk.DeleteWithNode))...)
		if err != nil {
			return nil, err
		}
		attachment, err := ec2.NewVolumeAttachment(s.scope.Ctx, name, &ec2.VolumeAttachmentArgs{
			DeviceName: pulumi.String(deviceOf(disk)), InstanceId: instance.ID(), VolumeId: volume.ID(),
			// EC2 hangs over a volume that is mounted. One that is kept leaves with its instance, and any other by force.
			SkipDestroy: pulumi.Bool(!disk.DeleteWithNode), ForceDetach: pulumi.Bool(disk.DeleteWithNode),
		}, s.scope.Options(pulumi.DeleteBeforeReplace(true))...)
		if err != nil {
			return nil, err
		}
		attachments = append(attachments, attachment)
	}
	return attachments, nil
}
