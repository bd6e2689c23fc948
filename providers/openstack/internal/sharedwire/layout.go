package sharedwire

import (
	"cmp"
	"net/netip"
	"slices"
	"strings"

	"github.com/hatalos/pulumi-hatalos/internal/input"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
	"github.com/hatalos/pulumi-hatalos/internal/problem"
)

// layout is a cluster's regions with their addresses, in the order of their numbers.
type layout []*laidRegion

type laidRegion struct {
	listedRegion
	Public, Private subnets
	Pools           []*plan.Pool
	// ControlPlanes counts those in the region.
	ControlPlanes int
}

// layOut gives the listed regions their pools and their subnets. It is pure, so planning and building each call it.
func layOut(problems *problem.List, listed []listedRegion, c *plan.Cluster) (l layout) {
	for _, region := range listed {
		l = append(l, &laidRegion{listedRegion: region})
	}
	slices.SortStableFunc(l, func(a, b *laidRegion) int { return cmp.Compare(a.Number, b.Number) })
	for _, pool := range c.Pools {
		l.place(problems, pool)
	}
	for _, node := range c.ControlPlanes() {
		if region := l.regionOf(node.Pool); region != nil {
			region.ControlPlanes++
		}
	}
	if checkCarvable(problems, c) {
		for _, region := range l {
			region.carve(problems, c)
		}
	}
	return l
}

func (l layout) place(problems *problem.List, pool *plan.Pool) {
	var names []string
	for _, region := range l {
		names = append(names, region.Name)
	}
	i := slices.IndexFunc(names, func(name string) bool {
		return strings.EqualFold(name, pool.Region) || pool.Region == "" && len(l) == 1
	})
	switch {
	case len(l) == 0: // The list has been refused.
	case pool.Region == "" && len(l) > 1:
		problems.Addf(pool.Path+".region", "it is required in a cluster of several regions; use %s", strings.Join(names, " or "))
	case i < 0:
		problems.Addf(pool.Path+".region", "%q is not among the cluster's regions; list it there, or use %s", pool.Region, strings.Join(names, " or "))
	default:
		l[i].Pools = append(l[i].Pools, pool)
	}
	if _, given := pool.Labels[plan.RegionLabel]; given {
		problems.Addf(pool.Path+".labels", "%s comes from the pool's region; remove it", plan.RegionLabel)
	}
}

func (r *laidRegion) carve(problems *problem.List, c *plan.Cluster) {
	if problems.Has(r.Path + ".number") {
		return
	}
	for _, whole := range c.Network.Nodes {
		index := 2 * (r.Number - 1)
		r.Public, r.Private = append(r.Public, carve(whole, index)), append(r.Private, carve(whole, index+1))
	}
	nodes := map[bool]int{}
	for _, node := range c.Nodes {
		if slices.Contains(r.Pools, node.Pool) {
			nodes[isPublic(c, node.Pool)]++
		}
	}
	if most, room := max(nodes[true], nodes[false]), r.Public.room(); room > 0 && most > room {
		problems.Addf(plan.NodeRangesPath, "it leaves room for %d public and %d private nodes in a region, and %s has %d of one kind; use a larger IPv4 range",
			room, room, r.Name, most)
	}
}

// regionOf is nil for a pool whose region has been refused.
func (l layout) regionOf(pool *plan.Pool) *laidRegion {
	if i := slices.IndexFunc(l, func(r *laidRegion) bool { return slices.Contains(r.Pools, pool) }); i >= 0 {
		return l[i]
	}
	return nil
}

// serving returns the regions that have control planes, and so a VIP.
func (l layout) serving() layout {
	return slices.DeleteFunc(slices.Clone(l), func(r *laidRegion) bool { return r.ControlPlanes == 0 })
}

// isPublic reports whether a pool's nodes are in their region's public subnets. The control planes of a public
// endpoint are, since people reach it at their addresses.
func isPublic(c *plan.Cluster, pool *plan.Pool) bool {
	return pool.Public || pool.Role == plan.ControlPlane && c.Endpoint.Public
}

// placements gives each pool its region's VIP if that has one, or else that of the first region that has.
func (l layout) placements(c *plan.Cluster) map[*plan.Pool]plan.Placement {
	placements, serving := map[*plan.Pool]plan.Placement{}, l.serving()
	for _, region := range l {
		for _, pool := range region.Pools {
			placement := plan.Placement{Region: region.Name, Public: true, Subnets: input.List[netip.Prefix](region.Public), SeveralVIPs: len(serving) > 1}
			if !isPublic(c, pool) {
				placement.Public, placement.Subnets, placement.Gateway = false, input.List[netip.Prefix](region.Private), region.Gateway()
			}
			if region.ControlPlanes > 0 {
				placement.VIP = region.VIP()
			} else if len(serving) > 0 {
				placement.VIP = serving[0].VIP()
			}
			placements[pool] = placement
		}
	}
	return placements
}

func (l layout) warnOfRegionLoss(problems *problem.List, c *plan.Cluster) {
	total := len(c.ControlPlanes())
	for _, region := range l.serving() {
		if len(l) > 1 && total-region.ControlPlanes <= total/2 {
			problems.Warnf("controlPlanes", "%s has %d of %d control planes, so losing that region loses etcd's quorum and the Kubernetes API; "+
				"only control planes in three regions, none with a majority, survive the loss of any one", region.Name, region.ControlPlanes, total)
		}
	}
}
