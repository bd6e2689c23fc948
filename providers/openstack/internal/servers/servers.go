// Package servers boots the servers of one region, and uploads their image.
package servers

import (
	"fmt"
	"strconv"
	"sync"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/hatalos/pulumi-hatalos/internal/input"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
	"github.com/hatalos/pulumi-hatalos/providers"
	"github.com/hatalos/pulumi-hatalos/providers/openstack/internal/binding"
	"github.com/hatalos/pulumi-hatalos/providers/openstack/internal/firewall"
	"github.com/hatalos/pulumi-hatalos/providers/openstack/internal/tags"
)

// UserDataLimit is what fits in Nova's 65535 characters of base64. Nova's own error would echo the secrets.
const UserDataLimit = 65535 / 4 * 3

// firstBootOnly are the inputs whose change would replace, erase or restart every server at once.
var firstBootOnly = []string{
	"userData", "imageId", "configDrive", "schedulerHints",
	"flavorId", "flavorName", "blockDevices", "availabilityZone",
}

// Servers boots the servers of one region.
type Servers struct {
	Scope    providers.Scope
	Region   binding.Region
	Settings Settings
	Flavors  Flavors
	Firewall *firewall.Firewall
	// Group is nil without anti-affinity.
	Group *binding.ServerGroup
	// Uploads has the images of the pools that are given none.
	Uploads *Uploads

	// attached lists the ports that are known to serve a server.
	attached     []string
	listAttached sync.Once
}

// NewGroup is for control planes only: a group's default quota is ten servers, which workers soon pass.
// It returns nil without a policy.
func NewGroup(scope providers.Scope, region binding.Region, policy string) (*binding.ServerGroup, error) {
	if policy == "" {
		return nil, nil
	}
	return binding.NewServerGroup(scope.Ctx, scope.Child(string(plan.ControlPlane)), binding.ServerGroupArgs{
		Region:   region.Input(),
		Name:     pulumi.String(scope.Label + "-" + string(plan.ControlPlane)),
		Policies: binding.Policy(scope.Parent, policy),
	}, scope.Options(pulumi.IgnoreChanges([]string{"policies"}))...)
}

// Boot starts a node's server on its ports, of which the last is on the node network.
func (s *Servers) Boot(node plan.Node, config pulumi.StringOutput, ports ...*binding.Port) (providers.Server, error) {
	args, err := s.serverArgs(node, ports)
	if err != nil {
		return providers.Server{}, err
	}
	args.UserData = pulumi.ToSecret(config.ApplyT(func(config string) (string, error) {
		return providers.UserData(node.Hostname, config, UserDataLimit)
	})).(pulumi.StringOutput)

	// A port serves one server at a time, so the old one must go first.
	server, err := binding.NewInstance(s.Scope.Ctx, s.Scope.Child(node.Key), args,
		s.Scope.OptionsFor(node, pulumi.IgnoreChanges(firstBootOnly), pulumi.DeleteBeforeReplace(true),
			pulumi.ReplaceOnChanges([]string{"metadata"}), s.rebuildIfUnattached(node, ports[len(ports)-1]))...)
	if err != nil {
		return providers.Server{}, err
	}

	attachments, err := s.attachDataDisks(node, server)
	return providers.Server{
		ID:        server.ID().ToStringOutput(),
		Resource:  server,
		Resources: append(attachments, server),
		Immutable: immutableSettings(node, server),
	}, err
}

func (s *Servers) serverArgs(node plan.Node, ports []*binding.Port) (binding.InstanceArgs, error) {
	pool := node.Pool
	args := binding.InstanceArgs{
		Region:           s.Region.Input(),
		Name:             pulumi.String(node.Hostname),
		AvailabilityZone: providers.Optional(input.Of(node.Zone(nil))),
		ConfigDrive:      pulumi.Bool(s.Settings.ConfigDrive),

		Tags:     tags.List(s.Scope.Tags, pool.Tags),
		Metadata: rebuildMark(s.Scope, node),
	}
	for _, port := range ports {
		args.Networks = append(args.Networks, binding.InstanceNetwork{Port: port.ID()})
	}
	further, err := s.newFurtherPorts(node)
	if err != nil {
		return args, err
	}
	args.Networks = append(args.Networks, further...)
	if s.Flavors[pool].sizeIsID {
		args.FlavorID = providers.StringOutput(pool.Size)
	} else {
		args.FlavorName = providers.StringOutput(pool.Size)
	}
	if pool.Role == plan.ControlPlane && s.Group != nil {
		args.SchedulerHints = []binding.SchedulerHint{{Group: s.Group.ID()}}
	}

	image := providers.Optional(s.Flavors[pool].imageID)
	if image == nil {
		uploaded, err := s.Uploads.For(pool, s.Region)
		if err != nil {
			return args, err
		}
		image = uploaded
	}
	if pool.DiskGB == 0 {
		args.ImageID = image
		return args, nil
	}
	args.BlockDevices = []binding.BlockDevice{{
		UUID:                image,
		SourceType:          pulumi.String("image"),
		DestinationType:     pulumi.String("volume"),
		BootIndex:           pulumi.Int(0),
		VolumeSize:          pulumi.Int(pool.DiskGB),
		VolumeType:          providers.Optional(s.Settings.VolumeType),
		DeleteOnTermination: pulumi.Bool(true),
	}}
	return args, nil
}

// immutableSettings sets what the program asks of a server beside what Nova says that it has.
func immutableSettings(node plan.Node, server *binding.Instance) []providers.ImmutableSetting {
	size := pulumi.All(server.FlavorID, server.FlavorName).ApplyT(func(flavor []any) string {
		id, name := fmt.Sprint(flavor[0]), fmt.Sprint(flavor[1])
		// A flavor that the cloud has retired has no name to compare.
		if id == node.Pool.Size.V || name == "" {
			return node.Pool.Size.V
		}
		return name
	}).(pulumi.StringOutput)
	disk := server.BlockDevices.ApplyT(func(devices []map[string]any) string {
		if len(devices) == 0 {
			return "0"
		}
		return fmt.Sprint(devices[0]["volumeSize"])
	}).(pulumi.StringOutput)

	return []providers.ImmutableSetting{
		{Property: plan.Size, Want: node.Pool.Size, Built: size},
		{Property: plan.DiskGB, Want: input.Of(strconv.Itoa(node.Pool.DiskGB)), Built: disk},
		{Property: plan.Zones, Want: input.Of(node.Zone(nil)), Built: server.AvailabilityZone},
	}
}
