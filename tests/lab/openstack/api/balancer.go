package api

import (
	"context"
	"net/netip"
	"strings"
)

// LoadBalancer is an Octavia load balancer.
type LoadBalancer struct {
	Object
	Status    string     `json:"provisioning_status"`
	Provider  string     `json:"provider"`
	VIP       netip.Addr `json:"vip_address"`
	VIPPortID string     `json:"vip_port_id"`
}

// Pending reports whether Octavia is in the middle of a change.
func (lb LoadBalancer) Pending() bool { return strings.HasPrefix(lb.Status, "PENDING_") }

// Listener is a port of a load balancer.
type Listener struct {
	Object
	LoadBalancers []Ref          `json:"loadbalancers"`
	Port          uint16         `json:"protocol_port"`
	PoolID        string         `json:"default_pool_id"`
	AllowedCIDRs  []netip.Prefix `json:"allowed_cidrs"`
	// The timeouts are in milliseconds.
	ClientTimeout int `json:"timeout_client_data"`
	MemberTimeout int `json:"timeout_member_data"`
}

// Member is an address in a pool.
type Member struct {
	Object
	Address netip.Addr `json:"address"`
	Port    uint16     `json:"protocol_port"`
}

// Monitor is a pool's health check. Its times are in seconds.
type Monitor struct {
	Object
	Pools   []Ref  `json:"pools"`
	Type    string `json:"type"`
	Delay   int    `json:"delay"`
	Timeout int    `json:"timeout"`
	Rise    int    `json:"max_retries"`
	Fall    int    `json:"max_retries_down"`
}

// Amphora is the server that runs a load balancer.
type Amphora struct {
	LoadBalancerID string `json:"loadbalancer_id"`
	ServerID       string `json:"compute_id"`
	// PortID is the amphora's own port on the VIP's subnet.
	PortID string `json:"vrrp_port_id"`
}

// LoadBalancers lists the load balancers that the user can see.
func (c *Client) LoadBalancers(ctx context.Context) ([]LoadBalancer, error) {
	return list[LoadBalancer](ctx, c.Octavia, "lbaas/loadbalancers", "loadbalancers")
}

// Listeners lists the listeners that the user can see.
func (c *Client) Listeners(ctx context.Context) ([]Listener, error) {
	return list[Listener](ctx, c.Octavia, "lbaas/listeners", "listeners")
}

// Members lists a pool's members.
func (c *Client) Members(ctx context.Context, poolID string) ([]Member, error) {
	return list[Member](ctx, c.Octavia, "lbaas/pools/"+poolID+"/members", "members")
}

// Monitors lists the monitors that the user can see.
func (c *Client) Monitors(ctx context.Context) ([]Monitor, error) {
	return list[Monitor](ctx, c.Octavia, "lbaas/healthmonitors", "healthmonitors")
}

// Amphorae is for administrators.
func (c *Client) Amphorae(ctx context.Context) ([]Amphora, error) {
	return list[Amphora](ctx, c.Octavia, "octavia/amphorae", "amphorae")
}
