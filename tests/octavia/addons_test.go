package octavia_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/tests/lab"
	"github.com/hatalos/pulumi-hatalos/tests/lab/openstack/api"
)

// testLeftovers builds a load balancer as the cloud controller would for a Service, which is gone since.
func (d *deployment) testLeftovers(t *testing.T, clients *lab.Cluster) {
	d.cloud.needsFabric(t, "the lab's charts")
	var values struct{ Cluster struct{ Name string } }
	require.NoError(t, json.Unmarshal([]byte(clients.MustKubectl(t,
		"get", "configmap", "openstack-ccm-values", "-n", "kube-system", "-o", "jsonpath={.data.values}")), &values))
	conf := clients.MustKubectl(t, "get", "secret", "openstack-ccm", "-n", "kube-system", "-o", `go-template={{index .data "cloud.conf" | base64decode}}`)
	subnet := d.port(t, "cp-1-port").FixedIPs[0].SubnetID
	assert.Contains(t, conf, `subnet-id = "`+subnet+`"`)
	assert.Contains(t, conf, `region = "RegionOne"`)
	assert.NotContains(t, clients.MustKubectl(t, "get", "nodes", "--show-labels"), "exclude-from-external-load-balancers",
		"without workers, the control planes must take the traffic of Services")

	const path = "lbaas/loadbalancers"
	name := "kube_service_" + values.Cluster.Name + "_default_shop"
	left := balancer{d.cloud, post(t, d.cloud.Octavia, path, "loadbalancer", api.Fields{"name": name, "vip_subnet_id": subnet})}
	t.Cleanup(func() { remove(t, d.cloud.Octavia, path+"/"+left.id+"?cascade=true") })
	left.settle(t)

	resources := len(d.Resources(t))
	assert.Contains(t, d.Fails(t, "destroy", "--skip-preview").Errors(), name+" ("+left.id+") in RegionOne")
	assert.Len(t, d.Resources(t), resources, "the refused destroy deleted something")
}
