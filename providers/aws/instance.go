package aws

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/pulumi/pulumi-aws/sdk/v6/go/aws/ec2"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/hatalos/pulumi-hatalos/internal/input"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
	"github.com/hatalos/pulumi-hatalos/providers"
)

const defaultDiskGB = 50

// networkCard is what a node keeps when its instance goes.
type networkCard struct {
	nic *ec2.NetworkInterface
	// wayOut must exist before the instance, which pulls images as it boots.
	wayOut []pulumi.Resource
}

// isPublic reports whether a pool's nodes live in the public subnets, each with an elastic address.
func isPublic(cluster *plan.Cluster, pool *plan.Pool) bool {
	dialledDirectly := cluster.Endpoint.Public && cluster.Endpoint.BootstrapVia == plan.Direct
	return pool.Public || pool.Role == plan.ControlPlane && dialledDirectly
}

func (s *site) tierOf(pool *plan.Pool) tier {
	if isPublic(s.cluster, pool) {
		return s.public
	}
	return s.private
}

// subnetFor chooses where a new node goes. A node that exists stays where it is.
func (s *site) subnetFor(node plan.Node) pulumi.StringOutput {
	own := s.tierOf(node.Pool)
	if zone := node.Zone(nil); zone != "" {
		return own.inZone(node.Pool.Path+".zones", zone)
	}
	if node.Pool.Role == plan.Worker {
		return own.subnets[(node.Number-1)%len(own.subnets)].id
	}
	// Quorum depends on the spread, so a control plane goes where the fewest of those before it really are.
	return pulumi.All(own.ids(), slices.Clone(s.controlPlaneSubnets)).ApplyT(func(all []any) string {
		held := map[string]int{}
		for _, id := range all[1].([]string) {
			held[id]++
		}
		return slices.MinFunc(all[0].([]string), func(a, b string) int { return held[a] - held[b] })
	}).(pulumi.StringOutput)
}

func (s *site) Reserve(node plan.Node) (providers.Reservation, error) {
	tags := tagsFor(s.scope, node.Hostname, node.Pool.Tags)
	args := &ec2.NetworkInterfaceArgs{
		SubnetId:       s.subnetFor(node),
		SecurityGroups: s.groupsOf(node.Pool),
		Tags:           tags,
	}
	if s.dualStack() {
		args.Ipv6AddressCount = pulumi.Int(1)
	}
	nic, err := ec2.NewNetworkInterface(s.scope.Ctx, s.scope.Child(node.Key, "interface"), args, s.scope.OptionsFor(node,
		keep("subnetId"), pulumi.ReplacementTrigger(s.scope.RebuildOf(node).Zone))...)
	if err != nil {
		return providers.Reservation{}, err
	}
	if node.Pool.Role == plan.ControlPlane {
		s.controlPlaneSubnets = append(s.controlPlaneSubnets, nic.SubnetId)
	}
	reserved := providers.Reservation{Address: nic.PrivateIp}
	if s.cluster.CloudController {
		reserved.PlatformName = nic.PrivateDnsName
	}
	if s.dualStack() {
		reserved.IPv6Address = ipv6AddressOf(nic)
	}
	wayOut := slices.Concat(s.tierOf(node.Pool).routing, s.egress)

	if isPublic(s.cluster, node.Pool) {
		address, err := ec2.NewEip(s.scope.Ctx, s.scope.Child(node.Key, "address"), &ec2.EipArgs{
			Domain:           pulumi.String("vpc"),
			NetworkInterface: nic.ID(),
			Tags:             tags,
		}, s.scope.OptionsFor(node, pulumi.DependsOn(s.public.routing))...)
		if err != nil {
			return providers.Reservation{}, err
		}
		reserved.PublicAddress, reserved.PublicIPv6Address = address.PublicIp, reserved.IPv6Address
		wayOut = append(wayOut, address)
	}
	s.reserved[node.Key] = networkCard{nic: nic, wayOut: wayOut}
	return reserved, nil
}

