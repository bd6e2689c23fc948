package routed

import (
	"slices"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumix"

	"github.com/hatalos/pulumi-hatalos/internal/input"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
	"github.com/hatalos/pulumi-hatalos/internal/problem"
	"github.com/hatalos/pulumi-hatalos/providers"
	"github.com/hatalos/pulumi-hatalos/providers/openstack/internal/binding"
	"github.com/hatalos/pulumi-hatalos/providers/openstack/internal/firewall"
	"github.com/hatalos/pulumi-hatalos/providers/openstack/internal/octavia"
	"github.com/hatalos/pulumi-hatalos/providers/openstack/internal/property"
	"github.com/hatalos/pulumi-hatalos/providers/openstack/internal/tags"
)

// idleTimeout replaces Octavia's 50 seconds, which cut quiet watches and log streams. It is the kubelet's own limit.
const idleTimeout = 4 * time.Hour

// connectTimeout replaces Octavia's 5 seconds, for which a call would hang on a dead member that the monitor has yet
// to drop, before it went to another. It leaves time to send a lost SYN again.
const connectTimeout = 1500 * time.Millisecond

const tcp = pulumi.String("TCP")

// balancer is an Octavia load balancer with a listener, a pool and a monitor for each API.
type balancer struct {
	network *network

	scope providers.Scope
	ovn   bool
	id    pulumi.StringOutput
	// writes holds every resource of the load balancer so far.
	writes []pulumi.Resource
}

func (e *endpoint) newBalancer() error {
	b := &balancer{network: e.network, scope: e.scope, ovn: e.spec.Driver == octavia.OVN}
	args := binding.LoadBalancerArgs{
		Region: e.network.region.Input(), Name: pulumi.String(e.label()), Tags: tags.List(e.scope.Tags),
		// Octavia must be told the subnet even of a port, to which SLAAC may have given a second address.
		VIPSubnetID:          e.network.subnetID,
		LoadBalancerProvider: pulumi.String(e.spec.Driver),
		FlavorID:             providers.Optional(e.network.balancerFlavor),
	}
	// Two load balancers cannot share the VIP.
	options := []pulumi.ResourceOption{pulumi.DeleteBeforeReplace(true)}
	if e.vip != nil {
		args.VIPPortID, options = e.vip.id, append(options, binding.RebuildIfFailed())
	} else { // The address would go with it.
		args.VIPAddress, options = providers.Optional(e.spec.VIP), e.scope.Protected(append(options, pulumi.DependsOn(e.network.beforePorts))...)
	}
	if e.site != nil {
		// Another provider also brings another way to give the VIP. Only a new port may replace a cluster's balancer.
		options = append(options, pulumi.IgnoreChanges([]string{"flavorId", "loadbalancerProvider", "vipPortId", "vipAddress"}))
		if e.vip != nil {
			options = append(options, pulumi.ReplacementTrigger(e.vip.id))
		}
	}
	lb, err := write(b, binding.NewLoadBalancer, e.scope.Child("balancer"), args, options...)
	if err != nil {
		return err
	}
	if e.vip == nil {
		e.vip = &vipPort{id: lb.VIPPortID, address: lb.VIPAddress, maker: lb}
	}
	b.id, e.balancer = e.requireAsBuilt(lb), b
	return nil
}

// serve finishes one API before it begins the next. Nodes join through Kubernetes, and can do so meanwhile.
func (b *balancer) serve(apis []firewall.API, members []providers.Member) error {
	for _, api := range apis {
		if !api.Balanced {
			continue
		}
		pool, err := b.listen(api)
		if err != nil {
			return err
		}
		if err := b.addMembers(pool, api, members); err != nil {
			return err
		}
	}
	return nil
}

