// Command pulumi-resource-openstack serves terraform-provider-openstack, which the official Pulumi plugin also wraps,
// under the official tokens of the types that the tests use.
package main

import (
	"strings"

	"github.com/pulumi/pulumi-terraform-bridge/v3/pkg/tfbridge"
	shimv2 "github.com/pulumi/pulumi-terraform-bridge/v3/pkg/tfshim/sdk-v2"
	"github.com/pulumi/pulumi/sdk/v3/go/common/tokens"
	"github.com/terraform-provider-openstack/terraform-provider-openstack/v3/openstack"
)

// version is the official release that wraps the provider version in go.mod.
const version = "5.5.1"

var resources = map[string]string{
	"blockstorage_volume_v3":             "blockstorage/Volume",
	"compute_instance_v2":                "compute/Instance",
	"compute_servergroup_v2":             "compute/ServerGroup",
	"compute_volume_attach_v2":           "compute/VolumeAttach",
	"identity_application_credential_v3": "identity/ApplicationCredential",
	"images_image_v2":                    "images/Image",
	"lb_listener_v2":                     "loadbalancer/Listener",
	"lb_loadbalancer_v2":                 "loadbalancer/LoadBalancer",
	"lb_member_v2":                       "loadbalancer/Member",
	"lb_monitor_v2":                      "loadbalancer/Monitor",
	"lb_pool_v2":                         "loadbalancer/Pool",
	"networking_floatingip_associate_v2": "networking/FloatingIpAssociate",
	"networking_floatingip_v2":           "networking/FloatingIp",
	"networking_network_v2":              "networking/Network",
	"networking_port_v2":                 "networking/Port",
	"networking_router_interface_v2":     "networking/RouterInterface",
	"networking_router_v2":               "networking/Router",
	"networking_secgroup_rule_v2":        "networking/SecGroupRule",
	"networking_secgroup_v2":             "networking/SecGroup",
	"networking_subnet_v2":               "networking/Subnet",
}

var functions = map[string]string{
	"blockstorage_availability_zones_v3": "blockstorage/getAvailabilityZonesV3",
	"compute_availability_zones_v2":      "compute/getAvailabilityZones",

	"compute_flavor_v2":        "compute/getFlavor",
	"identity_auth_scope_v3":   "identity/getAuthScope",
	"images_image_v2":          "images/getImage",
	"networking_floatingip_v2": "networking/getFloatingIp",
	"networking_network_v2":    "networking/getNetwork",
	"networking_port_ids_v2":   "networking/getPortIds",
	"networking_port_v2":       "networking/getPort",
	"networking_router_v2":     "networking/getRouter",
	"networking_subnet_ids_v2": "networking/getSubnetIdsV2",
	"networking_subnet_v2":     "networking/getSubnet",
}

func main() {
	info := tfbridge.ProviderInfo{
		P:           shimv2.NewProvider(openstack.Provider()),
		Name:        "openstack",
		Version:     version,
		Resources:   map[string]*tfbridge.ResourceInfo{},
		DataSources: map[string]*tfbridge.DataSourceInfo{},
	}
	for name, member := range resources {
		info.Resources["openstack_"+name] = &tfbridge.ResourceInfo{Tok: tokens.Type(token(member))}
	}
	for name, member := range functions {
		info.DataSources["openstack_"+name] = &tfbridge.DataSourceInfo{Tok: tokens.ModuleMember(token(member))}
	}
	info.SetAutonaming(255, "-")
	tfbridge.Main("openstack", version, info, []byte(`{"name": "openstack", "version": "`+version+`"}`))
}

// token turns compute/Instance into openstack:compute/instance:Instance.
func token(member string) string {
	module, name, _ := strings.Cut(member, "/")
	return "openstack:" + module + "/" + strings.ToLower(name[:1]) + name[1:] + ":" + name
}
