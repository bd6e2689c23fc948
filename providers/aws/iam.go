package aws

import (
	"encoding/json"
	"slices"

	"github.com/pulumi/pulumi-aws/sdk/v6/go/aws/iam"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/hatalos/pulumi-hatalos/internal/plan"
)

var roles = []plan.Role{plan.ControlPlane, plan.Worker}

const trustEC2 = `{"Version":"2012-10-17","Statement":[` +
	`{"Effect":"Allow","Action":"sts:AssumeRole","Principal":{"Service":"ec2.amazonaws.com"}}]}`

// nodeActions are what any kubelet needs: to know its instance, and to pull from ECR.
var nodeActions = map[string][]string{
	"ec2": {"DescribeInstances", "DescribeRegions"},
	"ecr": {
		"BatchCheckLayerAvailability", "BatchGetImage", "DescribeRepositories", "GetAuthorizationToken",
		"GetDownloadUrlForLayer", "GetRepositoryPolicy", "ListImages",
	},
}

// controllerActions are the prerequisites that kubernetes/cloud-provider-aws documents for control planes, and what its
// annotation for target group attributes needs.
var controllerActions = map[string][]string{
	"autoscaling": {"DescribeAutoScalingGroups", "DescribeLaunchConfigurations", "DescribeTags"},
	"ec2": {
		"AttachVolume", "AuthorizeSecurityGroupIngress", "CreateRoute", "CreateSecurityGroup", "CreateTags",
		"CreateVolume", "DeleteRoute", "DeleteSecurityGroup", "DeleteVolume", "DescribeAvailabilityZones",
		"DescribeInstanceTopology", "DescribeRouteTables", "DescribeSecurityGroups", "DescribeSubnets",
		"DescribeVolumes", "DescribeVpcs", "DetachVolume", "ModifyInstanceAttribute", "ModifyVolume",
		"RevokeSecurityGroupIngress",
	},
	"elasticloadbalancing": {
		"AddTags", "ApplySecurityGroupsToLoadBalancer", "AttachLoadBalancerToSubnets", "ConfigureHealthCheck",
		"CreateListener", "CreateLoadBalancer", "CreateLoadBalancerListeners", "CreateLoadBalancerPolicy",
		"CreateTargetGroup", "DeleteListener", "DeleteLoadBalancer", "DeleteLoadBalancerListeners",
		"DeleteTargetGroup", "DeregisterInstancesFromLoadBalancer", "DeregisterTargets", "DescribeListeners",
		"DescribeLoadBalancerAttributes", "DescribeLoadBalancerPolicies", "DescribeLoadBalancers",
		"DescribeTargetGroupAttributes", "DescribeTargetGroups", "DescribeTargetHealth", "DetachLoadBalancerFromSubnets",
		"ModifyListener", "ModifyLoadBalancerAttributes", "ModifyTargetGroup", "ModifyTargetGroupAttributes",
		"RegisterInstancesWithLoadBalancer", "RegisterTargets",
		"SetLoadBalancerPoliciesForBackendServer", "SetLoadBalancerPoliciesOfListener", "SetSecurityGroups",
	},
	"iam": {"CreateServiceLinkedRole"},
	"kms": {"DescribeKey"},
}

// newProfiles gives each role the permissions that the cloud controller expects. Without it, nodes have none.
func (s *site) newProfiles() error {
	if !s.cluster.CloudController {
		return nil
	}
	s.profiles = map[plan.Role]pulumi.StringInput{}
	for _, role := range roles {
		ctx, child := s.scope.Ctx, s.scope.Child(string(role))
		name := accountWideName(s.scope.Label, string(role), s.seed(), roleNameLimit)
		// These show their own names, and IAM would take a Name tag for a second of a user's "name".
		tags := pulumi.ToStringMap(s.scope.Tags)
		iamRole, err := iam.NewRole(ctx, child, &iam.RoleArgs{
			Name: name, AssumeRolePolicy: pulumi.String(trustEC2), Tags: tags,
		}, s.scope.Options(keep("name"))...)
		if err != nil {
			return err
		}
		document, err := policyDocument(role, s.cluster.Addons.On[plan.CSI])
		if err != nil {
			return err
		}
		policy, err := iam.NewRolePolicy(ctx, child, &iam.RolePolicyArgs{
			Name: pulumi.String("cloud-controller"), Role: iamRole.Name, Policy: pulumi.String(document),
		}, s.scope.Options()...)
		if err != nil {
			return err
		}
		profile, err := iam.NewInstanceProfile(ctx, child, &iam.InstanceProfileArgs{
			Name: name, Role: iamRole.Name, Tags: tags,
		}, s.scope.Options(keep("name"), pulumi.DependsOn([]pulumi.Resource{policy}))...)
		if err != nil {
			return err
		}
		s.profiles[role] = profile.Name
	}
	return nil
}

func policyDocument(role plan.Role, withStorage bool) (string, error) {
	grants := []map[string][]string{nodeActions}
	if role == plan.ControlPlane {
		grants = append(grants, controllerActions)
		if withStorage {
			grants = append(grants, storageActions)
		}
	}
	var actions []string
	for _, grant := range grants {
		for service, names := range grant {
			for _, name := range names {
				actions = append(actions, service+":"+name)
			}
		}
	}
	slices.Sort(actions)
	document, err := json.Marshal(map[string]any{
		"Version":   "2012-10-17",
		"Statement": []map[string]any{{"Effect": "Allow", "Action": actions, "Resource": "*"}},
	})
	return string(document), err
}
