package components

import (
	"context"
	"net/netip"
	"reflect"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumix"

	"github.com/hatalos/pulumi-hatalos/internal/input"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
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
	// ControlPlaneSecurityGroupID is the id of the control planes' group, for rules of your own.
	ControlPlaneSecurityGroupID string `pulumi:"controlPlaneSecurityGroupId"`
	// WorkerSecurityGroupID is the id of the workers' group, for rules of your own.
	WorkerSecurityGroupID string `pulumi:"workerSecurityGroupId"`
	// VIP is the address that the region's control planes share. It is empty without any, and without openstack.regions.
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
		described[i] = pulumix.Apply7(orEmpty(r.Name), orEmpty(r.Network), r.Subnets.ToStringArrayOutput(),
			orEmpty(r.ControlPlaneSecurityGroup), orEmpty(r.WorkerSecurityGroup), orEmpty(r.VIP), orEmpty(r.NATAddress),
			func(name, network string, subnets []string, controlPlanes, workers, vip, nat string) Region {
				return Region{
					Name: name, NetworkID: network, SubnetIDs: subnets,
					ControlPlaneSecurityGroupID: controlPlanes, WorkerSecurityGroupID: workers, VIP: vip, NATAddress: nat,
				}
			})
	}
	return pulumix.Cast[RegionArrayOutput](described)
}

// findSpares notes the other ways to the Kubernetes API of an endpoint that has no one address.
func (p *endpointPair) findSpares(members []providers.Member) {
	addresses := p.endpoint.Addresses()
	if !addresses.AtMembers {
		for _, host := range addresses.MoreInternal {
			p.spareURLs = append(p.spareURLs, p.url(host.ToStringOutput()))
		}
		return
	}
	p.memberURLs = pulumi.StringMap{}
	for i, member := range members {
		url := p.url(publicAddressOf(member, p.plan.Access.Kubernetes).ToStringOutput())
		p.memberURLs[p.scope.Label+"-"+member.Key] = url
		if i == 0 {
			p.addressURL = url
		} else {
			p.spareURLs = append(p.spareURLs, url)
		}
	}
	if !p.hasOwnName() {
		p.externalURL = p.addressURL
	}
}

// publicAddressOf returns a member's IPv4 address, unless the allow-list says that all its callers come by IPv6.
func publicAddressOf(member providers.Member, allowed input.List[netip.Prefix]) pulumi.StringInput {
	if member.PublicIPv6Address != nil && plan.OnlyIPv6(allowed) {
		return member.PublicIPv6Address
	}
	return member.PublicAddress
}
