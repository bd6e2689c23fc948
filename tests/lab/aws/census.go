package aws

import (
	"slices"

	"github.com/hatalos/pulumi-hatalos/tests/lab"
)

// Resource is anything in the account that can be tagged.
type Resource struct {
	// Kind is the plural in the name of its Describe or List action, such as Subnets.
	Kind, ID string
	Tags     map[string]string
	// Described is what that action says about it.
	Described Element
}

// kinds lists what there is: the action, the element that holds the list, and the one that identifies an entry.
var kinds = []struct {
	service              Service
	verb, kind, list, id string
}{
	{EC2, "Describe", "Vpcs", "vpcSet", "vpcId"},
	{EC2, "Describe", "Subnets", "subnetSet", "subnetId"},
	{EC2, "Describe", "RouteTables", "routeTableSet", "routeTableId"},
	{EC2, "Describe", "InternetGateways", "internetGatewaySet", "internetGatewayId"},
	{EC2, "Describe", "EgressOnlyInternetGateways", "egressOnlyInternetGatewaySet", "egressOnlyInternetGatewayId"},
	{EC2, "Describe", "NatGateways", "natGatewaySet", "natGatewayId"},
	{EC2, "Describe", "Addresses", "addressesSet", "allocationId"},
	{EC2, "Describe", "SecurityGroups", "securityGroupInfo", "groupId"},
	{EC2, "Describe", "SecurityGroupRules", "securityGroupRuleSet", "securityGroupRuleId"},
	{EC2, "Describe", "NetworkInterfaces", "networkInterfaceSet", "networkInterfaceId"},
	{EC2, "Describe", "Instances", "instancesSet", "instanceId"},
	{EC2, "Describe", "Volumes", "volumeSet", "volumeId"},
	{ELB, "Describe", "LoadBalancers", "LoadBalancerDescriptions", "LoadBalancerName"},
	{ELBv2, "Describe", "LoadBalancers", "LoadBalancers", "LoadBalancerArn"},
	{ELBv2, "Describe", "TargetGroups", "TargetGroups", "TargetGroupArn"},
	{IAM, "List", "Roles", "Roles", "RoleName"},
	{IAM, "List", "InstanceProfiles", "InstanceProfiles", "InstanceProfileName"},
}

// Resources returns everything that exists now and did not when the account was new.
func (c *Cloud) Resources(t lab.T) []Resource {
	t.Helper()
	var resources []Resource
	for _, k := range kinds {
		for _, list := range c.Call(t, k.service, k.verb+k.kind).All(k.list) {
			for _, described := range list.Children {
				r := Resource{Kind: k.kind, ID: described.First(k.id).Text, Described: described}
				gone := described.First("state").Text == "deleted" ||
					described.First("instanceState").First("name").Text == "terminated"
				if !gone && !slices.ContainsFunc(c.baseline, func(old Resource) bool { return old.ID == r.ID }) {
					r.Tags = c.tagsOf(k.service, k.id, r)
					resources = append(resources, r)
				}
			}
		}
	}
	return resources
}

// tagsOf returns no tags for a resource that a parallel test has just deleted.
func (c *Cloud) tagsOf(service Service, idName string, r Resource) map[string]string {
	var reply Element
	switch service {
	case EC2:
		return r.Described.First("tagSet").Pairs()
	case ELB:
		_ = c.API.Call(service, "DescribeTags", &reply, "LoadBalancerNames.member.1="+r.ID)
	case ELBv2:
		_ = c.API.Call(service, "DescribeTags", &reply, "ResourceArns.member.1="+r.ID)
	case IAM:
		_ = c.API.Call(service, "Get"+r.Kind[:len(r.Kind)-1], &reply, idName+"="+r.ID)
	}
	return reply.First("Tags").Pairs()
}
