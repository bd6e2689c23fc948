package aws

import (
	"encoding/json"
	"slices"

	"github.com/hatalos/pulumi-hatalos/internal/plan"
)

// nodeActions are what any kubelet needs: to know its instance, and to pull from ECR.
var nodeActions = map[string][]string{
	"ec2": {"DescribeInstances", "DescribeRegions"},
	"ecr": {
		"BatchCheckLayerAvailability", "BatchGetImage", "DescribeRepositories", "GetAuthorizationToken",
		"GetDownloadUrlForLayer", "GetRepositoryPolicy", "ListImages",
	},
}

// controllerActions are the prerequisites that kubernetes/cloud-provider-aws documents for control planes, less those on
// volumes, and what its annotation for target group attributes needs.
var controllerActions = map[string][]string{
	"autoscaling": {"DescribeAutoScalingGroups", "DescribeLaunchConfigurations", "DescribeTags"},
	"ec2": {
		"AuthorizeSecurityGroupIngress", "CreateRoute", "CreateSecurityGroup",
		"DeleteRoute", "DeleteSecurityGroup", "DescribeAvailabilityZones",
		"DescribeInstanceTopology", "DescribeRouteTables", "DescribeSecurityGroups", "DescribeSubnets",
		"DescribeVolumes", "DescribeVpcs", "ModifyInstanceAttribute",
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

// storageReads are what the EBS driver may do to anything.
var storageReads = map[string][]string{
	"ec2": {"DescribeInstanceTypes", "DescribeSnapshots", "DescribeVolumeStatus", "DescribeVolumesModifications"},
}

const volumeARN, snapshotARN = "arn:*:ec2:*:*:volume/*", "arn:*:ec2:*:*:snapshot/*"

// statement is one of an IAM policy.
type statement struct {
	Effect      string
	Action      []string
	Resource    []string `json:",omitempty"`
	NotResource []string `json:",omitempty"`
	// Condition has the values of keys, by operator.
	Condition map[string]fields `json:",omitempty"`
}

func allow(resource string, condition map[string]fields, actions ...string) statement {
	return statement{Effect: "Allow", Action: actions, Resource: []string{resource}, Condition: condition}
}

// policyDocument takes the id with which the cluster's instances, volumes and snapshots are tagged.
func policyDocument(role plan.Role, withStorage bool, clusterID string) (string, error) {
	grants, more := []map[string][]string{nodeActions}, []statement(nil)
	if role == plan.ControlPlane {
		// With a tag of its choice, the role could make any volume its own.
		tagOthers := statement{Effect: "Allow", Action: []string{"ec2:CreateTags", "ec2:DeleteTags"}, NotResource: []string{volumeARN, snapshotARN}}
		grants, more = append(grants, controllerActions), append(more, tagOthers)
		if withStorage {
			grants, more = append(grants, storageReads), slices.Concat(more, volumeStatements(clusterID), keyStatements())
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
	document, err := json.Marshal(fields{"Version": "2012-10-17", "Statement": append([]statement{allow("*", nil, actions...)}, more...)})
	return string(document), err
}

// volumeStatements let the EBS driver make volumes and snapshots with the cluster's tag, and use those that have it.
func volumeStatements(clusterID string) []statement {
	creations := []string{"CopyVolumes", "CreateSnapshot", "CreateVolume"}
	uses := []string{
		"ec2:AttachVolume", "ec2:CopyVolumes", "ec2:CreateSnapshot", "ec2:CreateTags", "ec2:CreateVolume", "ec2:DeleteSnapshot", "ec2:DeleteTags",
		"ec2:DeleteVolume", "ec2:DetachVolume", "ec2:EnableFastSnapshotRestores", "ec2:ModifyVolume",
	}
	tag := clusterTagPrefix + clusterID
	tagged := map[string]fields{"StringEquals": {"aws:RequestTag/" + tag: "owned"}}
	// A copy's source and its result are both volumes, and only the source has an id yet.
	copyOthers := allow("arn:*:ec2:*:*:volume/vol-*", map[string]fields{"Null": {"aws:ResourceTag/" + tag: "true"}}, "ec2:CopyVolumes")
	copyOthers.Effect = "Deny"
	return []statement{
		allow(volumeARN, tagged, "ec2:CopyVolumes", "ec2:CreateVolume"),
		allow(snapshotARN, tagged, "ec2:CreateSnapshot"),
		allow("*", map[string]fields{"StringEquals": {"ec2:CreateAction": creations}}, "ec2:CreateTags"),
		allow("*", map[string]fields{"StringEquals": {"aws:ResourceTag/" + tag: "owned"}}, uses...),
		// The driver of 0.1 marked its volumes with no cluster's id, and pods still mount those.
		allow("*", map[string]fields{
			"StringEquals": {"aws:ResourceTag/ebs.csi.aws.com/cluster": "true"}, "Null": {"aws:ResourceTag/KubernetesCluster": "true"},
		}, uses...),
		copyOthers,
	}
}

// keyStatements let the EBS driver encrypt volumes with a key of the account's own, and use that key for nothing else.
func keyStatements() []statement {
	throughEC2 := fields{"kms:ViaService": "ec2.*.amazonaws.com"}
	return []statement{
		allow("*", map[string]fields{"StringLike": throughEC2}, "kms:Decrypt", "kms:GenerateDataKeyWithoutPlaintext", "kms:ReEncryptFrom", "kms:ReEncryptTo"),
		allow("*", map[string]fields{"StringLike": throughEC2, "Bool": {"kms:GrantIsForAWSResource": "true"}}, "kms:CreateGrant"),
	}
}
