package aws

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/pulumi/pulumi-aws/sdk/v6/go/aws/vpc"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/hatalos/pulumi-hatalos/internal/input"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
	"github.com/hatalos/pulumi-hatalos/providers"
)

const (
	// idleSeconds spares quiet watches and log streams.
	idleSeconds  = 3600
	drainSeconds = 30
)

// The kinds of endpoint.
var (
	networkKind = plan.Kind{Name: "nlb", Balanced: true}
	classicKind = plan.Kind{Name: "elb", Balanced: true}
)

// balancers says what each kind can do, and how one side of it is built.
var balancers = map[plan.Kind]struct {
	// onlyIPv4 rules out a dual-stack endpoint. takesInstances means that members are named by id, and not by address.
	onlyIPv4, takesInstances bool
	build                    func(*side) error
}{
	networkKind: {build: (*side).newNetworkBalancer},
	classicKind: {build: (*side).newClassicBalancers, onlyIPv4: true, takesInstances: true},
}

// api is one of the two APIs of the control planes.
type api struct {
	// name is part of resources' names.
	name             string
	port, memberPort int
	allowed          input.List[netip.Prefix]
	accessPath       string
}

// apisOf returns the Kubernetes API and then the Talos API.
func apisOf(e plan.Endpoint) []api {
	return []api{
		{"k8s", e.KubernetesPort, plan.KubernetesPort, e.Access.Kubernetes, "access.kubernetesCidrs"},
		{"talos", plan.TalosPort, plan.TalosPort, e.Access.Talos, "access.talosCidrs"},
	}
}

// side is the internal or the internet-facing half of an endpoint.
type side struct {
	*network
	scope    providers.Scope
	internal bool
	// name is part of resources' names.
	name string
	apis []api

	group pulumi.StringOutput
	// hosts has the DNS name for each of apis.
	hosts []pulumi.StringOutput
	// attach puts a member behind the side's load balancers.
	attach func(providers.Member) ([]pulumi.Resource, error)
	// parts must exist for the side to work.
	parts []pulumi.Resource
}

// endpoint is the two sides. External is the same as internal when the endpoint is not public.
type endpoint struct {
	internal, external *side
	parts              []pulumi.Resource
}

func (n *network) NewEndpoint(scope providers.Scope, wanted plan.Endpoint) (providers.Endpoint, error) {
	e := &endpoint{}
	balanced := apisOf(wanted)
	if wanted.BootstrapVia == plan.Direct {
		talos := balanced[1]
		rules, err := admitRanges(scope, "member-"+talos.name, n.memberGroup, talos.port, n.withOwnRange(talos.allowed))
		if err != nil {
			return nil, err
		}
		balanced, e.parts = balanced[:1], rules
	}

	e.internal = &side{network: n, scope: scope, internal: true, name: "int", apis: balanced}
	e.external = e.internal
	if wanted.Public {
		e.external = &side{network: n, scope: scope, name: "ext", apis: balanced}
	}
	for _, s := range e.sides() {
		if err := s.newFirewall(); err != nil {
			return nil, err
		}
		if err := balancers[wanted.Kind].build(s); err != nil {
			return nil, err
		}
		e.parts = append(e.parts, s.parts...)
	}
	return e, nil
}

func (e *endpoint) sides() []*side { return slices.Compact([]*side{e.internal, e.external}) }

func (e *endpoint) Addresses() providers.Addresses {
	addresses := providers.Addresses{Internal: e.internal.hosts[0], External: e.external.hosts[0]}
	if len(e.internal.hosts) > 1 {
		addresses.TalosInternal, addresses.TalosExternal = e.internal.hosts[1], e.external.hosts[1]
	}
	return addresses
}

func (e *endpoint) Serve(members []providers.Member) ([]pulumi.Resource, error) {
	for _, s := range e.sides() {
		for _, member := range members {
			attachments, err := s.attach(member)
			if err != nil {
				return nil, err
			}
			e.parts = append(e.parts, attachments...)
		}
	}
	return e.parts, nil
}

// Publish has nothing to add, as no address moves on AWS.
func (e *endpoint) Publish([]pulumi.Resource) ([]pulumi.Resource, error) { return e.parts, nil }

