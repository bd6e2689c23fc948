package api

import (
	"context"
	"net/netip"
	"strings"
	"time"
)

// LoadBalancer is an Octavia load balancer.
type LoadBalancer struct {
	Object
	Status   string     `json:"provisioning_status"`
	VIP      netip.Addr `json:"vip_address"`
	Updated  string     `json:"updated_at"`
	PortID   string     `json:"vip_port_id"`
	Provider string     `json:"provider"`
}

// Pending reports whether Octavia is in the middle of a change.
func (lb LoadBalancer) Pending() bool { return strings.HasPrefix(lb.Status, "PENDING_") }

// UpdatedAt is when the load balancer or one of its parts last changed.
func (lb LoadBalancer) UpdatedAt() time.Time {
	updated, _ := time.Parse("2006-01-02T15:04:05", lb.Updated) // It is empty before the first change.
	return updated
}

// Listener is a port of a load balancer.
type Listener struct {
	Object
	Port         uint16         `json:"protocol_port"`
	PoolID       string         `json:"default_pool_id"`
	AllowedCIDRs []netip.Prefix `json:"allowed_cidrs"`
	// The timeouts are in milliseconds.
	ClientTimeout  int `json:"timeout_client_data"`
	MemberTimeout  int `json:"timeout_member_data"`
	ConnectTimeout int `json:"timeout_member_connect"`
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
	Type    string `json:"type"`
	Delay   int    `json:"delay"`
	Timeout int    `json:"timeout"`
	Rise    int    `json:"max_retries"`
	Fall    int    `json:"max_retries_down"`
}

// Amphora is the server that runs a load balancer.
type Amphora struct {
	// PortID is the amphora's own port on the VIP's subnet.
	PortID string `json:"vrrp_port_id"`
}

// LoadBalancers lists the load balancers that the user can see.
func (c *Client) LoadBalancers(ctx context.Context) ([]LoadBalancer, error) {
	return list[LoadBalancer](ctx, c.Octavia, "lbaas/loadbalancers", "loadbalancers")
}

// Listeners lists a load balancer's listeners.
func (c *Client) Listeners(ctx context.Context, balancerID string) ([]Listener, error) {
	return list[Listener](ctx, c.Octavia, "lbaas/listeners?load_balancer_id="+balancerID, "listeners")
}

// Members lists a pool's members.
func (c *Client) Members(ctx context.Context, poolID string) ([]Member, error) {
	return list[Member](ctx, c.Octavia, "lbaas/pools/"+poolID+"/members", "members")
}

// Monitors lists a pool's monitor, if it has one.
func (c *Client) Monitors(ctx context.Context, poolID string) ([]Monitor, error) {
	return list[Monitor](ctx, c.Octavia, "lbaas/healthmonitors?pool_id="+poolID, "healthmonitors")
}

// Amphorae lists a load balancer's amphorae, for an administrator.
func (c *Client) Amphorae(ctx context.Context, balancerID string) ([]Amphora, error) {
	return list[Amphora](ctx, c.Octavia, "octavia/amphorae?load_balancer_id="+balancerID, "amphorae")
}

// LoadBalancer reads one load balancer.
func (c *Client) LoadBalancer(ctx context.Context, id string) (LoadBalancer, error) {
	return get[LoadBalancer](ctx, c.Octavia, "lbaas/loadbalancers/"+id, "loadbalancer")
}

// Listener reads one listener.
func (c *Client) Listener(ctx context.Context, id string) (Listener, error) {
	return get[Listener](ctx, c.Octavia, "lbaas/listeners/"+id, "listener")
}
