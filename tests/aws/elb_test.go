package aws_test

import (
	"maps"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/tests/lab"
	"github.com/hatalos/pulumi-hatalos/tests/lab/aws"
	"github.com/hatalos/pulumi-hatalos/tests/lab/charts"
	"github.com/hatalos/pulumi-hatalos/tests/lab/stack"
)

// elb follows examples/aws-classic-elb, from the two mistakes that end in EOF elsewhere.
func elb(t *testing.T, cloud *aws.Cloud) {
	l := lab.New(t)
	charts.Serve(t, l)
	d := deploy(l, cloud, stack.FromExample(t, l, "aws-classic-elb"))
	asWritten := string(readFile(t, d.Dir+"/Pulumi.yaml"))

	t.Run("Talos 1.9.5 with Kubernetes 1.33 is refused at preview", func(t *testing.T) {
		d.SetInput(t, "talosVersion", "v1.9.5")
		d.SetInput(t, "kubernetesVersion", "1.33.0")
		defer d.WriteFile(t, "Pulumi.yaml", asWritten)
		refused := d.Fails(t, "preview")
		assert.Regexp(t, `kubernetesVersion.*1\.27 to 1\.32`, refused.Errors())
		requireOnAWSOnly(t, refused, "")
	})
	t.Run("an unknown flag for kube-apiserver is named", func(t *testing.T) {
		d.SetInput(t, "controlPlanes.0.configPatches", `["cluster: {apiServer: {extraArgs: {no-such-flag: 'true'}}}"]`)
		defer d.WriteFile(t, "Pulumi.yaml", asWritten)
		failed := d.Fails(t, "up", "--skip-preview")
		assert.Contains(t, failed.Errors(), "unknown flag: --no-such-flag")
		assert.NotContains(t, failed.Errors(), "EOF")
	})
	step(t, "the example then comes up as written", func(t *testing.T) {
		d.up(t)
		d.requireWhole(t, 3, 2)
		d.checkInstances(t, map[string]string{"c5.large": "amd64"})
		d.checkListeners(t, true, 443)
		assert.Equal(t, "172.16.0.0/16", cloud.Call(t, aws.EC2, "DescribeVpcs", "VpcId.1="+d.VpcID).First("cidrBlock").Text)
		assert.Len(t, strings.Fields(d.clients.MustKubectl(t, "get", "nodes", "-l", "example.com/workload=apps", "-o", "name")), 2)
		assert.Contains(t, d.clients.MustTalosctl(t, "-n", d.Nodes[0].Address, "get", "machineconfig", "-o", "yaml"), "somaxconn")
	})
	t.Run("everything is tagged", d.checkTags)
	t.Run("the cloud controller has its roles, tags and nodes", d.checkCloudController)
	t.Run("a second up changes nothing, nor one after refresh", d.checkSteady)
	t.Run("the allow-lists stop a stranger and not the nodes", func(t *testing.T) { d.checkAllowLists(t, 20) })
	step(t, "both APIs survive the loss of a control plane", d.checkLossOfFirst)
	d.SetInput(t, "addons.csi", "true")
	step(t, "a terminated control plane comes back on its address", d.checkReplacement)
	t.Run("that deployment also installed the EBS driver", d.checkStorage)
	step(t, "destroy", func(t *testing.T) { d.Destroy(t) })
}

// checkTags looks up in the account each resource that the stack has made, and each instance's disk.
func (d *deployment) checkTags(t *testing.T) {
	var ids []string
	for _, r := range d.Resources(t) {
		ids = append(ids, string(r.ID))
	}
	for _, instance := range d.cloud.Instances(t, d.VpcID) {
		ids = append(ids, instance.Volumes...)
		assert.Equal(t, strings.Contains(instance.Name(), "-apps-"), instance.Tags.Pairs()["Workload"] == "apps", instance.Name())
	}
	kinds := map[string]bool{}
	for _, r := range d.cloud.Resources(t) {
		if slices.Contains(ids, r.ID) {
			kinds[r.Kind] = true
			assert.Subset(t, r.Tags, map[string]string{"Environment": "staging", "Team": "platform"}, r.ID)
		}
	}
	assert.ElementsMatch(t, slices.Collect(maps.Keys(kinds)), []string{
		"Vpcs", "Subnets", "RouteTables", "InternetGateways", "NatGateways", "Addresses", "SecurityGroups",
		"SecurityGroupRules", "NetworkInterfaces", "Instances", "Volumes", "LoadBalancers", "Roles", "InstanceProfiles",
	})
}

func (d *deployment) checkCloudController(t *testing.T) {
	clusterTags, tagged := map[string]bool{}, map[string]int{}
	for _, r := range d.cloud.Resources(t) {
		for key := range r.Tags {
			switch {
			case r.Described.First("vpcId").Text != d.VpcID:
			case strings.HasPrefix(key, "kubernetes.io/cluster/talos-aws"):
				clusterTags[key] = true
				tagged[r.Kind]++
			case strings.HasPrefix(key, "kubernetes.io/role/"):
				tagged[key]++
			}
		}
	}
	assert.Len(t, clusterTags, 1)
	assert.Equal(t, map[string]int{
		"Instances": 5, "Subnets": 6, "SecurityGroups": 1, "kubernetes.io/role/elb": 3, "kubernetes.io/role/internal-elb": 3,
	}, tagged)

	var names []string
	for _, instance := range d.cloud.Instances(t, d.VpcID) {
		names = append(names, instance.DNSName)
		require.NotEmpty(t, instance.Profile, instance.Name())
		profile := "InstanceProfileName=" + instance.Profile[strings.LastIndex(instance.Profile, "/")+1:]
		role := "RoleName=" + d.cloud.Call(t, aws.IAM, "GetInstanceProfile", profile).First("RoleName").Text
		name := "PolicyName=" + d.cloud.Call(t, aws.IAM, "ListRolePolicies", role).First("member").Text
		policy, err := url.QueryUnescape(d.cloud.Call(t, aws.IAM, "GetRolePolicy", role, name).First("PolicyDocument").Text)
		require.NoError(t, err)
		assert.Contains(t, policy, "ec2:DescribeInstances")
		for _, action := range []string{"CreateLoadBalancer", "ModifyTargetGroupAttributes"} {
			assert.Equal(t, strings.Contains(instance.Name(), "-cp-"), strings.Contains(policy, action), "%s on %s", action, instance.Name())
		}
	}
	assert.ElementsMatch(t, names, d.clients.NodeNames(t))
	taints := d.clients.MustKubectl(t, "get", "nodes", "-o", "jsonpath={.items[*].spec.taints[*].key}")
	assert.NotContains(t, taints, "node.cloudprovider.kubernetes.io/uninitialized")
}

func (d *deployment) checkStorage(t *testing.T) {
	assert.Equal(t, "true 2", d.clients.MustKubectl(t, "get", "deployment", "ebs-csi-controller", "-n", "kube-system",
		"-o", "jsonpath={.spec.template.spec.hostNetwork} {.status.availableReplicas}"))
	assert.Equal(t, "ebs.csi.aws.com", d.clients.MustKubectl(t, "get", "storageclass", "ebs", "-o", "jsonpath={.provisioner}"))
}
