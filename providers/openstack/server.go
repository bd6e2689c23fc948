package openstack

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	binding "github.com/hatalos/pulumi-hatalos/internal/bindings/openstack"
	"github.com/hatalos/pulumi-hatalos/internal/input"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
	"github.com/hatalos/pulumi-hatalos/providers"
)

// firstBootOnly are the inputs whose change would replace, erase or restart every server at once.
var firstBootOnly = []string{
	"userData", "imageId", "configDrive", "schedulerHints",
	"flavorId", "flavorName", "blockDevices", "availabilityZone",
}

// newServerGroup is for control planes only: a group's default quota is ten servers, which workers soon pass.
func (b *backend) newServerGroup(scope providers.Scope) (*binding.ServerGroup, error) {
	policy, wanted := map[AntiAffinity]string{
		AntiAffinitySoft:   "soft-anti-affinity",
		AntiAffinityStrict: "anti-affinity",
	}[b.antiAffinity]
	if !wanted {
		return nil, nil
	}
	return binding.NewServerGroup(scope.Ctx, scope.Child(string(plan.ControlPlane)), binding.ServerGroupArgs{
		Region:   b.regionInput(),
		Name:     pulumi.String(scope.Label + "-" + string(plan.ControlPlane)),
		Policies: binding.Policy(scope.Parent, policy),
	}, scope.Options(pulumi.IgnoreChanges([]string{"policies"}))...)
}

func (s *site) Boot(node plan.Node, config pulumi.StringOutput) (providers.Machine, error) {
	args, err := s.serverArgs(node)
	if err != nil {
		return providers.Machine{}, err
	}
	args.UserData = pulumi.ToSecret(config.ApplyT(func(config string) (string, error) {
		return providers.UserData(node.Hostname, config, userDataLimit)
	})).(pulumi.StringOutput)

	// A port serves one server at a time, so the old one must go first.
	server, err := binding.NewInstance(s.scope.Ctx, s.scope.Child(node.Key), args,
		s.optionsFor(node, pulumi.IgnoreChanges(firstBootOnly), pulumi.DeleteBeforeReplace(true), s.rebuildIfUnattached(s.ports[node.Key]))...)
	if err != nil {
		return providers.Machine{}, err
	}
	s.servers[node.Key] = server
	return providers.Machine{
		ID:        server.ID().ToStringOutput(),
		Server:    server,
		Resources: slices.Concat([]pulumi.Resource{server}, s.firewall.nodeRules),
		Shape:     shapeOf(node, server),
	}, nil
}

func (s *site) serverArgs(node plan.Node) (binding.InstanceArgs, error) {
	pool := node.Pool
	args := binding.InstanceArgs{
		Region:           s.regionInput(),
		Name:             pulumi.String(node.Hostname),
		AvailabilityZone: optional(input.Of(node.Zone(nil))),
		ConfigDrive:      pulumi.Bool(s.args.ConfigDrive || s.regional()),
		Networks:         []binding.InstanceNetwork{{Port: s.ports[node.Key].ID()}},
		Tags:             tagList(s.scope.Tags, pool.Tags),
	}
	if public := s.publicPorts[node.Key]; public != nil {
		args.Networks = slices.Insert(args.Networks, 0, binding.InstanceNetwork{Port: public.ID()})
	}
	if s.sizeIsID[pool] {
		args.FlavorID = providers.StringOutput(pool.Size)
	} else {
		args.FlavorName = providers.StringOutput(pool.Size)
	}
	if pool.Role == plan.ControlPlane && s.serverGroup != nil {
		args.SchedulerHints = []binding.SchedulerHint{{Group: s.serverGroup.ID()}}
	}

	image := optional(s.imageIDs[pool])
	if image == nil {
		images, err := s.factoryImages()
		if err != nil {
			return args, err
		}
		image = images[s.region]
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
		VolumeType:          optional(s.volumeType),
		DeleteOnTermination: pulumi.Bool(true),
	}}
	return args, nil
}

// shapeOf sets what the program asks of a server beside what Nova says that it has.
func shapeOf(node plan.Node, server *binding.Instance) []providers.Trait {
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

	shape := []providers.Trait{
		{Property: "size", Want: node.Pool.Size, Built: size},
		{Property: "diskGb", Want: input.Of(strconv.Itoa(node.Pool.DiskGB)), Built: disk},
	}
	if zone := node.Zone(nil); zone != "" {
		shape = append(shape, providers.Trait{Property: "zones", Want: input.Of(zone), Built: server.AvailabilityZone})
	}
	return shape
}
