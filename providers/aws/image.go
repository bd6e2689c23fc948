package aws

import (
	"fmt"
	"maps"
	"slices"

	"github.com/pulumi/pulumi-aws/sdk/v6/go/aws/ec2"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/hatalos/pulumi-hatalos/internal/input"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
	"github.com/hatalos/pulumi-hatalos/internal/talosversion"
	"github.com/hatalos/pulumi-hatalos/providers"
)

// talosAMIOwner is the account of Sidero Labs. Anyone can publish an AMI under the same name.
const talosAMIOwner = "540036508848"

// missingAMI stands in for one that cannot be found. Instances that exist keep their own.
const missingAMI = "ami-not-found"

// findImages checks each pool's instance type, and returns its AMI by the pool's path.
func (b *backend) findImages(in *providers.Inputs, cluster *plan.Cluster) map[string]input.Value[string] {
	images := map[string]input.Value[string]{}
	official := map[string][]*plan.Pool{}
	for _, pool := range cluster.Pools {
		checkID(in, pool.Path+".image", pool.Image, "ami-")
		if pool.Schematic.SecureBoot && !input.Given(pool.Image) && !input.Given(b.ami) {
			in.Addf(pool.Path+".secureBoot", "the official AMIs do not use Secure Boot; turn it off, or give the pool an image that does")
		}
		arch := b.readArchitecture(in, cluster, pool)
		switch {
		case input.Given(pool.Image):
			images[pool.Path] = pool.Image
		case input.Given(b.ami):
			images[pool.Path] = b.ami
		default:
			official[arch] = append(official[arch], pool)
		}
	}
	for _, arch := range slices.Sorted(maps.Keys(official)) {
		ami, err := b.findOfficialAMI(in, cluster, arch)
		var nodes []plan.Node
		for _, pool := range official[arch] {
			images[pool.Path], nodes = ami, append(nodes, cluster.NodesOf(pool)...)
		}
		if err != nil {
			in.Obstacles.ToMachines(nodes, "talosVersion", "%v", err)
		}
	}
	return images
}

// readArchitecture returns Talos's name for the architecture of a pool's instance type, or "" if it is not known.
func (b *backend) readArchitecture(in *providers.Inputs, cluster *plan.Cluster, pool *plan.Pool) string {
	path := pool.Path + ".size"
	if pool.Size.V == "" || !b.region.known() {
		return ""
	}
	found, err := ec2.GetInstanceType(in.Ctx, &ec2.GetInstanceTypeArgs{InstanceType: pool.Size.V}, pulumi.Parent(in.Parent))
	if err != nil {
		in.Addf(path, "%q was not found among the instance types of %s; use one such as m6i.large: %v",
			pool.Size, b.region.name, err)
		return ""
	}
	if need := pool.Role.MinMemoryMiB(); found.MemorySize < need {
		in.Addf(path, "%s has %d MiB of memory, and Talos needs %d in this role; use a larger type",
			pool.Size, found.MemorySize, need)
	}

	official := !input.Given(pool.Image) && !input.Given(b.ami)
	if official && talosversion.UEFIOnlyAMIs.In(cluster.Talos) && len(found.BootModes) > 0 && !slices.Contains(found.BootModes, "uefi") {
		in.Obstacles.ToMachines(cluster.NodesOf(pool), path, "%s cannot boot with UEFI, which the AMIs of Talos %s need; "+
			"use a Nitro type such as m6i.large", pool.Size, cluster.Talos)
	}
	switch {
	case slices.Contains(found.SupportedArchitectures, "x86_64"):
		return "amd64"
	case slices.Contains(found.SupportedArchitectures, "arm64"):
		return "arm64"
	}
	in.Addf(path, "Talos does not run on %s; use an x86_64 or arm64 type", pool.Size)
	return ""
}

// findOfficialAMI asks for one exact name, so that a new release changes nothing.
func (b *backend) findOfficialAMI(in *providers.Inputs, cluster *plan.Cluster, arch string) (input.Value[string], error) {
	if arch == "" || cluster.Talos.Major == 0 {
		return input.Value[string]{Unknown: true}, nil // The size or talosVersion is unknown, or has been refused.
	}
	name := fmt.Sprintf("talos-v%s-%s-%s", cluster.Talos, b.region.name, arch)
	found, err := ec2.GetAmiIds(in.Ctx, &ec2.GetAmiIdsArgs{
		Owners:  []string{talosAMIOwner},
		Filters: []ec2.GetAmiIdsFilter{{Name: "name", Values: []string{name}}},
		// AWS deprecates every public AMI after two years, and it still boots.
		IncludeDeprecated: new(true),
	}, pulumi.Parent(in.Parent))
	switch {
	case err != nil:
		return input.Of(missingAMI), fmt.Errorf("the AMI %s cannot be looked up; allow ec2:DescribeImages, or set aws.ami: %w", name, err)
	case len(found.Ids) == 0:
		return input.Of(missingAMI), fmt.Errorf("the account of Sidero Labs, %s, has no AMI named %s; "+
			"use a version that is published in this region, or set aws.ami", talosAMIOwner, name)
	}
	return input.Of(found.Ids[0]), nil
}