func (b *balancer) listen(api firewall.API) (*binding.Pool, error) {
	child, region, name := b.scope.Child(api.Name), b.network.region.Input(), pulumi.String(b.scope.Label+"-"+api.Name)
	listenerArgs := binding.ListenerArgs{
		Region: region, Name: name, LoadBalancerID: b.id, Protocol: tcp, ProtocolPort: pulumi.Int(api.Port),
	}
	method := "SOURCE_IP_PORT"
	if !b.ovn { // OVN has that one method, ignores timeouts and refuses allow-lists.
		method = "ROUND_ROBIN"
		listenerArgs.AllowedCIDRs = providers.StringArray(firewall.WithNodes(api.Allowed, b.network.cidr))
		listenerArgs.TimeoutClientData = pulumi.Int(idleTimeout.Milliseconds())
		listenerArgs.TimeoutMemberData = pulumi.Int(idleTimeout.Milliseconds())
		listenerArgs.TimeoutMemberConnect = pulumi.Int(connectTimeout.Milliseconds())
	}
	listener, err := write(b, binding.NewListener, child, listenerArgs)
	if err != nil {
		return nil, err
	}
	pool, err := write(b, binding.NewPool, child, binding.PoolArgs{
		Region: region, Name: name, ListenerID: listener.ID(), Protocol: tcp, LBMethod: pulumi.String(method),
	})
	if err != nil {
		return nil, err
	}
	_, err = write(b, binding.NewMonitor, child, binding.MonitorArgs{
		Region: region, Name: name, PoolID: pool.ID(), Type: tcp,
		Delay: pulumi.Int(plan.CheckIntervalSeconds), Timeout: pulumi.Int(plan.CheckTimeoutSeconds),
		MaxRetries: pulumi.Int(plan.CheckThreshold), MaxRetriesDown: pulumi.Int(plan.CheckThreshold),
	})
	return pool, err
}

// addMembers makes a resource of each member. One resource for a whole pool would drop departing members in the
// update that adds new ones, before those have joined; these are deleted last, after the rollout.
func (b *balancer) addMembers(pool *binding.Pool, api firewall.API, members []providers.Member) error {
	for _, member := range members {
		_, err := write(b, binding.NewMember, b.scope.Child(api.Name, member.Key), binding.MemberArgs{
			Region: b.network.region.Input(), Name: pulumi.String(member.Key), PoolID: pool.ID(),
			SubnetID: b.network.subnetID, Address: member.Address, ProtocolPort: pulumi.Int(api.MemberPort),
		}, pulumi.DependsOn(member.After), pulumi.DeleteBeforeReplace(true)) // A pool refuses a second member at one address.
		if err != nil {
			return err
		}
	}
	return nil
}

// write registers a resource after all earlier ones. Any write locks the whole load balancer, and some that meet the
// lock fail with errors that the provider does not retry. Depending on all of them, and not only on the last, keeps
// deletes in order too when members leave from the middle.
func write[A any, R pulumi.Resource](
	b *balancer, create func(*pulumi.Context, string, A, ...pulumi.ResourceOption) (R, error),
	name string, args A, options ...pulumi.ResourceOption,
) (R, error) {
	options = append(options, pulumi.DependsOn(slices.Clone(b.writes)))
	created, err := create(b.scope.Ctx, name, args, b.scope.Options(options...)...)
	if err == nil {
		b.writes = append(b.writes, created)
	}
	return created, err
}

// requireAsBuilt passes a load balancer's id on only if it has the flavor and the provider that the program names.
// Guard does not freeze those, so that a choice which never made a load balancer can be corrected.
func (e *endpoint) requireAsBuilt(lb *binding.LoadBalancer) pulumi.StringOutput {
	const reason = "it cannot change, because " + balancerAnew + "; "
	return pulumix.Cast[pulumi.StringOutput](pulumix.Apply3Err(lb.ID().ToStringOutput(), lb.FlavorID, lb.Provider, func(id, built, provider string) (string, error) {
		var problems problem.List
		// A cloud may have other names for its amphora provider.
		if (provider == octavia.OVN) != (e.spec.Driver == octavia.OVN) {
			problems.Addf(plan.DriverPath, reason+"set it back, or if the load balancer never worked, run `pulumi up --replace` with its URN")
		}
		switch want := e.network.balancerFlavor; {
		case want.Unknown || want.V == "" || want.V == built: // A cloud may give a flavor unasked.
		case built == "":
			problems.Addf(property.BalancerFlavor, reason+"remove it again")
		default:
			problems.Addf(property.BalancerFlavor, reason+"set it back to %s", input.Derive(want, built))
		}
		return id, problems.Err()
	}))
}
