package observe

import (
	"context"
	"net/netip"
	"net/url"
	"time"

	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/desired"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/probe"
)

// VIPOf returns the address that a control plane shares with others. It is invalid for other kinds of endpoint.
func (f *Fleet) VIPOf(node desired.Node) netip.Addr {
	endpoint, err := url.Parse(f.Access.InternalURLOf(node))
	if err != nil || !f.Access.Kind.Shared {
		return netip.Addr{}
	}
	vip, _ := netip.ParseAddr(endpoint.Hostname())
	return vip
}

// HoldsVIP asks a node whether it has its VIP now.
func (f *Fleet) HoldsVIP(ctx context.Context, node desired.Node) bool {
	vip := f.VIPOf(node)
	if !vip.IsValid() {
		return false
	}
	_, err := probe.Link(ctx, f.Talos.Node(node.Address), vip)
	return err == nil
}

// NoteVIPMoved records that a node has just lost a VIP.
func (f *Fleet) NoteVIPMoved() { f.vipMoved.Store(new(time.Now())) }

// VIPMoved returns when a node last lost a VIP, or nil.
func (f *Fleet) VIPMoved() *time.Time { return f.vipMoved.Load() }
