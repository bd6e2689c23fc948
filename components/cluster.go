package components

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/hatalos/pulumi-hatalos/components/internal/cluster"
	"github.com/hatalos/pulumi-hatalos/components/internal/component"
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
	// Kubeconfigs are those that the input credentials lists, by name.
	Kubeconfigs pulumi.StringMapOutput `pulumi:"kubeconfigs" schema:"secret"`
	// Talosconfigs are those that the input credentials lists, by name.
	Talosconfigs pulumi.StringMapOutput `pulumi:"talosconfigs" schema:"secret"`
	// Secrets is the cluster's secrets.yaml. Keep a copy with your etcd snapshots: a restore needs both.
	Secrets pulumi.StringOutput `pulumi:"secrets" schema:"secret"`
	// Endpoints are the addresses of the Kubernetes and Talos APIs, for nodes and for people.
	Endpoints EndpointsOutput `pulumi:"endpoints"`
	// CertSANs are the endpoint's names and addresses, which the certificates of both APIs hold.
	CertSANs pulumi.StringArrayOutput `pulumi:"certSans"`
	// Nodes are the cluster's machines, control planes first.
	Nodes NodeArrayOutput `pulumi:"nodes"`
	// NetworkID is the id of the nodes' network or VPC. It is empty on metal and with openstack.regions, like the other ids.
	NetworkID pulumi.StringOutput `pulumi:"networkId"`
	// SubnetIDs are the ids of the nodes' subnets.
	SubnetIDs pulumi.StringArrayOutput `pulumi:"subnetIds"`
	// ControlPlaneSecurityGroupID is the id of the control planes' security group, for rules of your own.
	ControlPlaneSecurityGroupID pulumi.StringOutput `pulumi:"controlPlaneSecurityGroupId"`
	// WorkerSecurityGroupID is the id of the workers' security group, for rules of your own.
	WorkerSecurityGroupID pulumi.StringOutput `pulumi:"workerSecurityGroupId"`
	// ControlPlaneRoleName is the name of the control planes' IAM role, for policies of your own. It is empty unless the
	// cluster is on AWS and has addons.cloudController.
	ControlPlaneRoleName pulumi.StringOutput `pulumi:"controlPlaneRoleName"`
	// WorkerRoleName is the same for the workers' role.
	WorkerRoleName pulumi.StringOutput `pulumi:"workerRoleName"`
	// Regions are the ids and addresses of a cluster on OpenStack, region by region.
	Regions RegionArrayOutput `pulumi:"regions"`
	// Handle is what a ControlPlaneIngress needs to know about this cluster. Pass it as the ingress's cluster input, and
	// do not read it. It is a secret, since it holds the kubeconfig.
	Handle pulumi.StringOutput `pulumi:"handle" schema:"secret"`
}

// NewHATalosCluster checks the inputs, and registers the cluster's resources.
func NewHATalosCluster(ctx *pulumi.Context, name string, args *HATalosClusterArgs, opts ...pulumi.ResourceOption) (*HATalosCluster, error) {
	c, given := &HATalosCluster{}, orZero(args)
	in, err := component.Register(ctx, HATalosClusterToken, name, c, args, opts)
	if err != nil {
		return nil, err
	}
	in.Tags = given.Tags
	backend := blocks{given.OpenStack, given.AWS, given.Metal}.backend(in)
	spec := cluster.Check(in, backend, cluster.Request{Request: given.request(in, name), Secrets: given.Secrets})
	if err := component.Refusal(in); err != nil {
		return nil, err
	}

	scope := component.Scope(in, name, spec.Plan.Name)
	scope.Protect = given.DeletionProtection
	built, err := cluster.Build(scope, spec)
	if err != nil {
		return nil, err
	}

	c.Kubeconfig, c.Talosconfig, c.Secrets, c.Handle = built.Kubeconfig, built.Talosconfig, built.Secrets, built.Handle
	c.Kubeconfigs, c.Talosconfigs = built.Kubeconfigs, built.Talosconfigs
	c.Endpoints, c.CertSANs = describeEndpoints(built.Endpoint), built.Endpoint.CertSANs
	c.Nodes, c.Regions = describeNodes(built.Nodes), describeRegions(built.IDs.Regions)
	c.NetworkID, c.SubnetIDs = providers.OrEmpty(built.IDs.Network), append(pulumi.StringArray{}, built.IDs.Subnets...).ToStringArrayOutput()
	c.ControlPlaneSecurityGroupID = providers.OrEmpty(built.IDs.ControlPlaneSecurityGroup)
	c.WorkerSecurityGroupID = providers.OrEmpty(built.IDs.WorkerSecurityGroup)
	c.ControlPlaneRoleName, c.WorkerRoleName = providers.OrEmpty(built.IDs.ControlPlaneRole), providers.OrEmpty(built.IDs.WorkerRole)
	return c, component.RegisterOutputs(ctx, c)
}
