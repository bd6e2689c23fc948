package plan

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/hatalos/pulumi-hatalos/internal/input"
	"github.com/hatalos/pulumi-hatalos/internal/problem"
)

const maxControlPlanes = 7

// MinDiskGB is the smallest system disk that Talos works on.
const MinDiskGB = 10

func (c *Cluster) addPools(problems *problem.List, req Request) {
	if pools := len(req.ControlPlanes) + len(req.Workers); pools > MaxPools {
		problems.Addf("workers", "there are %d pools and the limit is %d; merge some", pools, MaxPools)
		return
	}
	for i, pool := range req.ControlPlanes {
		c.addPool(problems, problem.Index("controlPlanes", i), ControlPlane, pool)
	}
	c.checkControlPlaneCount(problems, req)
	for i, pool := range req.Workers {
		c.addPool(problems, problem.Index("workers", i), Worker, pool)
	}
	c.checkUnique(problems)
	c.checkPatchSizes(problems)
}

func (c *Cluster) addPool(problems *problem.List, path string, role Role, req PoolRequest) {
	defaultName := map[Role]string{ControlPlane: "cp", Worker: "worker"}[role]
	pool := &Pool{
		Path:    path,
		Name:    cmp.Or(strings.ToLower(strings.TrimSpace(req.Name)), defaultName),
		Role:    role,
		Size:    req.Size,
		Image:   req.Image,
		Region:  strings.TrimSpace(req.Region),
		Zones:   parseList(problems, path+".zones", input.ListOf(req.Zones...), asTyped).Known(),
		DiskGB:  req.DiskGB,
		Public:  req.Public,
		Tags:    req.Tags,
		Labels:  parseLabels(problems, path+".labels", req.Labels),
		Taints:  parseTaints(problems, path+".taints", req.Taints),
		Patches: ParsePatches(problems, path+".configPatches", req.Patches),

		SecurityGroupIDs: parseList(problems, path+".securityGroupIds", req.SecurityGroupIDs, asTyped),
		InstanceProfile:  req.InstanceProfile,
		Networks:         parseList(problems, path+".networks", req.Networks, asTyped),
	}
	if !IsDNSLabel(pool.Name) {
		problems.Addf(path+".name", "%q cannot be part of a host name; %s", req.Name, LabelRule)
		pool.Name = fmt.Sprintf("pool%d", len(c.Pools))
	}
	if i := slices.IndexFunc(c.Pools, func(other *Pool) bool { return other.Name == pool.Name }); i >= 0 {
		problems.Addf(path+".name", "%q is also the name of %s; give each pool its own", pool.Name, c.Pools[i].Path)
		pool.Name = fmt.Sprintf("pool%d", len(c.Pools))
	}
	c.Pools = append(c.Pools, pool)
	c.chooseBuild(problems, pool, req)

	pool.addDataDisks(problems, req.DataDisks)
	if len(pool.Networks) > 0 && c.Platform.Name != "" && !c.Platform.FurtherNetworks {
		problems.Addf(path+".networks", "%s gives a machine no further ports; remove it", c.Platform.Name)
	}
	if input.Given(req.InstanceProfile) && c.Platform.Name != "" && !c.Platform.InstanceProfiles {
		problems.Addf(path+".instanceProfile", "%s has no instance profiles; remove it", c.Platform.Name)
	}

	switch {
	case req.Count > MaxNodes || len(c.Nodes)+max(req.Count, len(req.Machines)) > MaxNodes:
		problems.Addf(path, "it takes the cluster past the limit of %d nodes; lower the count", MaxNodes)
	case c.Platform.Name == "":
		// No platform was chosen, so there is no telling which fields apply.
	case c.Platform.CreatesMachines:
		c.addCloudNodes(problems, pool, req)
	default:
		for _, node := range c.Platform.ListNodes(problems, c, pool, req) {
			c.addNode(problems, node)
		}
	}
}

func asTyped(text string) (string, error) { return text, nil }