func (s *site) Boot(node plan.Node, config pulumi.StringOutput) (providers.Server, error) {
	pool, reserved := node.Pool, s.reserved[node.Key]
	userData := config.ApplyT(func(config string) (string, error) {
		return providers.UserData(node.Hostname, config, userDataLimit)
	})
	disk := &ec2.InstanceRootBlockDeviceArgs{
		VolumeType:          pulumi.String("gp3"),
		VolumeSize:          pulumi.Int(diskGB(pool)),
		Encrypted:           pulumi.Bool(true),
		DeleteOnTermination: pulumi.Bool(true),
		Tags:                tagsFor(s.scope, node.Hostname, pool.Tags),
	}
	if input.Given(s.backend.kmsKey) {
		disk.KmsKeyId = providers.StringOutput(s.backend.kmsKey)
	}
	args := &ec2.InstanceArgs{
		Ami:            providers.StringOutput(s.images[pool.Path]),
		InstanceType:   providers.StringOutput(pool.Size),
		UserDataBase64: pulumi.ToSecret(userData).(pulumi.StringOutput),
		NetworkInterfaces: ec2.InstanceNetworkInterfaceArray{ec2.InstanceNetworkInterfaceArgs{
			DeviceIndex: pulumi.Int(0), NetworkInterfaceId: reserved.nic.ID(), DeleteOnTermination: pulumi.Bool(false),
		}},
		RootBlockDevice: disk,
		// A control plane's user data holds the cluster's keys. One hop keeps it from pods outside the host's network.
		MetadataOptions: &ec2.InstanceMetadataOptionsArgs{
			HttpEndpoint: pulumi.String("enabled"), HttpTokens: pulumi.String("required"), HttpPutResponseHopLimit: pulumi.Int(1),
			// Where the account turns these on, EC2 refuses a tag with a slash, such as the cloud controller's.
			InstanceMetadataTags: pulumi.String("disabled"),
		},
		Tags: s.ownedTags(node.Hostname, pool.Tags),
	}
	if profile := s.profileOf(pool); profile != nil {
		args.IamInstanceProfile = profile
	}
	instance, err := ec2.NewInstance(s.scope.Ctx, s.scope.Child(node.Key), args, s.scope.OptionsFor(node,
		pulumi.DependsOn(reserved.wayOut),
		keep("ami", "userDataBase64", "instanceType", "rootBlockDevice.volumeSize", "rootBlockDevice.kmsKeyId"),
		pulumi.ReplacementTrigger(s.scope.RebuildOf(node).Machine),
		// An interface serves one instance at a time.
		pulumi.DeleteBeforeReplace(true),
		pulumi.AdditionalSecretOutputs([]string{"userData", "userDataBase64"}),
	)...)
	if err != nil {
		return providers.Server{}, err
	}
	attachments, err := s.attachDataDisks(node, instance)
	return providers.Server{
		ID:        instance.ID().ToStringOutput(),
		Resource:  instance,
		Resources: append(slices.Concat(s.rules, attachments), instance),
		Immutable: s.immutableSettings(node, instance),
	}, err
}

func diskGB(pool *plan.Pool) int { return cmp.Or(pool.DiskGB, defaultDiskGB) }

func (s *site) immutableSettings(node plan.Node, instance *ec2.Instance) []providers.ImmutableSetting {
	pool := node.Pool
	public := isPublic(s.cluster, pool)
	builtPublic := pulumi.All(s.tierOf(pool).ids(), s.reserved[node.Key].nic.SubnetId).ApplyT(func(all []any) string {
		inWantedTier := slices.Contains(all[0].([]string), all[1].(string))
		return strconv.FormatBool(inWantedTier == public)
	}).(pulumi.StringOutput)

	return []providers.ImmutableSetting{
		{Property: plan.Size, Want: pool.Size, Built: instance.InstanceType},
		{
			Property: plan.DiskGB, Want: input.Of(strconv.Itoa(diskGB(pool))),
			Built: pulumi.Sprintf("%v", instance.RootBlockDevice.VolumeSize().Elem()),
		},
		{Property: plan.Zones, Want: input.Of(node.Zone(nil)), Built: instance.AvailabilityZone},
		{Property: "public", Want: input.Of(strconv.FormatBool(public)), Built: builtPublic},
	}
}
