package components

import (
	"context"
	"reflect"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumix"

	"github.com/hatalos/pulumi-hatalos/providers"
)

// Region is what a cluster has in one OpenStack region.
type Region struct {
	// Name is the cloud's name for the region.
	Name string `pulumi:"name"`
	// NetworkID is the id of the nodes' network there.
	NetworkID string `pulumi:"networkId"`
	// SubnetIDs are the ids of the nodes' subnets: public before private, IPv4 before IPv6.
	SubnetIDs []string `pulumi:"subnetIds"`
	// ControlPlaneSecurityGroupID is the id of the control planes' security group, for rules of your own.
	ControlPlaneSecurityGroupID string `pulumi:"controlPlaneSecurityGroupId"`
	// WorkerSecurityGroupID is the id of the workers' security group, for rules of your own.
	WorkerSecurityGroupID string `pulumi:"workerSecurityGroupId"`
	// VIP is the address that the region's control planes share. It is empty in a region without control planes, and in a
	// cluster without openstack.regions.
	VIP string `pulumi:"vip"`
	// NATAddress is the IPv4 address from which the internet sees the region's private nodes. It is empty without openstack.regions.
	NATAddress string `pulumi:"natAddress"`
}

// RegionArrayOutput is an output of a list of Region.
type RegionArrayOutput struct{ *pulumi.OutputState }

// ElementType implements pulumi.Output.
func (RegionArrayOutput) ElementType() reflect.Type { return reflect.TypeFor[[]Region]() }

// ToOutput implements pulumix.Input.
func (o RegionArrayOutput) ToOutput(context.Context) pulumix.Output[[]Region] {
	return pulumix.Output[[]Region]{OutputState: o.OutputState}
}

func init() { pulumi.RegisterOutputType(RegionArrayOutput{}) }

func describeRegions(regions []providers.RegionIDs) RegionArrayOutput {
	described := make(pulumix.Array[Region], len(regions))
	for i, r := range regions {
		described[i] = pulumix.Apply7(providers.OrEmpty(r.Name), providers.OrEmpty(r.Network), r.Subnets.ToStringArrayOutput(),
			providers.OrEmpty(r.ControlPlaneSecurityGroup), providers.OrEmpty(r.WorkerSecurityGroup), providers.OrEmpty(r.VIP), providers.OrEmpty(r.NATAddress),
			func(name, network string, subnets []string, controlPlanes, workers, vip, nat string) Region {
				return Region{
					Name: name, NetworkID: network, SubnetIDs: subnets,
					ControlPlaneSecurityGroupID: controlPlanes, WorkerSecurityGroupID: workers, VIP: vip, NATAddress: nat,
				}
			})
	}
	return pulumix.Cast[RegionArrayOutput](described)
}
