package main

import (
	"maps"
	"slices"
	"strings"
)

// served maps the official plugin's tokens to Terraform's resources and data sources.
var served = map[string]string{
	"aws:ec2/egressOnlyInternetGateway:EgressOnlyInternetGateway": "aws_egress_only_internet_gateway",

	"aws:ec2/eip:Eip":                                     "aws_eip",
	"aws:ec2/instance:Instance":                           "aws_instance",
	"aws:ec2/internetGateway:InternetGateway":             "aws_internet_gateway",
	"aws:ec2/natGateway:NatGateway":                       "aws_nat_gateway",
	"aws:ec2/networkInterface:NetworkInterface":           "aws_network_interface",
	"aws:ec2/route:Route":                                 "aws_route",
	"aws:ec2/routeTable:RouteTable":                       "aws_route_table",
	"aws:ec2/routeTableAssociation:RouteTableAssociation": "aws_route_table_association",
	"aws:ec2/securityGroup:SecurityGroup":                 "aws_security_group",
	"aws:ec2/subnet:Subnet":                               "aws_subnet",
	"aws:ec2/volumeAttachment:VolumeAttachment":           "aws_volume_attachment",
	"aws:ec2/vpc:Vpc":                                     "aws_vpc",

	"aws:ebs/volume:Volume": "aws_ebs_volume",

	"aws:elb/attachment:Attachment":     "aws_elb_attachment",
	"aws:elb/loadBalancer:LoadBalancer": "aws_elb",

	"aws:iam/instanceProfile:InstanceProfile": "aws_iam_instance_profile",
	"aws:iam/role:Role":                       "aws_iam_role",
	"aws:iam/rolePolicy:RolePolicy":           "aws_iam_role_policy",

	"aws:lb/listener:Listener":                           "aws_lb_listener",
	"aws:lb/loadBalancer:LoadBalancer":                   "aws_lb",
	"aws:lb/targetGroup:TargetGroup":                     "aws_lb_target_group",
	"aws:lb/targetGroupAttachment:TargetGroupAttachment": "aws_lb_target_group_attachment",

	"aws:vpc/securityGroupEgressRule:SecurityGroupEgressRule":   "aws_vpc_security_group_egress_rule",
	"aws:vpc/securityGroupIngressRule:SecurityGroupIngressRule": "aws_vpc_security_group_ingress_rule",

	"aws:ec2/getAmiIds:getAmiIds":                               "aws_ami_ids",
	"aws:ec2/getInstanceType:getInstanceType":                   "aws_ec2_instance_type",
	"aws:ec2/getInstanceTypeOfferings:getInstanceTypeOfferings": "aws_ec2_instance_type_offerings",
	"aws:ec2/getSubnet:getSubnet":                               "aws_subnet",
	"aws:ec2/getVpc:getVpc":                                     "aws_vpc",
	"aws:index/getAvailabilityZones:getAvailabilityZones":       "aws_availability_zones",
}

func terraformNames() []string {
	return slices.Compact(slices.Sorted(maps.Values(served)))
}

// bridgeToken returns the dynamic bridge's token for an official one: aws_lb_listener is
// aws:index/lbListener:LbListener. Any other token is returned as it is.
func bridgeToken(official string) string {
	name, ok := served[official]
	if !ok {
		return official
	}
	var title string
	for word := range strings.SplitSeq(strings.TrimPrefix(name, "aws_"), "_") {
		title += strings.ToUpper(word[:1]) + word[1:]
	}
	if strings.Contains(official, ":get") {
		return "aws:index/get" + title + ":get" + title
	}
	return "aws:index/" + strings.ToLower(title[:1]) + title[1:] + ":" + title
}

// bridgeURN renames the last type in a URN's chain, which is the resource's own.
func bridgeURN(urn string) string {
	parts := strings.SplitN(urn, "::", 4)
	if len(parts) < 4 {
		return urn
	}
	own := strings.LastIndex(parts[2], "$") + 1
	parts[2] = parts[2][:own] + bridgeToken(parts[2][own:])
	return strings.Join(parts, "::")
}
