package plan

import (
	"cmp"
	"net/netip"
	"slices"
	"strings"

	"github.com/siderolabs/talos/pkg/machinery/labels"

	"github.com/hatalos/pulumi-hatalos/internal/input"
	"github.com/hatalos/pulumi-hatalos/internal/problem"
)

// RegionLabel holds a node's region in a cluster that lists its regions.
const RegionLabel = "topology.kubernetes.io/region"

// RegionRequest is a region as the user typed it.
type RegionRequest struct {
	Name   string
	Number int
}

// Region is one part of a cluster on a layer 2 network that regions share.
type Region struct {
	// Path is its property path, such as openstack.regions[1].
	Path string
	// Name is the cloud's. Key is its form in the names of resources.
	Name, Key string
	// Number alone decides the region's addresses, so that other regions may come and go.
	Number          int
	Public, Private Subnets
	// ControlPlanes counts those in the region.
	ControlPlanes int
}

// ParseRegions returns a region for each request, in the same order, or none past the limit.
func ParseRegions(problems *problem.List, path string, requests []RegionRequest) []Region {
	if len(requests) > MaxRegions {
		problems.Addf(path, "it has %d entries and the limit is %d; remove some", len(requests), MaxRegions)
		return nil
	}
	var regions []Region
	for i, req := range requests {
		r := Region{Path: problem.Index(path, i), Name: strings.TrimSpace(req.Name), Number: req.Number}
		r.Key = notDNSLabel.ReplaceAllString(strings.ToLower(r.Name), "-")
		sameName := slices.IndexFunc(regions, func(other Region) bool { return other.Key == r.Key })
		switch {
		case r.Name == "":
			problems.Addf(r.Path+".name", "it is required; `openstack region list` shows the choices")
		case labels.ValidateLabelValue(r.Name) != nil:
			problems.Addf(r.Path+".name", "%q cannot be the value of the label %s; give the region's id, like GRA9", req.Name, RegionLabel)
		case sameName >= 0:
			problems.Addf(r.Path+".name", "%s is also at %s; list each region once", r.Name, regions[sameName].Path)
		}
		sameNumber := slices.IndexFunc(regions, func(other Region) bool { return other.Number == r.Number })
		switch {
		case r.Number < 1 || r.Number > MaxRegions:
			problems.Addf(r.Path+".number", "it must be from 1 to %d; give each region its own, which decides its addresses for good", MaxRegions)
		case sameNumber >= 0:
			problems.Addf(r.Path+".number", "%d is also the number of %s; give each region its own", r.Number, regions[sameNumber].Path)
		}
		regions = append(regions, r)
	}
	return regions
}

// RegionOf returns a pool's region. It is nil in a cluster that does not list its regions.
func (c *Cluster) RegionOf(pool *Pool) *Region {
	i := slices.IndexFunc(c.Regions, func(r *Region) bool { return strings.EqualFold(r.Name, pool.Region) })
	if i < 0 {
		return nil
	}
	return c.Regions[i]
}

// ServingRegions returns the regions that have control planes, and so a VIP.
func (c *Cluster) ServingRegions() []*Region {
	return slices.DeleteFunc(slices.Clone(c.Regions), func(r *Region) bool { return r.ControlPlanes == 0 })
}

// EndpointRegion returns the region whose VIP a pool's nodes call: their own if it has one, or else the first that has.
// It is nil where RegionOf is, and without control planes.
func (c *Cluster) EndpointRegion(pool *Pool) *Region {
	own, serving := c.RegionOf(pool), c.ServingRegions()
	switch {
	case own == nil || len(serving) == 0:
		return nil
	case own.ControlPlanes > 0:
		return own
	default:
		return serving[0]
	}
}

// IsPublic reports whether a pool's nodes are in their region's public subnets. The control planes of a public
// endpoint are, since people reach it at their addresses.
func (c *Cluster) IsPublic(pool *Pool) bool {
	return pool.Public || pool.Role == ControlPlane && c.Endpoint.Public
}

// SubnetsOf returns the subnets of a pool that has a region.
func (c *Cluster) SubnetsOf(pool *Pool) Subnets {
	if c.IsPublic(pool) {
		return c.RegionOf(pool).Public
	}
	return c.RegionOf(pool).Private
}

// buildRegions follows the pools and the network.
func (c *Cluster) buildRegions(problems *problem.List) {
	for _, region := range c.Platform.Regions {
		c.Regions = append(c.Regions, &region)
	}
	if len(c.Regions) == 0 {
		return
	}
	slices.SortStableFunc(c.Regions, func(a, b *Region) int { return cmp.Compare(a.Number, b.Number) })
	for _, pool := range c.Pools {
		c.placePool(problems, pool)
	}
	for _, node := range c.ControlPlanes() {
		if region := c.RegionOf(node.Pool); region != nil {
			region.ControlPlanes++
		}
	}
	c.carveRegions(problems)
	c.checkRegionalEndpoint(problems)
	c.warnOfRegionLoss(problems)
}

func (c *Cluster) placePool(problems *problem.List, pool *Pool) {
	if pool.Region == "" && len(c.Regions) == 1 {
		pool.Region = c.Regions[0].Name
	}
	names := make([]string, len(c.Regions))
	for i, region := range c.Regions {
		names[i] = region.Name
	}
	switch region := c.RegionOf(pool); {
	case pool.Region == "":
		problems.Addf(pool.Path+".region", "it is required in a cluster of several regions; use %s", strings.Join(names, " or "))
	case region == nil:
		problems.Addf(pool.Path+".region", "%q is not among the cluster's regions; list it there, or use %s", pool.Region, strings.Join(names, " or "))
	default:
		pool.Region = region.Name
	}
	if _, given := pool.Labels[RegionLabel]; given {
		problems.Addf(pool.Path+".labels", "%s comes from the pool's region; remove it", RegionLabel)
	}
}

func (c *Cluster) checkRegionalEndpoint(problems *problem.List) {
	e := c.Endpoint
	if e.Kind != VIP && !problems.Has("endpoint.kind") {
		problems.Addf("endpoint.kind", "a cluster that lists its regions has a VIP in each, since a load balancer lives in one; "+
			"remove it, and set endpoint.dnsName for a name of your own")
	}
	if e.VIP.Unknown || e.VIP.V.IsValid() {
		problems.Addf("endpoint.vip", "each region's VIP follows from its number and network.nodeCidrs; remove it")
	}
	if !e.Public && len(e.Access.Kubernetes)+len(e.Access.Talos) > 0 {
		problems.Addf("access", "only public ports have a firewall, so a private endpoint is open to the whole shared network; remove it")
	}
}

func (c *Cluster) warnOfRegionLoss(problems *problem.List) {
	if len(c.Regions) < 2 {
		return
	}
	total := len(c.ControlPlanes())
	for _, region := range c.ServingRegions() {
		if total-region.ControlPlanes <= total/2 {
			problems.Warnf("controlPlanes", "%s has %d of %s, so losing that region loses etcd's quorum and the Kubernetes API; "+
				"only control planes in three regions, none with a majority, survive the loss of any one",
				region.Name, region.ControlPlanes, plural(total, "control plane"))
		}
	}
}

// OnlyIPv6 reports whether an allow-list admits callers, and none by IPv4.
func OnlyIPv6(allowed input.List[netip.Prefix]) bool {
	return len(allowed) > 0 && !slices.ContainsFunc(allowed, func(entry input.Value[netip.Prefix]) bool { return !entry.V.Addr().Is6() })
}
