package routed

import (
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumix"

	"github.com/hatalos/pulumi-hatalos/internal/input"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
	"github.com/hatalos/pulumi-hatalos/internal/problem"
	"github.com/hatalos/pulumi-hatalos/providers"
	"github.com/hatalos/pulumi-hatalos/providers/openstack/internal/binding"
	"github.com/hatalos/pulumi-hatalos/providers/openstack/internal/firewall"
	"github.com/hatalos/pulumi-hatalos/providers/openstack/internal/octavia"
	"github.com/hatalos/pulumi-hatalos/providers/openstack/internal/prebuild"
	"github.com/hatalos/pulumi-hatalos/providers/openstack/internal/property"
	"github.com/hatalos/pulumi-hatalos/providers/openstack/internal/tags"
)

const tcp = pulumi.String(octavia.TCP)

// balancer is an Octavia load balancer with a listener, a pool and a monitor for each API.
type balancer struct {
	*endpoint

	id pulumi.StringOutput
	// prebuilt is the latest build, whose parts the resources import.
	prebuilt *prebuild.Prebuilt
	// writes holds every resource of the load balancer so far.
	writes []pulumi.Resource
}

func (b *balancer) ovn() bool { return b.spec.Driver == octavia.OVN }

// makePort builds OVN's load balancer, bare. Its driver serves a floating IP only on a port that it has made itself.
func (b *balancer) makePort() (err error) {
	if err = b.prebuild("build-port", nil, nil, pulumi.DependsOn(b.network.beforePorts)); err != nil {
		return err
	}
	if err = b.newLoadBalancer(); err != nil {
		return err
	}
	return b.finishImports()
}

func (b *balancer) serve(members []providers.Member) (err error) {
	apis := slices.DeleteFunc(firewall.APIsOf(b.spec), func(api firewall.API) bool { return !api.Balanced })
	if err := b.prebuild("build", apis, members, pulumi.DependsOn(slices.Clone(b.writes))); err != nil {
		return err
	}
	if !b.ovn() {
		if err := b.newLoadBalancer(); err != nil {
			return err
		}
	}
	// Members wait for their servers, so they come last: a destroy can delete a pool with members that the stack has yet to
	// import, but no load balancer with such a listener.
	pools := make([]*binding.Pool, len(apis))
	for i, api := range apis {
		if pools[i], err = b.listen(api); err != nil {
			return err
		}
	}
	for i, api := range apis {
		if err := b.addMembers(pools[i], api, members); err != nil {
			return err
		}
	}
	return b.finishImports()
}

func (b *balancer) finishImports() error {
	step, err := b.prebuilt.Finish(slices.Clone(b.writes))
	b.writes = append(b.writes, step)
	return err
}

func (b *balancer) newLoadBalancer() error {
	args := binding.LoadBalancerArgs{
		Region: b.network.region.Input(), Name: pulumi.String(b.label()), Tags: tags.List(b.scope.Tags),
		// Octavia must be told the subnet even of a port, to which SLAAC may have given a second address.
		VIPSubnetID:          b.network.subnetID,
		LoadBalancerProvider: providers.Optional(input.Of(b.providerName())),
		FlavorID:             providers.Optional(b.network.balancerFlavor),
	}
	// Two load balancers cannot share the VIP. The provider's name follows what the cloud offers today.
	options := []pulumi.ResourceOption{pulumi.DeleteBeforeReplace(true), pulumi.IgnoreChanges([]string{"loadbalancerProvider"})}
	if b.vip != nil {
		args.VIPPortID, options = b.vip.id, append(options, binding.RebuildIfFailed())
	} else { // The address would go with it.
		args.VIPAddress, options = providers.Optional(b.spec.VIP), b.scope.Protected(append(options, pulumi.DependsOn(b.network.beforePorts))...)
	}
	if b.site != nil {
		// Another provider also brings another way to give the VIP. Only a new port may replace a cluster's balancer.
		options = append(options, pulumi.IgnoreChanges([]string{"flavorId", "vipPortId", "vipAddress"}))
		if b.vip != nil {
			options = append(options, pulumi.ReplacementTrigger(b.vip.id))
		}
	}
	lb, err := write(b, binding.NewLoadBalancer, octavia.Balancer.Key(), b.scope.Child("balancer"), args, options...)
	if err != nil {
		return err
	}
	if b.vip == nil {
		b.vip = &vipPort{id: lb.VIPPortID, address: lb.VIPAddress, maker: lb}
	}
	b.id = b.requireAsBuilt(lb)
	return nil
}

// providerName is empty with a flavor, which names its provider. Octavia refuses any other name for that.
func (b *balancer) providerName() string {
	if input.Given(b.network.balancerFlavor) {
		return ""
	}
	return b.network.driver.name
}

func (b *balancer) listen(api firewall.API) (*binding.Pool, error) {
	laid, allowed := b.layOut(api)
	child, region, name := b.scope.Child(api.Name), b.network.region.Input(), pulumi.String(laid.Name)
	listenerArgs := binding.ListenerArgs{Region: region, Name: name, LoadBalancerID: b.id, Protocol: tcp, ProtocolPort: pulumi.Int(api.Port)}
	if !b.ovn() {
		listenerArgs.AllowedCIDRs, listenerArgs.TimeoutMemberConnect = providers.StringArray(allowed), pulumi.Int(laid.ConnectTimeout)
		listenerArgs.TimeoutClientData, listenerArgs.TimeoutMemberData = pulumi.Int(laid.IdleTimeout), pulumi.Int(laid.IdleTimeout)
	}
	listener, err := write(b, binding.NewListener, octavia.Listener.Key(api.Name), child, listenerArgs)
	if err != nil {
		return nil, err
	}
	pool, err := write(b, binding.NewPool, octavia.Pool.Key(api.Name), child, binding.PoolArgs{
		Region: region, Name: name, ListenerID: listener.ID(), Protocol: tcp, LBMethod: pulumi.String(laid.Method),
	})
	if err != nil {
		return nil, err
	}
	_, err = write(b, binding.NewMonitor, octavia.Monitor.Key(api.Name), child, binding.MonitorArgs{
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
		_, err := write(b, binding.NewMember, octavia.Member.Key(api.Name, member.Key), b.scope.Child(api.Name, member.Key), binding.MemberArgs{
			Region: b.network.region.Input(), Name: pulumi.String(member.Key), PoolID: pool.ID(),
			SubnetID: b.network.subnetID, Address: member.Address, ProtocolPort: pulumi.Int(api.MemberPort),
		}, pulumi.DependsOn(member.After),
			pulumi.IgnoreChanges([]string{"tags"}), // The build sets one.
			pulumi.DeleteBeforeReplace(true))       // A pool refuses a second member at one address.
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
	key, name string, args A, options ...pulumi.ResourceOption,
) (R, error) {
	options = append(options, pulumi.DependsOn(slices.Clone(b.writes)), b.prebuilt.Options(key))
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
