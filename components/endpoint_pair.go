package components

import (
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/hatalos/pulumi-hatalos/components/internal/component"
	"github.com/hatalos/pulumi-hatalos/components/internal/endpoint"
	"github.com/hatalos/pulumi-hatalos/internal/input"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
	"github.com/hatalos/pulumi-hatalos/internal/problem"
	"github.com/hatalos/pulumi-hatalos/providers"
)

// ApiEndpointPairArgs are the inputs of an endpoint over machines of your own.
type ApiEndpointPairArgs struct {
	// ClusterName is the start of the names that the cloud shows for the endpoint's resources. It defaults to the
	// resource's name.
	ClusterName string `pulumi:"clusterName"`
	// OpenStack builds the endpoint for servers on an existing OpenStack subnet. Give exactly one of openstack, aws and
	// metal.
	OpenStack *OpenStackArgs `pulumi:"openstack"`
	// AWS builds the endpoint for instances in an existing VPC. Give exactly one of openstack, aws and metal.
	AWS *AWSArgs `pulumi:"aws"`
	// Metal builds the endpoint for machines outside a cloud. Give exactly one of openstack, aws and metal.
	Metal *MetalArgs `pulumi:"metal"`
	// Members are the control planes behind the endpoint.
	Members []MemberArgs `pulumi:"members" schema:"required"`
	// Endpoint says how the Kubernetes and Talos APIs are made highly available.
	Endpoint *EndpointArgs `pulumi:"endpoint"`
	// Access says who may connect to the Kubernetes and Talos APIs. A public endpoint requires it.
	Access *AccessArgs `pulumi:"access"`
	// VIPLink names the link that carries a VIP. The default suits machines with one physical link and DHCP.
	VIPLink string `pulumi:"vipLink"`
	// Tags are key-value pairs that are put on every cloud resource that can be tagged.
	Tags map[string]string `pulumi:"tags"`
	// DeletionProtection makes Pulumi refuse to delete the endpoint's addresses.
	DeletionProtection bool `pulumi:"deletionProtection"`
}

// MemberArgs are a control plane behind an endpoint.
type MemberArgs struct {
	// Name is a name for the member that does not change. Its cloud resources are named by it, so editing the list touches
	// no other member.
	Name string `pulumi:"name" schema:"required"`
	// Address is the machine's address on the node network.
	Address pulumi.StringInput `pulumi:"address" schema:"required"`
	// PublicAddress is where people reach the machine's Talos API when bootstrapVia is direct.
	PublicAddress pulumi.StringInput `pulumi:"publicAddress"`
	// MachineID is the EC2 instance's id, which kind elb requires.
	MachineID pulumi.StringInput `pulumi:"machineId"`
}

// ApiEndpointPair is the Kubernetes and Talos endpoint of a cluster whose machines you run yourself.
// Each API has its own pool, an internal address for nodes and an external one for people.
type ApiEndpointPair struct {
	pulumi.ResourceState

	// Endpoints are the addresses of the Kubernetes and Talos APIs, for nodes and for people.
	Endpoints EndpointsOutput `pulumi:"endpoints"`
	// CertSANs are the names and addresses that the certificates of both APIs must hold.
	CertSANs pulumi.StringArrayOutput `pulumi:"certSans"`
	// ConfigPatch is the Talos config patch that the control planes need.
	ConfigPatch pulumi.StringOutput `pulumi:"configPatch"`
	// WorkerConfigPatch is the Talos config patch that the workers need.
	WorkerConfigPatch pulumi.StringOutput `pulumi:"workerConfigPatch"`
}

// NewApiEndpointPair checks the inputs, and registers the endpoint's resources.
func NewApiEndpointPair(ctx *pulumi.Context, name string, args *ApiEndpointPairArgs, opts ...pulumi.ResourceOption) (*ApiEndpointPair, error) {
	c, given := &ApiEndpointPair{}, orZero(args)
	in, err := component.Register(ctx, ApiEndpointPairToken, name, c, args, opts)
	if err != nil {
		return nil, err
	}
	in.Tags = given.Tags
	backend := blocks{given.OpenStack, given.AWS, given.Metal}.backend(in)
	label := plan.ClusterName(&in.List, given.ClusterName, name)
	spec := plan.BuildLoneEndpoint(&in.List, endpointRequest(in, orZero(given.Endpoint), orZero(given.Access)), backend.Describe())
	in.RefuseForEndpoint(map[string]bool{plan.RulesPath: len(orZero(given.Access).Rules) > 0})
	members := checkMembers(in, given.Members, spec)
	network := backend.CheckEndpoint(in, spec, members)
	if err := component.Refusal(in); err != nil {
		return nil, err
	}

	scope := component.Scope(in, name, label)
	scope.Protect = given.DeletionProtection
	reserved, err := endpoint.Reserve(scope, network, spec, strings.TrimSpace(given.VIPLink))
	if err != nil {
		return nil, err
	}
	served, err := reserved.Serve(members)
	if err != nil {
		return nil, err
	}
	c.Endpoints, c.CertSANs = describeEndpoints(served), served.CertSANs
	c.ConfigPatch, c.WorkerConfigPatch = served.ConfigPatch, served.WorkerConfigPatch
	_, err = served.Publish()
	return c, err
}

// checkMembers does not wait for an address that is an output: in a Go program it may belong to a
// machine that boots with this endpoint's patch. Such an address is checked when it is known.
func checkMembers(in *providers.Inputs, args []MemberArgs, endpoint plan.Endpoint) []providers.Member {
	requests := make([]plan.MemberRequest, len(args))
	for i, member := range args {
		literal, isLiteral := member.Address.(pulumi.String)
		requests[i] = plan.MemberRequest{Name: member.Name, Address: input.Value[string]{V: string(literal), Unknown: !isLiteral && member.Address != nil}}
	}
	keys := plan.CheckMembers(&in.List, requests, endpoint)

	members := make([]providers.Member, len(keys))
	for i, key := range keys {
		path := problem.Index("members", i)
		members[i] = providers.Member{Key: key, Path: path, Address: addressOutput(path+".address", args[i].Address), MachineID: args[i].MachineID}
		if args[i].PublicAddress != nil {
			members[i].PublicAddress = addressOutput(path+".publicAddress", args[i].PublicAddress)
		}
	}
	return members
}

func addressOutput(path string, given pulumi.StringInput) pulumi.StringOutput {
	return providers.OrEmpty(given).ApplyT(func(text string) (string, error) {
		address, err := plan.ParseAddress(strings.TrimSpace(text))
		if err != nil {
			return "", &problem.Error{Problems: []problem.Problem{{Path: path, Reason: "it " + err.Error()}}}
		}
		return address.String(), nil
	}).(pulumi.StringOutput)
}