func (c *Cluster) addCloudNodes(problems *problem.List, pool *Pool, req PoolRequest) {
	if len(req.Machines) > 0 {
		problems.Addf(pool.Path+".machines", "%s creates its machines; replace the list with count and size", c.Platform.Name)
	}
	if req.DiskSelector != nil {
		problems.Addf(pool.Path+".installDiskSelector", "%s boots its machines from their system disk; remove it", c.Platform.Name)
	}
	if !input.Given(req.Size) {
		problems.Addf(pool.Path+".size", "it is required; give a flavor or an instance type")
	}
	if req.DiskGB != 0 && req.DiskGB < MinDiskGB {
		problems.Addf(pool.Path+".diskGb", "%d GB is too small for Talos; use %d or more", req.DiskGB, MinDiskGB)
	}
	switch {
	case req.Count < 0:
		problems.Addf(pool.Path+".count", "it cannot be negative; use 0 or more")
	case req.Count == 0 && pool.Role == Worker:
		problems.Warnf(pool.Path+".count", "it is 0 or missing, so pool %s has no machines", pool.Name)
	}

	retired := c.retiredNumbers(problems, pool, req.Retired)
	for number, added := 1, 0; added < req.Count; number++ {
		if retired[number] {
			delete(retired, number)
			continue
		}
		key := fmt.Sprintf("%s-%d", pool.Name, number)
		c.addNode(problems, Node{Pool: pool, Number: number, Key: key, Hostname: c.Name + "-" + key})
		added++
	}
	if len(retired) > 0 && req.Count > 0 {
		problems.Addf(pool.Path+".retired", "%s-%d comes after the pool's last node, so retiring it does nothing; correct the name, or remove it",
			pool.Name, slices.Min(slices.Collect(maps.Keys(retired))))
	}
}

// retiredNumbers reads node names with or without the cluster's name in front.
func (c *Cluster) retiredNumbers(problems *problem.List, pool *Pool, names []string) map[int]bool {
	path, numbers := pool.Path+".retired", map[int]bool{}
	for i, typed := range names {
		name := strings.ToLower(strings.TrimSpace(typed))
		digits, ok := strings.CutPrefix(name, c.Name+"-"+pool.Name+"-")
		if !ok {
			digits, ok = strings.CutPrefix(name, pool.Name+"-")
		}
		number, err := strconv.Atoi(digits)
		if !ok || err != nil || number < 1 {
			problems.Addf(problem.Index(path, i), "%q is not a node of this pool; write a name like %s-1", typed, pool.Name)
			continue
		}
		numbers[number] = true
	}
	return numbers
}

func (c *Cluster) addNode(problems *problem.List, node Node) {
	if len(node.Hostname) > maxLabelLength {
		problems.Addf(node.Pool.Path+".name", "with the cluster's name it makes host names of over %d characters; shorten it, or clusterName", maxLabelLength)
		node.Hostname = fmt.Sprintf("node-%d", len(c.Nodes))
	}
	c.Nodes = append(c.Nodes, node)
}

func (c *Cluster) checkControlPlaneCount(problems *problem.List, req Request) {
	count := 0
	for _, pool := range req.ControlPlanes {
		count += max(min(pool.Count, MaxNodes), len(pool.Machines))
	}
	switch {
	case count == 0:
		problems.Addf("controlPlanes", "a cluster needs control planes; give it 3, or 1 for a test")
	case count > maxControlPlanes:
		problems.Addf("controlPlanes", "%d control planes slow etcd down and add nothing; use 3, 5 or 7", count)
	case count%2 == 0:
		problems.Addf("controlPlanes", "%d control planes tolerate no more failures than %d; use %d or %d", count, count-1, count-1, count+1)
	case count == 1:
		problems.Warnf("controlPlanes", "one control plane is not highly available; use 3 in production")
	}
}

func (c *Cluster) checkUnique(problems *problem.List) {
	hostnames, addresses, macs := map[string]string{}, map[string]string{}, map[string]string{}
	claim := func(taken map[string]string, value, path, shown string) bool {
		if other, used := taken[value]; used {
			problems.Addf(path, "%s is also at %s; give each machine its own", shown, other)
			return false
		}
		taken[value] = path
		return true
	}
	for _, node := range c.Nodes {
		m := node.Machine
		if m == nil {
			continue // a cloud node's name is unique because its pool's is
		}
		if m.Address.V.IsValid() && !claim(addresses, m.Address.V.String(), m.Path+".address", m.Address.String()) {
			continue
		}
		if waits := m.MaintenanceAddress; waits.V.IsValid() {
			claim(addresses, waits.V.String(), m.Path+".maintenanceAddress", waits.String())
		}
		claim(hostnames, node.Hostname, m.Path+".hostname", node.Hostname)
		if m.MAC != "" {
			claim(macs, m.MAC, m.Path+".mac", m.MAC)
		}
	}
}
