package binding

import "github.com/pulumi/pulumi/sdk/v3/go/pulumi"

// LoadBalancer is an Octavia load balancer.
type LoadBalancer struct {
	pulumi.CustomResourceState

	VIPAddress pulumi.StringOutput `pulumi:"vipAddress"`
	VIPPortID  pulumi.StringOutput `pulumi:"vipPortId"`
	FlavorID   pulumi.StringOutput `pulumi:"flavorId"`
	Provider   pulumi.StringOutput `pulumi:"loadbalancerProvider"`
}

// LoadBalancerArgs are the inputs of [NewLoadBalancer].
type LoadBalancerArgs struct {
	Region               pulumi.StringPtrInput   `pulumi:"region"`
	Name                 pulumi.StringInput      `pulumi:"name"`
	VIPPortID            pulumi.StringInput      `pulumi:"vipPortId"`
	VIPAddress           pulumi.StringInput      `pulumi:"vipAddress"`
	VIPSubnetID          pulumi.StringInput      `pulumi:"vipSubnetId"`
	LoadBalancerProvider pulumi.StringPtrInput   `pulumi:"loadbalancerProvider"`
	FlavorID             pulumi.StringInput      `pulumi:"flavorId"`
	Tags                 pulumi.StringArrayInput `pulumi:"tags"`
}

// NewLoadBalancer registers the resource.
func NewLoadBalancer(
	ctx *pulumi.Context, name string, args LoadBalancerArgs, opts ...pulumi.ResourceOption,
) (*LoadBalancer, error) {
	return register[LoadBalancer](ctx, "openstack:loadbalancer/loadBalancer:LoadBalancer", name, args, opts)
}

// Listener is a port of a load balancer.
type Listener struct {
	pulumi.CustomResourceState
}

// ListenerArgs are the inputs of [NewListener].
type ListenerArgs struct {
	Region               pulumi.StringPtrInput   `pulumi:"region"`
	Name                 pulumi.StringInput      `pulumi:"name"`
	LoadBalancerID       pulumi.StringInput      `pulumi:"loadbalancerId"`
	Protocol             pulumi.StringInput      `pulumi:"protocol"`
	ProtocolPort         pulumi.IntInput         `pulumi:"protocolPort"`
	AllowedCIDRs         pulumi.StringArrayInput `pulumi:"allowedCidrs"`
	TimeoutClientData    pulumi.IntInput         `pulumi:"timeoutClientData"`
	TimeoutMemberData    pulumi.IntInput         `pulumi:"timeoutMemberData"`
	TimeoutMemberConnect pulumi.IntInput         `pulumi:"timeoutMemberConnect"`
}

// NewListener registers the resource.
func NewListener(ctx *pulumi.Context, name string, args ListenerArgs, opts ...pulumi.ResourceOption) (*Listener, error) {
	return register[Listener](ctx, "openstack:loadbalancer/listener:Listener", name, args, opts)
}

// Pool is the set of members behind a listener.
type Pool struct {
	pulumi.CustomResourceState
}

// PoolArgs are the inputs of [NewPool].
type PoolArgs struct {
	Region     pulumi.StringPtrInput `pulumi:"region"`
	Name       pulumi.StringInput    `pulumi:"name"`
	ListenerID pulumi.StringInput    `pulumi:"listenerId"`
	Protocol   pulumi.StringInput    `pulumi:"protocol"`
	LBMethod   pulumi.StringInput    `pulumi:"lbMethod"`
}

// NewPool registers the resource.
func NewPool(ctx *pulumi.Context, name string, args PoolArgs, opts ...pulumi.ResourceOption) (*Pool, error) {
	return register[Pool](ctx, "openstack:loadbalancer/pool:Pool", name, args, opts)
}

// Member is an address in a pool.
type Member struct {
	pulumi.CustomResourceState
}

// MemberArgs are the inputs of [NewMember].
type MemberArgs struct {
	Region       pulumi.StringPtrInput `pulumi:"region"`
	Name         pulumi.StringInput    `pulumi:"name"`
	PoolID       pulumi.StringInput    `pulumi:"poolId"`
	SubnetID     pulumi.StringInput    `pulumi:"subnetId"`
	Address      pulumi.StringInput    `pulumi:"address"`
	ProtocolPort pulumi.IntInput       `pulumi:"protocolPort"`
}

// NewMember registers the resource.
func NewMember(ctx *pulumi.Context, name string, args MemberArgs, opts ...pulumi.ResourceOption) (*Member, error) {
	return register[Member](ctx, "openstack:loadbalancer/member:Member", name, args, opts)
}

// Monitor is a pool's health check.
type Monitor struct {
	pulumi.CustomResourceState
}

// MonitorArgs are the inputs of [NewMonitor].
type MonitorArgs struct {
	Region         pulumi.StringPtrInput `pulumi:"region"`
	Name           pulumi.StringInput    `pulumi:"name"`
	PoolID         pulumi.StringInput    `pulumi:"poolId"`
	Type           pulumi.StringInput    `pulumi:"type"`
	Delay          pulumi.IntInput       `pulumi:"delay"`
	Timeout        pulumi.IntInput       `pulumi:"timeout"`
	MaxRetries     pulumi.IntInput       `pulumi:"maxRetries"`
	MaxRetriesDown pulumi.IntInput       `pulumi:"maxRetriesDown"`
}

// NewMonitor registers the resource.
func NewMonitor(ctx *pulumi.Context, name string, args MonitorArgs, opts ...pulumi.ResourceOption) (*Monitor, error) {
	return register[Monitor](ctx, "openstack:loadbalancer/monitor:Monitor", name, args, opts)
}