func (n *network) withOwnRange(allowed input.List[netip.Prefix]) input.List[netip.Prefix] {
	return append(slices.Clone(allowed), n.addresses)
}

// newFirewall makes the side's security group. An NLB that is created without one can never get one.
func (s *side) newFirewall() (err error) {
	tags := tagsFor(s.scope, s.scope.Label+"-api-"+s.name)
	if s.group, err = s.newGroup(s.scope, "api-"+s.name, "Load balancers of the Kubernetes and Talos APIs", tags); err != nil {
		return err
	}
	rules, err := s.admitPathMTU(s.scope, "api-"+s.name, s.group)
	if err != nil {
		return err
	}
	s.parts = append(s.parts, rules...)
	for _, api := range s.apis {
		name, allowed := s.name+"-"+api.name, api.allowed
		if s.internal {
			allowed = s.withOwnRange(allowed)
		}
		rules, err := admitRanges(s.scope, name, s.group, api.port, allowed)
		if err != nil {
			return err
		}
		s.parts = append(s.parts, rules...)
		if err := s.admitOwnIPv6(name, api); err != nil {
			return err
		}
		if err := s.openMembers(name, api.memberPort); err != nil {
			return err
		}
	}
	return nil
}

// openMembers lets connections and health checks out of the load balancer and into the members.
func (s *side) openMembers(name string, port int) error {
	out := &vpc.SecurityGroupEgressRuleArgs{
		SecurityGroupId: s.group,
		IpProtocol:      pulumi.String(plan.TCP),
		FromPort:        pulumi.Int(port),
		ToPort:          pulumi.Int(port),
		CidrIpv4:        providers.StringOutput(s.addresses),
		Tags:            tagsFor(s.scope, s.scope.Label+"-"+name+"-to-members"),
	}
	egress, err := vpc.NewSecurityGroupEgressRule(s.scope.Ctx, s.scope.Child(name, "to-members"), out, s.scope.Options()...)
	if err != nil {
		return err
	}
	s.parts = append(s.parts, egress)
	if s.memberGroup == nil {
		return nil
	}
	in := ruleArgs(s.memberGroup, tcpRule(port, "API load balancer"))
	in.ReferencedSecurityGroupId = s.group
	ingress, err := admit(s.scope, "member-from-"+name, in)
	s.parts = append(s.parts, ingress)
	return err
}

// subnets returns where the side's load balancers go, and the property that says so in the user's VPC.
func (s *side) subnets() (ids pulumi.StringArray, path string) {
	if s.internal && len(s.private.subnets) > 0 {
		return s.private.ids(), privateSubnetsPath
	}
	return s.public.ids(), publicSubnetsPath
}

func (s *side) awsName(purpose string) pulumi.StringOutput {
	return accountWideName(s.scope.Label, purpose, s.group, balancerNameLimit)
}

// balancerOptions keep a load balancer from ever being replaced: its DNS name is the cluster's endpoint.
func (s *side) balancerOptions() []pulumi.ResourceOption {
	options := []pulumi.ResourceOption{keep("name")}
	if s.adopted {
		options = append(options, keep("subnets"))
	}
	if !s.internal {
		options = append(options, pulumi.DependsOn(s.public.routing))
	}
	return s.scope.Protected(options...)
}

// host returns a load balancer's DNS name, or an error if balancerOptions has set aside an edit of its subnets.
func (s *side) host(dnsName pulumi.StringOutput, built pulumi.StringArrayOutput) pulumi.StringOutput {
	wanted, path := s.subnets()
	if !s.adopted {
		return dnsName
	}
	return pulumi.All(dnsName, wanted, built).ApplyT(func(all []any) (string, error) {
		wanted := slices.Sorted(slices.Values(all[1].([]string)))
		built := slices.Sorted(slices.Values(all[2].([]string)))
		if !slices.Equal(wanted, built) {
			return "", fmt.Errorf("%s: the load balancer is in %s, and moving it could replace it and change its name; "+
				"list those subnets, or move it in the AWS console and run pulumi refresh", path, strings.Join(built, ", "))
		}
		return all[0].(string), nil
	}).(pulumi.StringOutput)
}
