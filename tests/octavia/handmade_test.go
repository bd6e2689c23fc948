package octavia_test

import (
	"context"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/netip"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/ulikunitz/xz"

	"github.com/hatalos/pulumi-hatalos/tests/lab"
	"github.com/hatalos/pulumi-hatalos/tests/lab/factory"
	"github.com/hatalos/pulumi-hatalos/tests/lab/machine"
	"github.com/hatalos/pulumi-hatalos/tests/lab/openstack/api"
	"github.com/hatalos/pulumi-hatalos/tests/lab/tools"
)

// This file makes things through OpenStack's APIs alone. Each is deleted when the test that made it ends.

const handmade = "hatalos-test-by-hand"

// post creates a resource and returns its id.
func post(t *testing.T, service api.Service, path, kind string, fields api.Fields) string {
	t.Helper()
	var created map[string]api.Ref
	require.NoError(t, service.Post(t.Context(), path, api.Fields{kind: fields}, &created))
	return created[kind].ID
}

func create(t *testing.T, service api.Service, path, kind string, fields api.Fields) string {
	t.Helper()
	id := post(t, service, path, kind, fields)
	t.Cleanup(func() { remove(t, service, path+"/"+id) })
	return id
}

func (c *cloud) externalNetworkID(t *testing.T) string {
	networks := all(t, c.Networks)
	i := slices.IndexFunc(networks, func(n api.Network) bool { return n.Name == c.externalNetwork })
	require.GreaterOrEqual(t, i, 0, "there is no network named %s", c.externalNetwork)
	return networks[i].ID
}

type network struct {
	id, subnetID string
}

func (c *cloud) newNetwork(t *testing.T, cidr netip.Prefix) network {
	id := create(t, c.Neutron, "networks", "network", api.Fields{"name": handmade})
	subnet := post(t, c.Neutron, "subnets", "subnet", api.Fields{"network_id": id, "cidr": cidr, "ip_version": 4})
	return network{id: id, subnetID: subnet}
}

// newRouter makes a router with a gateway. The function that it returns attaches the subnet.
func (c *cloud) newRouter(t *testing.T, n network) (attach func()) {
	router := "routers/" + create(t, c.Neutron, "routers", "router", api.Fields{
		"name": handmade, "external_gateway_info": api.Fields{"network_id": c.externalNetworkID(t)},
	})
	subnet, attached := api.Fields{"subnet_id": n.subnetID}, false
	t.Cleanup(func() {
		if attached {
			require.NoError(t, c.Neutron.Put(context.Background(), router+"/remove_router_interface", subnet))
		}
	})
	return func() {
		require.NoError(t, c.Neutron.Put(t.Context(), router+"/add_router_interface", subnet))
		attached = true
	}
}

// newSecurityGroup admits everything from the ranges.
func (c *cloud) newSecurityGroup(t *testing.T, ranges ...netip.Prefix) string {
	id := create(t, c.Neutron, "security-groups", "security_group", api.Fields{"name": handmade})
	for _, from := range ranges {
		post(t, c.Neutron, "security-group-rules", "security_group_rule", api.Fields{
			"security_group_id": id, "direction": "ingress", "remote_ip_prefix": from,
		})
	}
	return id
}

func (c *cloud) newPort(t *testing.T, n network, address netip.Addr, groupID string) string {
	return create(t, c.Neutron, "ports", "port", api.Fields{
		"network_id":      n.id,
		"fixed_ips":       []api.Fields{{"subnet_id": n.subnetID, "ip_address": address}},
		"security_groups": []string{groupID},
	})
}

func (c *cloud) newFloatingIP(t *testing.T, portID string) netip.Addr {
	fields := api.Fields{"floating_network_id": c.externalNetworkID(t), "port_id": portID}
	return one(t, c.FloatingIP, create(t, c.Neutron, "floatingips", "floatingip", fields)).Address
}

func (c *cloud) newImage(t *testing.T) string {
	url := fmt.Sprintf("https://%s/image/%s/v%s/openstack-amd64.raw.xz", factory.Host, machine.EmptySchematic, tools.TalosVersion)
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil)
	require.NoError(t, err)
	response, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	defer response.Body.Close()
	disk, err := xz.NewReader(response.Body)
	require.NoError(t, err)

	var image api.Ref
	fields := api.Fields{"name": handmade, "disk_format": "raw", "container_format": "bare"}
	require.NoError(t, c.Glance.Post(t.Context(), "images", fields, &image))
	t.Cleanup(func() { remove(t, c.Glance, "images/"+image.ID) })
	require.NoError(t, c.UploadImageData(t.Context(), image.ID, disk))
	return image.ID
}

func (c *cloud) newServer(t *testing.T, name, imageID, portID string, config []byte) string {
	flavors := all(t, c.Flavors)
	i := slices.IndexFunc(flavors, func(flavor api.Object) bool { return flavor.Name == c.flavor })
	require.GreaterOrEqual(t, i, 0, "there is no flavor named %s", c.flavor)
	return create(t, c.Nova, "servers", "server", api.Fields{
		"name": name, "imageRef": imageID, "flavorRef": flavors[i].ID,
		"networks": []api.Fields{{"port": portID}}, "user_data": base64.StdEncoding.EncodeToString(config),
	})
}

// balancer is an Octavia load balancer. Its methods wait until Octavia is done.
type balancer struct {
	cloud *cloud
	id    string
}

func (c *cloud) newBalancer(t *testing.T, vipPortID string) balancer {
	const path = "lbaas/loadbalancers"
	b := balancer{c, post(t, c.Octavia, path, "loadbalancer", api.Fields{"name": handmade, "vip_port_id": vipPortID})}
	t.Cleanup(func() { remove(t, c.Octavia, path+"/"+b.id+"?cascade=true") })
	b.settle(t)
	return b
}

func (b balancer) settle(t *testing.T) {
	t.Helper()
	lab.Eventually(t, patience, "the load balancer", func() error {
		if status := one(t, b.cloud.LoadBalancer, b.id).Status; status != "ACTIVE" {
			return fmt.Errorf("it is %s", status)
		}
		return nil
	})
}

func (b balancer) add(t *testing.T, path, kind string, fields api.Fields) string {
	t.Helper()
	defer b.settle(t)
	return post(t, b.cloud.Octavia, "lbaas/"+path, kind, fields)
}

func (b balancer) put(t *testing.T, path string, body api.Fields) {
	t.Helper()
	require.NoError(t, b.cloud.Octavia.Put(t.Context(), "lbaas/"+path, body))
	b.settle(t)
}

// listener is a listener with its pool.
type listener struct {
	balancer
	listenerID, poolID string
}

func (b balancer) listen(t *testing.T, port uint16) listener {
	id := b.add(t, "listeners", "listener", api.Fields{"loadbalancer_id": b.id, "protocol": "TCP", "protocol_port": port})
	pool := b.add(t, "pools", "pool", api.Fields{"listener_id": id, "protocol": "TCP", "lb_algorithm": "ROUND_ROBIN"})
	return listener{b, id, pool}
}

// setMembers fills the pool with ports of one address.
func (l listener) setMembers(t *testing.T, address netip.Addr, ports ...uint16) {
	var members []api.Fields
	for _, port := range ports {
		members = append(members, api.Fields{"address": address, "protocol_port": port})
	}
	l.put(t, "pools/"+l.poolID+"/members", api.Fields{"members": members})
}

func (l listener) allow(t *testing.T, ranges ...netip.Prefix) {
	l.put(t, "listeners/"+l.listenerID, api.Fields{"listener": api.Fields{"allowed_cidrs": ranges}})
}
