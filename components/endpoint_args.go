package components

import "github.com/pulumi/pulumi/sdk/v3/go/pulumi"

// EndpointArgs are the settings that make the Kubernetes and Talos APIs highly available.
type EndpointArgs struct {
	// Kind is the kind of load balancer or shared address. It defaults to octavia on OpenStack, nlb on AWS and vip on
	// metal. It cannot change.
	Kind EndpointKind `pulumi:"kind"`
	// VIP is the internal address of kinds vip and octavia. Metal requires it; OpenStack can pick one. It cannot change.
	VIP pulumi.StringInput `pulumi:"vip"`
	// DNSName is a name that you manage. For kind dns it is the endpoint; for the others it is the kubeconfig's server.
	DNSName pulumi.StringInput `pulumi:"dnsName"`
	// ExtraSANs are more names and addresses for the certificates of both APIs.
	ExtraSANs pulumi.StringArrayInput `pulumi:"extraSans"`
	// Public gives the endpoint an address outside the node network. It defaults to true on a cloud.
	Public *bool `pulumi:"public"`
	// KubernetesPort is the endpoint's port for the Kubernetes API. It defaults to 6443, and cannot change.
	KubernetesPort int `pulumi:"kubernetesPort"`
	// OctaviaProvider is the driver behind kind octavia. It defaults to amphora, and cannot change. For a driver of another
	// name, set openstack.loadBalancerProvider.
	OctaviaProvider OctaviaProvider `pulumi:"octaviaProvider"`
	// BootstrapVia is the way by which the package reaches the Talos API. It defaults to handover for a public Octavia
	// endpoint, loadBalancer for other balancers, and direct without one.
	BootstrapVia BootstrapVia `pulumi:"bootstrapVia"`
}

// AccessArgs are the lists of who may connect. The machine that runs Pulumi must be in both. Nodes need no entry.
type AccessArgs struct {
	// KubernetesCIDRs are the ranges or addresses that may reach the Kubernetes API.
	KubernetesCIDRs pulumi.StringArrayInput `pulumi:"kubernetesCidrs"`
	// TalosCIDRs are the ranges or addresses that may reach the Talos API.
	TalosCIDRs pulumi.StringArrayInput `pulumi:"talosCidrs"`
	// Rules open further ports on the nodes of a cluster on a cloud, such as for NodePorts or node-exporter.
	Rules []AccessRuleArgs `pulumi:"rules"`
}

// AccessRuleArgs are some ports of the nodes, and who may connect to them.
type AccessRuleArgs struct {
	// Ports is one port, such as 9100, or a range, such as 30000-32767.
	Ports string `pulumi:"ports" schema:"required"`
	// Protocol is tcp, which is the default, or udp.
	Protocol string `pulumi:"protocol"`
	// Sources are the ranges or addresses that may connect. The word nodes stands for the cluster's own nodes and their pods.
	Sources pulumi.StringArrayInput `pulumi:"sources" schema:"required"`
	// To is controlPlanes or workers, to open the ports on those alone. The default is nodes, which is both.
	To string `pulumi:"to"`
}

// EndpointKind is a way to make the APIs highly available.
type EndpointKind string

const (
	// EndpointKindOctavia is an OpenStack load balancer.
	EndpointKindOctavia EndpointKind = "octavia"
	// EndpointKindNLB is a pair of AWS Network Load Balancers.
	EndpointKindNLB EndpointKind = "nlb"
	// EndpointKindELB is a set of AWS Classic Load Balancers.
	EndpointKindELB EndpointKind = "elb"
	// EndpointKindVIP is an address that the control planes share on one layer 2 network.
	EndpointKindVIP EndpointKind = "vip"
	// EndpointKindDNS is a name that you point at the control planes.
	EndpointKindDNS EndpointKind = "dns"
)

// BootstrapVia is a way by which the package reaches the Talos API.
type BootstrapVia string

const (
	// BootstrapViaHandover lends the floating IP to the first control plane, and moves it to the balancer after the bootstrap.
	BootstrapViaHandover BootstrapVia = "handover"
	// BootstrapViaLoadBalancer goes through the balancer from the start.
	BootstrapViaLoadBalancer BootstrapVia = "loadBalancer"
	// BootstrapViaDirect goes to an address of each control plane's own.
	BootstrapViaDirect BootstrapVia = "direct"
)

// OctaviaProvider is a driver of Octavia.
type OctaviaProvider string

const (
	// OctaviaProviderAmphora runs the balancer on servers of its own, whose listeners enforce the allow-lists.
	OctaviaProviderAmphora OctaviaProvider = "amphora"
	// OctaviaProviderOVN balances in the network itself, and leaves the allow-lists to the security group.
	OctaviaProviderOVN OctaviaProvider = "ovn"
)
