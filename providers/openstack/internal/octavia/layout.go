package octavia

import (
	"maps"
	"slices"
	"strings"

	"github.com/gophercloud/gophercloud/v2/openstack/loadbalancer/v2/listeners"
	"github.com/gophercloud/gophercloud/v2/openstack/loadbalancer/v2/loadbalancers"
	"github.com/gophercloud/gophercloud/v2/openstack/loadbalancer/v2/monitors"
	"github.com/gophercloud/gophercloud/v2/openstack/loadbalancer/v2/pools"

	"github.com/hatalos/pulumi-hatalos/internal/plan"
)

// TCP is the protocol of every listener, pool and monitor.
const TCP = "TCP"

// Layout is a load balancer and its parts. Its JSON is a stored format.
type Layout struct {
	Name     string   `json:"name"`
	Provider string   `json:"provider,omitempty"`
	FlavorID string   `json:"flavorId,omitempty"`
	Tags     []string `json:"tags,omitempty"`
	SubnetID string   `json:"subnetId"`
	// PortID is empty for a load balancer that is to make its own port, at VIP if that is set.
	PortID string `json:"portId,omitempty"`
	VIP    string `json:"vip,omitempty"`
	APIs   []API  `json:"apis,omitempty"`
}

// API is a listener with its pool, and the pool's monitor and members.
type API struct {
	// Key names it among the [Imports], and Name in the cloud.
	Key        string `json:"key"`
	Name       string `json:"name"`
	Port       int    `json:"port"`
	MemberPort int    `json:"memberPort"`
	Method     string `json:"method"`
	// Allowed and the timeouts are zero for OVN. Those are in milliseconds.
	Allowed        []string `json:"allowed,omitempty"`
	IdleTimeout    int      `json:"idleTimeout,omitempty"`
	ConnectTimeout int      `json:"connectTimeout,omitempty"`
	// Members has their addresses, by their names.
	Members map[string]string `json:"members"`
}

// Imports has the ids with which Pulumi's provider imports some parts, by [Key].
type Imports map[string]string

// Part is a kind of object in a load balancer.
type Part string

// The parts.
const (
	Balancer Part = "balancer"
	Listener Part = "listener"
	Pool     Part = "pool"
	Monitor  Part = "monitor"
	Member   Part = "member"
)

// Key names one, after its API's key and a member's name.
func (p Part) Key(names ...string) string {
	return strings.Join(append([]string{string(p)}, names...), "/")
}

func (l Layout) query() loadbalancers.ListOpts {
	if l.PortID == "" {
		return loadbalancers.ListOpts{Name: l.Name, VipSubnetID: l.SubnetID}
	}
	return loadbalancers.ListOpts{VipPortID: l.PortID}
}

// whole is the one call that makes everything. Its members get a tag.
func (l Layout) whole(tag string) loadbalancers.CreateOpts {
	options := loadbalancers.CreateOpts{
		Name: l.Name, Provider: l.Provider, FlavorID: l.FlavorID, Tags: l.Tags, VipSubnetID: l.SubnetID, VipPortID: l.PortID, VipAddress: l.VIP,
	}
	for _, api := range l.APIs {
		listener, pool := api.listener(), api.pool()
		pool.Monitor, listener.DefaultPool = api.monitor(""), &pool
		for _, name := range slices.Sorted(maps.Keys(api.Members)) {
			pool.Members = append(pool.Members, api.member(name, l.SubnetID, tag))
		}
		options.Listeners = append(options.Listeners, listener)
	}
	return options
}

func (a API) listener() listeners.CreateOpts {
	options := listeners.CreateOpts{Name: a.Name, Protocol: TCP, ProtocolPort: a.Port, AllowedCIDRs: a.Allowed}
	if a.IdleTimeout > 0 {
		options.TimeoutClientData, options.TimeoutMemberData, options.TimeoutMemberConnect = &a.IdleTimeout, &a.IdleTimeout, &a.ConnectTimeout
	}
	return options
}

func (a API) pool() pools.CreateOpts {
	return pools.CreateOpts{Name: a.Name, Protocol: TCP, LBMethod: pools.LBMethod(a.Method)}
}

func (a API) monitor(poolID string) monitors.CreateOpts {
	return monitors.CreateOpts{
		Name: a.Name, PoolID: poolID, Type: TCP, Delay: plan.CheckIntervalSeconds, Timeout: plan.CheckTimeoutSeconds,
		MaxRetries: plan.CheckThreshold, MaxRetriesDown: plan.CheckThreshold,
	}
}

func (a API) member(name, subnetID, tag string) pools.CreateMemberOpts {
	return pools.CreateMemberOpts{Name: name, Address: a.Members[name], ProtocolPort: a.MemberPort, SubnetID: subnetID, Tags: []string{tag}}
}
