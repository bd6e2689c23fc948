package servers

import (
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/hatalos/pulumi-hatalos/internal/input"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
	"github.com/hatalos/pulumi-hatalos/providers"
	"github.com/hatalos/pulumi-hatalos/providers/openstack/internal/binding"
)

// attachDataDisks returns the attachments. Each waits for the one before, so that a new server finds its disks in the
// order of the list.
func (s *Servers) attachDataDisks(node plan.Node, server *binding.Instance) (attachments []pulumi.Resource, err error) {
	for _, disk := range node.Pool.DataDisks {
		name := s.Scope.Child(node.Key, "disk", disk.Name)
		args := binding.VolumeArgs{
			Region: s.Region.Input(), Name: pulumi.String(node.Hostname + "-" + disk.Name), Size: pulumi.Int(disk.SizeGB),
			VolumeType: providers.Optional(input.Of(disk.Type)), EnableOnlineResize: pulumi.Bool(true),
		}
		if zone := node.Zone(nil); slices.Contains(s.Flavors[node.Pool].zones.Volumes, zone) {
			args.AvailabilityZone = pulumi.String(zone)
		}
		// Older providers would replace the volume for a new type.
		volume, err := binding.NewVolume(s.Scope.Ctx, name, args,
			s.Scope.Options(pulumi.IgnoreChanges([]string{"availabilityZone", "volumeType"}), pulumi.RetainOnDelete(!disk.DeleteWithNode))...)
		if err != nil {
			return nil, err
		}
		attachment, err := binding.NewVolumeAttach(s.Scope.Ctx, name, binding.VolumeAttachArgs{
			Region: s.Region.Input(), InstanceID: server.ID(), VolumeID: volume.ID(),
		}, s.Scope.Options(pulumi.DeleteBeforeReplace(true), pulumi.DependsOn(slices.Clone(attachments)))...)
		if err != nil {
			return nil, err
		}
		attachments = append(attachments, attachment)
	}
	return attachments, nil
}
