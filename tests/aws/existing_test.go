package aws_test

import (
	"errors"
	"fmt"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/stretchr/testify/assert"

	"github.com/hatalos/pulumi-hatalos/tests/lab"
	"github.com/hatalos/pulumi-hatalos/tests/lab/aws"
	"github.com/hatalos/pulumi-hatalos/tests/lab/stack"
)

const pairProgram = `
name: pair
runtime: yaml
resources:
  cluster:
    type: hatalos:ApiEndpointPair
    properties:
      aws: {vpcId: %s, publicSubnetIds: [%s], memberSecurityGroupId: %s}
      endpoint: {kind: %s, kubernetesPort: 443}
      access: {kubernetesCidrs: [198.51.100.7], talosCidrs: [198.51.100.7]}
      members: [{name: one, address: %s, machineId: %s}]
outputs:
  endpoints: ${cluster.endpoints}
  configPatch: ${cluster.configPatch}
`

// pairAlone puts an ApiEndpointPair of a kind before a machine that plain talosctl configures.
func pairAlone(kind, strangerAddress string) func(*testing.T, *aws.Cloud) {
	return func(t *testing.T, cloud *aws.Cloud) {
		l, v := lab.New(t), newOwnVPC(t, cloud)
		member := v.launch(t, "v1.12.6", nil)
		program := fmt.Sprintf(pairProgram, v.id, v.subnet, v.group, kind, member.Address, member.ID)
		d := deploy(l, cloud, stack.FromYAML(t, l, program))
		d.VpcID = v.id

		step(t, "its patch and endpoints give a working cluster", func(t *testing.T) {
			d.Up(t, "--skip-preview")
			var pair struct {
				outputs
				ConfigPatch string
			}
			d.Outputs(t, &pair)
			d.Endpoints = pair.Endpoints
			d.checkListeners(t, kind == "elb", 443)

			config, clients := genConfig(t, d.Endpoints.Kubernetes.Internal, "--config-patch-control-plane", pair.ConfigPatch)
			talos := d.Endpoints.Talos.External[0]
			for _, args := range [][]string{
				{"apply-config", "--insecure", "-n", talos, "-f", config},
				{"-e", talos, "-n", member.Address.String(), "bootstrap"},
				{"-e", talos, "-n", member.Address.String(), "kubeconfig", clients.Kubeconfig},
			} {
				lab.Eventually(t, patience, "talosctl", func() error {
					_, err := clients.Talosctl(args...)
					return err
				})
			}
			lab.Eventually(t, patience, "the node to register", func() error {
				nodes, err := clients.Kubectl("--server", d.Endpoints.Kubernetes.External, "get", "nodes")
				return errors.Join(err, requireText(nodes, " Ready "))
			})
			self := cloud.Machine(t, member.ID).Namespace()
			requireAnswer(t, self, hostPort(t, d.Endpoints.Kubernetes.Internal))
		})
		t.Run("an edit of an allow-list touches only its own rules", func(t *testing.T) {
			newcomer := cloud.Stranger(t, strangerAddress)
			requireDropped(t, newcomer, d.externalKubernetes(t))
			d.SetInput(t, "access.kubernetesCidrs", "[%s, 198.51.100.7]", strangerAddress)
			result := d.Up(t, "--skip-preview")
			requireOnAWSOnly(t, result, apitype.OpCreate)
			assert.Len(t, result.Changes(), 2, "a rule on each side")
			requireAnswer(t, newcomer, d.externalKubernetes(t))
			requireDropped(t, newcomer, d.externalTalos())
		})
		step(t, "destroy leaves the user's own alone", func(t *testing.T) {
			d.Destroy(t)
			assert.Empty(t, cloud.LoadBalancers(t, v.id))
			assert.Len(t, cloud.Instances(t, v.id), 1)
			group := cloud.Call(t, aws.EC2, "DescribeSecurityGroups", "GroupId.1="+v.group)
			assert.Empty(t, group.First("ipPermissions").Children)
		})
	}
}

const ownVPCProgram = `
name: own-vpc
runtime: yaml
resources:
  cluster:
    type: hatalos:HATalosCluster
    properties:
      talosVersion: v1.12.6
      kubernetesVersion: 1.34.3
      aws: {vpcId: %s, publicSubnetIds: [%s]}
      endpoint: {kind: elb, bootstrapVia: direct}
      controlPlanes: [{count: 1, size: c7g.large, diskGb: 30}]
      access: {kubernetesCidrs: [198.51.100.7], talosCidrs: [198.51.100.7]}
outputs:
  kubeconfig: ${cluster.kubeconfig}
  talosconfig: ${cluster.talosconfig}
  nodes: ${cluster.nodes}
  endpoints: ${cluster.endpoints}
  vpcId: ${cluster.networkId}
`

// inOwnVPC builds a cluster in the user's VPC, with the Talos API on the control plane's own public address.
func inOwnVPC(t *testing.T, cloud *aws.Cloud) {
	l, v := lab.New(t), newOwnVPC(t, cloud)
	program := fmt.Sprintf(ownVPCProgram, v.id, v.subnet)
	d := deploy(l, cloud, stack.FromYAML(t, l, program))

	t.Run("a preview needs no id, size or range that another resource has yet to give", func(t *testing.T) {
		defer d.WriteFile(t, "Pulumi.yaml", program)
		d.Set(t, "resources.later", "{type: 'talos:imageFactory:Schematic'}")
		d.SetInput(t, "aws", "{vpcId: '${later.id}', publicSubnetIds: ['${later.id}'], ami: '${later.id}'}")
		d.SetInput(t, "controlPlanes.0.size", "${later.id}")
		d.SetInput(t, "access.talosCidrs", "['${later.id}']")
		instance := stack.Step{Op: apitype.OpCreate, Type: "aws:ec2/instance:Instance", Name: "cluster.cp-1"}
		assert.Contains(t, d.Preview(t).Planned(), instance)
	})
	t.Run("a quota that is used up is named", func(t *testing.T) {
		defer cloud.ExhaustQuota("c7g.large")() // No other story has this type.
		assert.Regexp(t, "creating EC2 Instance.*VcpuLimitExceeded", d.Fails(t, "up", "--skip-preview").Errors())
	})
	step(t, "it comes up, and only the allow-list reaches the node", func(t *testing.T) {
		d.up(t, "--skip-preview")
		assert.Equal(t, v.id, d.VpcID)
		d.requireWhole(t, 1, 0)
		public := cloud.Instances(t, v.id)[0].Public.String()
		assert.Equal(t, []string{public}, d.Endpoints.Talos.External)
		requireDropped(t, cloud.Stranger(t, "203.0.113.50"), public+":50000")
		requireDropped(t, l.Fabric.Operator, public+":6443")
	})
	t.Run("no key is in the errors", func(t *testing.T) { d.RequireNoLeaks(t) })
	t.Run("refresh changes nothing", func(t *testing.T) {
		d.Refresh(t)
		d.Up(t, "--skip-preview", "--expect-no-changes")
	})
	step(t, "a pool has data disks, rules, a group and a profile of its own", func(t *testing.T) { d.checkProductionPool(t, v) })
	t.Run("a control-plane ingress", func(t *testing.T) { d.checkIngress(t, l) })
	step(t, "destroy", func(t *testing.T) { d.Destroy(t) })
}
