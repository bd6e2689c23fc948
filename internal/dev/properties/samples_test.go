package properties_test

import (
	"context"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/internals"
	"go.yaml.in/yaml/v4"

	"github.com/hatalos/pulumi-hatalos/components"
	"github.com/hatalos/pulumi-hatalos/internal/dev/graphtest"
)

// sample is a small valid program.
type sample struct{ token, text string }

const (
	versions   = "talosVersion: v1.12.6, kubernetesVersion: 1.34.3, "
	allowLists = "access: {kubernetesCidrs: [198.51.100.0/24], talosCidrs: [198.51.100.7]}, "
	members    = "members: [{name: one, address: 172.20.0.11}], "
)

var (
	onMetal = sample{components.HATalosClusterToken, versions + "metal: {}, network: {nodeCidrs: [10.5.0.0/24]}, endpoint: {vip: 10.5.0.10}, " +
		"controlPlanes: [{machines: [{address: 10.5.0.11}]}], workers: [{machines: [{address: 10.5.0.21}]}]"}
	onOpenStack = sample{components.HATalosClusterToken, versions + allowLists +
		"openstack: {externalNetwork: public, controlPlaneIngressVip: 10.0.0.200}, " +
		"controlPlanes: [{count: 1, size: m1.medium}], workers: [{count: 1, size: m1.medium}]"}
	onAWS = sample{components.HATalosClusterToken, versions + allowLists + "aws: {}, " +
		"controlPlanes: [{count: 1, size: m6i.large}], workers: [{count: 1, size: m6i.large}]"}
)

// ingresses name their cluster by its key in handles.
var ingresses = []sample{
	{components.ControlPlaneIngressToken, "cluster: metal, mode: vip, address: 10.5.0.9, allowedCidrs: [198.51.100.7]"},
	{components.ControlPlaneIngressToken, "cluster: openstack, mode: vip, public: true, allowedCidrs: [198.51.100.7]"},
	{components.ControlPlaneIngressToken, "cluster: aws, mode: external, address: lb.example, allowedCidrs: [198.51.100.7]"},
}

var handles = map[string]string{}

// handleOn deploys a platform's sample, once.
func handleOn(platform string) string {
	if handles[platform] == "" {
		s := map[string]sample{"metal": onMetal, "openstack": onOpenStack, "aws": onAWS}[platform]
		handle, err := internals.UnsafeAwaitOutput(context.Background(), deploy(s.program()).cluster().Handle)
		if err != nil {
			panic(err)
		}
		handles[platform] = handle.Value.(string)
	}
	return handles[platform]
}

var samples = append([]sample{
	onMetal, onOpenStack, onAWS,
	{components.HATalosClusterToken, versions + allowLists + "controlPlanes: [{count: 1, size: m1.medium}], " +
		"openstack: {externalNetwork: public, sharedNetwork: shared, regions: [{name: GRA7, number: 1}]}"},
	{components.ApiEndpointPairToken, members + "metal: {}, endpoint: {vip: 172.20.0.10}"},
	{components.ApiEndpointPairToken, members + allowLists + "openstack: {externalNetwork: public, subnetId: own-subnet}"},
	{components.ApiEndpointPairToken, members + allowLists + "aws: {vpcId: vpc-own, privateSubnetIds: [subnet-a], publicSubnetIds: [subnet-pub-a]}"},
	{components.TalosImageToken, "talosVersion: v1.12.6"},
	{components.CertificateAuthorityToken, ""},
}, ingresses...)

func (s sample) program() object {
	var program object
	if err := yaml.Unmarshal([]byte("{"+s.text+"}"), &program); err != nil {
		panic(err)
	}
	switch s.token {
	case components.HATalosClusterToken:
		program["secrets"] = graphtest.Secrets()
	case components.ControlPlaneIngressToken:
		program["cluster"] = handleOn(program.text("cluster"))
	}
	return program.clone()
}
