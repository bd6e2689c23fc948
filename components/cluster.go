package components

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumix"
	talossecrets "github.com/siderolabs/talos/pkg/machinery/config/generate/secrets"

	"github.com/hatalos/pulumi-hatalos/providers"
)

// HATalosCluster is a highly available Talos Kubernetes cluster on OpenStack, AWS or machines of your own.
// Edit its inputs to upgrade, scale or repair it.
type HATalosCluster struct {
	pulumi.ResourceState

	// Kubeconfig is an administrator's kubeconfig. It resolves once the cluster works.
	Kubeconfig pulumi.StringOutput `pulumi:"kubeconfig" schema:"secret"`
	// Talosconfig is an administrator's talosconfig. It resolves once the cluster works.
	Talosconfig pulumi.StringOutput `pulumi:"talosconfig" schema:"secret"`
	// Secrets is the cluster's secrets.yaml. Keep a copy with your etcd snapshots: a restore needs both.
	Secrets pulumi.StringOutput `pulumi:"secrets" schema:"secret"`
	// Endpoints are the addresses of the two APIs, for nodes and for people.
	Endpoints EndpointsOutput `pulumi:"endpoints"`
	// CertSANs are the endpoint's names and addresses, which the certificates of both APIs hold.
	CertSANs pulumi.StringArrayOutput `pulumi:"certSans"`
	// Nodes are the cluster's machines, control planes first.
	Nodes NodeArrayOutput `pulumi:"nodes"`
	// NetworkID is the id of the nodes' network or VPC. It is empty on metal and with openstack.regions, like the other ids.
	NetworkID pulumi.StringOutput `pulumi:"networkId"`
	// SubnetIDs are the ids of the nodes' subnets.
	SubnetIDs pulumi.StringArrayOutput `pulumi:"subnetIds"`
	// ControlPlaneSecurityGroupID is the id of the control planes' group, for rules of your own.
	ControlPlaneSecurityGroupID pulumi.StringOutput `pulumi:"controlPlaneSecurityGroupId"`
	// WorkerSecurityGroupID is the id of the workers' group, for rules of your own.
	WorkerSecurityGroupID pulumi.StringOutput `pulumi:"workerSecurityGroupId"`
	// Regions hold the ids and addresses of a cluster on OpenStack, region by region.
	Regions RegionArrayOutput `pulumi:"regions"`
	// Handle is the input named cluster of a ControlPlaneIngress. It is opaque, and holds the kubeconfig.
	Handle pulumi.StringOutput `pulumi:"handle" schema:"secret"`
}

// NewHATalosCluster checks the inputs, and registers the cluster's resources.
func NewHATalosCluster(ctx *pulumi.Context, name string, args *HATalosClusterArgs, opts ...pulumi.ResourceOption) (*HATalosCluster, error) {
	component := &HATalosCluster{}
	in, err := begin(ctx, HATalosClusterToken, name, component, opts)
	if err != nil {
		return nil, err
	}
	spec := checkCluster(in, name, orZero(args))
	if err := conclude(in); err != nil {
		return nil, err
	}

	b := &builder{clusterSpec: spec, component: component, scope: providers.Scope{
		Ctx: ctx, Parent: component, Name: name, Label: spec.plan.Name, Tags: in.Tags, After: in.Sources, Protect: spec.protect,
	}}
	for _, step := range []func() error{
		b.obtainSecrets,
		b.guardChanges,
		b.reserveAddresses,
		b.renderConfigs,
		b.bootMachines,
		b.serveEndpoint,
		b.issueCredentials,
		b.bootstrap,
		b.publishEndpoint,
		b.rollOut,
		b.enrollMachines,
		b.checkEndpoint,
		b.releaseCredentials,
		b.installAddons,
		b.watchKeys,
	} {
		if err := step(); err != nil {
			return nil, err
		}
	}
	b.describe()
	return component, finish(ctx, component)
}

// builder carries what each step of a cluster's construction leaves for the later ones.
type builder struct {
	*clusterSpec
	component *HATalosCluster
	scope     providers.Scope

	secrets   pulumix.Output[*talossecrets.Bundle]
	guard     *guard
	facts     pulumi.Map
	schematic pulumi.StringOutput
	site      providers.Site
	pair      *endpointPair
	nodes     []*node
	// done is what the next step must wait for.
	done []pulumi.Resource
}

// describe fills in the outputs that no step has set.
func (b *builder) describe() {
	c, ids := b.component, b.site.IDs()
	c.Endpoints, c.CertSANs = b.pair.component.Endpoints, b.pair.component.CertSANs
	c.Nodes, c.Regions = describeNodes(b.nodes), describeRegions(ids.Regions)
	c.Handle = b.handle(ids)
	c.NetworkID = orEmpty(ids.Network)
	c.SubnetIDs = pulumi.StringArray{}.ToStringArrayOutput()
	if ids.Subnets != nil {
		c.SubnetIDs = ids.Subnets.ToStringArrayOutput()
	}
	c.ControlPlaneSecurityGroupID = orEmpty(ids.ControlPlaneSecurityGroup)
	c.WorkerSecurityGroupID = orEmpty(ids.WorkerSecurityGroup)
}
