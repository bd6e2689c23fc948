package netstack

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"slices"

	"github.com/siderolabs/talos/pkg/machinery/resources/network"
	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"
)

// route is one that a config asks for. Without a gateway, its destination is on the link.
type route struct {
	to          netip.Prefix
	via, source netip.Addr
	metric      uint32
}

// newRoute fills in what Talos does: no destination means the default route of the gateway's family.
func newRoute(to netip.Prefix, via, source netip.Addr, metric uint32) route {
	if !to.IsValid() {
		to = netip.PrefixFrom(cmp.Or(via, netip.IPv4Unspecified()), 0).Masked()
	}
	if via.IsUnspecified() {
		via = netip.Addr{}
	}
	return route{to: to, via: via, source: source, metric: cmp.Or(metric, network.DefaultRouteMetric)}
}

func (r route) forKernel(link netlink.Link) *netlink.Route {
	kernel := &netlink.Route{
		LinkIndex: link.Attrs().Index, Dst: kernelPrefix(r.to), Gw: r.via.AsSlice(), Src: r.source.AsSlice(),
		Priority: int(r.metric), Protocol: unix.RTPROT_STATIC,
	}
	if !r.via.IsValid() {
		kernel.Scope = netlink.SCOPE_LINK
	}
	return kernel
}

// setRoutes adds routes as Talos does, never replacing one. So of two with the same destination and metric, the
// earlier stays, be it the platform's.
func (l *lease) setRoutes(wanted []route) (err error) {
	var configured []route
	for _, r := range l.configured {
		if slices.Contains(wanted, r) {
			configured = append(configured, r)
		} else if removeErr := netlink.RouteDel(r.forKernel(l.link)); !errors.Is(removeErr, unix.ESRCH) {
			err = errors.Join(err, removeErr)
		}
	}
	// A gateway may be reached only by one of the routes without one.
	for _, r := range slices.SortedStableFunc(slices.Values(wanted), func(a, b route) int { return a.via.Compare(b.via) }) {
		switch addErr := netlink.RouteAdd(r.forKernel(l.link)); {
		case addErr == nil:
			configured = append(configured, r)
		case !errors.Is(addErr, unix.EEXIST):
			err = errors.Join(err, fmt.Errorf("error adding route to %s: %w", r.to, addErr))
		}
	}
	l.configured = configured
	return err
}
