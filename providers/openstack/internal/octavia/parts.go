package octavia

import (
	"context"
	"maps"
	"slices"

	"github.com/gophercloud/gophercloud/v2/openstack/loadbalancer/v2/listeners"
	"github.com/gophercloud/gophercloud/v2/openstack/loadbalancer/v2/monitors"
	"github.com/gophercloud/gophercloud/v2/openstack/loadbalancer/v2/pools"
)

// completeAPI makes the parts that an API lacks, one write at a time, and lists those that may be imported.
func (b *build) completeAPI(ctx context.Context, api API) error {
	listener, err := b.listenerFor(ctx, api)
	if err != nil {
		return err
	}
	var pool *pools.Pool
	if listener.DefaultPoolID != "" {
		pool, err = pools.Get(ctx, b.octavia, listener.DefaultPoolID).Extract()
	} else {
		options := api.pool()
		options.ListenerID = listener.ID
		pool, err = write(ctx, b, func() (*pools.Pool, error) { return pools.Create(ctx, b.octavia, options).Extract() })
	}
	if err != nil {
		return err
	}
	monitor := &monitors.Monitor{ID: pool.MonitorID}
	if monitor.ID == "" {
		monitor, err = write(ctx, b, func() (*monitors.Monitor, error) {
			return monitors.Create(ctx, b.octavia, api.monitor(pool.ID)).Extract()
		})
		if err != nil {
			return err
		}
	}
	b.Imports[Listener.Key(api.Key)], b.Imports[Pool.Key(api.Key)], b.Imports[Monitor.Key(api.Key)] = listener.ID, pool.ID, monitor.ID
	return b.completeMembers(ctx, api, pool.ID)
}

func (b *build) listeners(ctx context.Context) ([]listeners.Listener, error) {
	pages, err := listeners.List(b.octavia, listeners.ListOpts{LoadbalancerID: b.id}).AllPages(ctx)
	if err != nil {
		return nil, err
	}
	all, err := listeners.ExtractListeners(pages)
	// Some releases ignore the filter.
	return slices.DeleteFunc(all, func(l listeners.Listener) bool {
		return !slices.Contains(l.Loadbalancers, listeners.LoadBalancerID{ID: b.id})
	}), err
}

func (b *build) listenerFor(ctx context.Context, api API) (*listeners.Listener, error) {
	found, err := b.listeners(ctx)
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(found, func(l listeners.Listener) bool { return l.ProtocolPort == api.Port }); i >= 0 {
		return &found[i], nil
	}
	options := api.listener()
	options.LoadbalancerID = b.id
	return write(ctx, b, func() (*listeners.Listener, error) { return listeners.Create(ctx, b.octavia, options).Extract() })
}

func (b *build) completeMembers(ctx context.Context, api API, poolID string) error {
	pages, err := pools.ListMembers(b.octavia, poolID, nil).AllPages(ctx)
	if err != nil {
		return err
	}
	members, err := pools.ExtractMembers(pages)
	if err != nil {
		return err
	}
	if members, err = b.dropUnwanted(ctx, api, poolID, members); err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(api.Members)) {
		i := slices.IndexFunc(members, func(m pools.Member) bool { return m.Address == api.Members[name] && m.ProtocolPort == api.MemberPort })
		if i < 0 {
			made, err := write(ctx, b, func() (*pools.Member, error) {
				return pools.CreateMember(ctx, b.octavia, poolID, api.member(name, b.layout.SubnetID, b.Mark)).Extract()
			})
			if err != nil {
				return err
			}
			i, members = len(members), append(members, *made)
		}
		if members[i].Name == name && slices.Contains(members[i].Tags, b.Mark) {
			b.Imports[Member.Key(api.Key, name)] = poolID + "/" + members[i].ID
		}
	}
	return nil
}

// dropUnwanted deletes the members that an unfinished build has made for an earlier program, and returns the others.
func (b *build) dropUnwanted(ctx context.Context, api API, poolID string, members []pools.Member) (kept []pools.Member, err error) {
	for _, member := range members {
		if !slices.Contains(member.Tags, b.Mark) || api.Members[member.Name] == member.Address {
			kept = append(kept, member)
			continue
		}
		if err := pools.DeleteMember(ctx, b.octavia, poolID, member.ID).ExtractErr(); err != nil {
			return nil, err
		}
		if _, err := b.settle(ctx, b.id); err != nil {
			return nil, err
		}
	}
	return kept, nil
}

// write makes a part under the mark, and waits until Octavia has unlocked the load balancer.
func write[T any](ctx context.Context, b *build, create func() (*T, error)) (*T, error) {
	if err := b.mark(ctx, markPrefix); err != nil {
		return nil, err
	}
	made, err := create()
	if err == nil {
		_, err = b.settle(ctx, b.id)
	}
	return made, err
}
