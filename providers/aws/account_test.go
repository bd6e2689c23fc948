package aws_test

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/components"
)

func (a *account) obstacles() string { return fmt.Sprint(a.Inputs("Guard prod.guard")["obstacles"]) }

func TestWhatEC2CannotLaunchIsLeftToGuard(t *testing.T) {
	assert.NotContains(t, newAccount(t).cluster().Inputs("Guard prod.guard"), "obstacles")

	a := newAccount(t).cluster(func(a *args) { a.TalosVersion = "v1.11.5" })
	assert.Contains(t, a.obstacles(), "nodes:[general-1 general-2] path:talosVersion reason:the account of Sidero Labs, 540036508848, has no AMI named talos-v1.11.5-us-east-1-arm64")
	assert.Len(t, a.Keys("Instance"), 5, "those that exist stay in the program")

	a = newAccount(t).cluster(func(a *args) { a.Workers[0].Size = pulumi.String("m4.large") })
	assert.Contains(t, a.obstacles(), "nodes:[general-2] path:workers[0].zones reason:m4.large is not offered in us-east-1c")
}

func TestAStackForVersion7IsToldToPassItsProvider(t *testing.T) {
	a := newAccount(t)

	err := pulumi.RunErr(func(ctx *pulumi.Context) error {
		_, err := components.NewHATalosCluster(ctx, "prod", clusterArgs())
		return err
	}, pulumi.WithMocks("project", a.stack, a), func(info *pulumi.RunInfo) { info.Config = map[string]string{"aws:assumeRoles": "[{}]"} })
	assert.ErrorContains(t, err, "aws:assumeRoles is a setting of pulumi-aws 7")
}

func TestKubeletsSignInToECROnlyWithARoleAndTheHelper(t *testing.T) {
	const ownHelper = `machine: {kubelet: {credentialProviderConfig: {apiVersion: kubelet.config.k8s.io/v1, kind: CredentialProviderConfig}}}`
	for name, c := range map[string]struct {
		edit    func(*args)
		signsIn bool
	}{
		"the official AMI":                {func(*args) {}, true},
		"the helper among the extensions": {func(a *args) { a.Extensions = []string{"gvisor", "ecr-credential-provider"} }, true},
		"no role":                         {func(a *args) { a.Addons = nil }, false},
		"an AMI of the user's":            {func(a *args) { a.AWS.Ami = pulumi.String("ami-1") }, false},
		"other extensions":                {func(a *args) { a.Extensions = []string{"gvisor"} }, false},
		"a patch for it":                  {func(a *args) { a.ConfigPatches = list(ownHelper) }, false},
	} {
		nodes := newAccount(t).cluster(withController, c.edit).Inputs("Rollout prod.rollout")["nodes"].([]any)
		config := nodes[0].(map[string]any)["config"].(*resource.Secret).Element.StringValue()
		assert.Equal(t, c.signsIn, strings.Contains(config, "*.dkr.ecr.*.amazonaws.com"), name)
	}
}

func TestTheRoleTouchesOnlyVolumesThatATagGivesIt(t *testing.T) {
	a := newAccount(t).cluster(func(a *args) { a.Addons = &components.AddonsArgs{CloudController: true, CSI: true} })
	var policy struct {
		Statement []struct {
			Effect              string
			Action, NotResource []string
			Condition           map[string]map[string]any
		}
	}
	require.NoError(t, json.Unmarshal([]byte(a.Inputs("RolePolicy prod.controlplane")["policy"].(string)), &policy))
	values := a.Inputs("Release prod.aws-ebs-csi-driver")["values"].(map[string]any)
	tag := fmt.Sprint("kubernetes.io/cluster/", values["controller"].(map[string]any)["k8sTagClusterId"])
	assert.Contains(t, a.Inputs("Instance prod.cp-1")["tags"], tag, "a volume is attached only to an instance with the tag")

	var onOwn, all []string
	for _, statement := range policy.Statement {
		all = append(all, statement.Action...)
		if statement.Condition["StringEquals"]["aws:ResourceTag/"+tag] == "owned" {
			onOwn = statement.Action
		}
		for _, action := range statement.Action {
			if regexp.MustCompile(`^ec2:.*(Volume|Snapshot|Tags)|^kms:`).MatchString(action) && !strings.Contains(action, ":Describe") {
				assert.True(t, statement.Condition != nil || slices.Contains(statement.NotResource, "arn:*:ec2:*:*:volume/*"), action)
			}
		}
	}
	assert.Subset(t, onOwn, []string{"ec2:AttachVolume", "ec2:DeleteVolume", "ec2:CreateSnapshot"})
	assert.Subset(t, all, []string{"kms:CreateGrant", "kms:Decrypt", "kms:GenerateDataKeyWithoutPlaintext"})
}

func TestEveryGroupThatFacesAClientHearsOfThePathMTU(t *testing.T) {
	a := newAccount(t).cluster(func(a *args) { a.AWS.DualStack = true })
	for _, group := range []string{"node", "endpoint.api-int", "endpoint.api-ext"} {
		assert.Equal(t, []string{"Ipv4 0.0.0.0/0"}, a.admitted(group, 3), group)
		assert.Equal(t, []string{"Ipv6 ::/0"}, a.admitted(group, 2), group)
	}
}
