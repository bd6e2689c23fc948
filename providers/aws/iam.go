package aws

import (
	"regexp"

	"github.com/pulumi/pulumi-aws/sdk/v6/go/aws/iam"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/hatalos/pulumi-hatalos/internal/input"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
	"github.com/hatalos/pulumi-hatalos/providers"
)

const trustEC2 = `{"Version":"2012-10-17","Statement":[` +
	`{"Effect":"Allow","Action":"sts:AssumeRole","Principal":{"Service":"ec2.amazonaws.com"}}]}`

// profileName is what IAM allows, alone or at the end of an ARN.
var profileName = regexp.MustCompile(`^(?:arn:[\w-]+:iam::\d+:instance-profile/(?:.*/)?)?([\w+=,.@-]{1,128})$`)

func checkProfile(in *providers.Inputs, pool *plan.Pool) {
	if given := pool.InstanceProfile; given.V != "" && !profileName.MatchString(given.V) {
		in.Addf(pool.Path+".instanceProfile", "%q is not the name or the ARN of an instance profile; `aws iam list-instance-profiles` shows them", given)
	}
}

// profileOf returns the name of a pool's instance profile, or nil.
func (s *site) profileOf(pool *plan.Pool) pulumi.StringInput {
	if own := pool.InstanceProfile; input.Given(own) {
		return providers.StringOutput(input.Derive(own, profileName.ReplaceAllString(own.V, "$1")))
	}
	return s.profiles[pool.Role]
}

// newProfiles gives each role the permissions that the cloud controller expects. Without it, nodes have none.
func (s *site) newProfiles() error {
	if !s.cluster.CloudController {
		return nil
	}
	s.profiles, s.roleNames = map[plan.Role]pulumi.StringInput{}, map[plan.Role]pulumi.StringInput{}
	for _, role := range plan.Roles {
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
		document := s.clusterID().ApplyT(func(id string) (string, error) {
			return policyDocument(role, s.cluster.Addons.On[plan.CSI], id)
		}).(pulumi.StringOutput)
		policy, err := iam.NewRolePolicy(ctx, child, &iam.RolePolicyArgs{
			Name: pulumi.String("cloud-controller"), Role: iamRole.Name, Policy: document,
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
		s.profiles[role], s.roleNames[role] = profile.Name, iamRole.Name
	}
	return nil
}
