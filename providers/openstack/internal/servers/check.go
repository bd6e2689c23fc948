package servers

import (
	"github.com/hatalos/pulumi-hatalos/internal/plan"
	"github.com/hatalos/pulumi-hatalos/providers"
	"github.com/hatalos/pulumi-hatalos/providers/openstack/internal/lookup"
)

// toleranceMiB allows for clouds that sell 2000 MiB as 2 GB.
const toleranceMiB = 64

// checkSize finds what would stop a pool's new servers, and reports whether its size is an id. Clouds retire flavors
// that live servers still have.
func checkSize(in *providers.Inputs, cloud lookup.Cloud, pool *plan.Pool, nodes []plan.Node) (isID bool) {
	const choices = "`openstack flavor list` shows the choices"
	flavor, isID, err := cloud.Flavor(pool.Size)
	if err != nil {
		in.Obstacles.ToMachines(nodes, pool.Path+".size", "%v; "+choices, err)
	}
	if flavor.ID == "" {
		return isID
	}
	if need := pool.Role.MinMemoryMiB(); flavor.MemoryMiB < need-toleranceMiB {
		in.Obstacles.ToMachines(nodes, pool.Path+".size", "%s has %d MiB of memory, and Talos needs %d in this role; "+choices,
			pool.Size, flavor.MemoryMiB, need)
	}
	if pool.DiskGB == 0 && flavor.DiskGB < plan.MinDiskGB {
		in.Obstacles.ToMachines(nodes, pool.Path+".diskGb", "the flavor %s has %d GB of disk, and Talos needs %d; set diskGb, such as to 40, "+
			"to boot from a volume", pool.Size, flavor.DiskGB, plan.MinDiskGB)
	}
	return isID
}

func checkGroups(in *providers.Inputs, pool *plan.Pool) {
	for _, id := range pool.SecurityGroupIDs {
		if !id.Unknown && !lookup.IsID(id.V) {
			in.Addf(pool.Path+".securityGroupIds", "%q is not an id; `openstack security group list` shows the ids", id)
		}
	}
}

// checkNames stops a new cluster whose servers would have the names of another's, which a cloud controller cannot tell
// apart. It asks for the first node of each pool.
func checkNames(in *providers.Inputs, cloud lookup.Cloud, cluster *plan.Cluster, pools []*plan.Pool) {
	var names []string
	for _, pool := range pools {
		if nodes := cluster.NodesOf(pool); len(nodes) > 0 {
			names = append(names, nodes[0].Hostname)
		}
	}
	if name, id := cloud.FirstPortOf(names); id != "" {
		in.Obstacles.ToCluster("clusterName", "the project has a node named %s already (port %s), and a cloud controller would take one "+
			"cluster's servers for the other's; set another clusterName, or if that cluster is gone, delete its servers and ports", name, id)
	}
}
