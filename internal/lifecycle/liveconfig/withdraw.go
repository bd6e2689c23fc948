package liveconfig

import (
	"maps"
	"net/netip"
	"slices"

	talosconfig "github.com/siderolabs/talos/pkg/machinery/config/config"
	"github.com/siderolabs/talos/pkg/machinery/config/container"
	"github.com/siderolabs/talos/pkg/machinery/config/types/network"
	"github.com/siderolabs/talos/pkg/machinery/config/types/v1alpha1"
	"github.com/siderolabs/talos/pkg/machinery/nethelpers"

	"github.com/hatalos/pulumi-hatalos/internal/machineconfig"
)

// withdrawnFlags make an API server listen only to its own node, and stay out of the kubernetes Service.
var withdrawnFlags = map[string]string{"bind-address": "127.0.0.1", "endpoint-reconciler-type": "none"}

// Withdrawn returns a control plane's config as YAML, changed so that no client reaches the node.
func (c *Config) Withdrawn() (string, error) { return c.withoutVIPs(hideAPIServer) }

// IsWithdrawn reports whether the config is one that [Config.Withdrawn] made.
func (c *Config) IsWithdrawn() bool {
	flags := c.Flags(APIServer)
	for name, value := range withdrawnFlags {
		if flags[name] != value {
			return false
		}
	}
	return true
}

// WithoutVIPs returns the config as YAML, with no shared address in either of its forms.
func (c *Config) WithoutVIPs() (string, error) {
	return c.withoutVIPs(func(*v1alpha1.ClusterConfig) {})
}

// Paused returns the config as YAML, with a firewall rule that drops what other hosts send to the API server. Where
// the config's own firewall blocks by default, open connections pass it all the same.
func (c *Config) Paused() (string, error) {
	rule, port := network.NewRuleConfigV1Alpha1(), uint16(c.provider.Cluster().LocalAPIServerPort())
	rule.MetaName = "hatalos-vip-handover"
	rule.PortSelector = network.RulePortSelector{Protocol: nethelpers.ProtocolTCP, Ports: network.PortRanges{{Lo: port, Hi: port}}}
	rule.Ingress = network.IngressConfig{{Subnet: netip.MustParsePrefix("127.0.0.1/32")}, {Subnet: netip.MustParsePrefix("::1/128")}}
	provider, err := container.New(append(c.provider.Documents(), rule)...)
	if err != nil {
		return "", errUnreadable
	}
	text, err := encode(provider)
	return string(text), err
}

// SharesVIP reports whether the config enters its node in the election for an address.
func (c *Config) SharesVIP(vip netip.Addr) bool {
	return slices.Contains(machineconfig.SharedAddresses(c.provider), vip)
}

func (c *Config) withoutVIPs(edit func(*v1alpha1.ClusterConfig)) (string, error) {
	patched, err := c.provider.PatchV1Alpha1(func(raw *v1alpha1.Config) error {
		edit(raw.ClusterConfig)
		dropVIPs(raw.MachineConfig)
		return nil
	})
	if err != nil {
		return "", errUnreadable
	}
	provider, err := container.New(slices.DeleteFunc(patched.Documents(), func(document talosconfig.Document) bool {
		return document.Kind() == network.Layer2VIPKind
	})...)
	if err != nil {
		return "", errUnreadable
	}
	text, err := encode(provider)
	return string(text), err
}

func hideAPIServer(cluster *v1alpha1.ClusterConfig) {
	if cluster.APIServerConfig == nil {
		cluster.APIServerConfig = &v1alpha1.APIServerConfig{}
	}
	flags := v1alpha1.Args{}
	maps.Copy(flags, cluster.APIServerConfig.ExtraArgsConfig)
	maps.Copy(flags, machineconfig.Args(withdrawnFlags))
	cluster.APIServerConfig.ExtraArgsConfig = flags
}

//nolint:staticcheck // Older contracts have no other form.
func dropVIPs(machine *v1alpha1.MachineConfig) {
	if machine.MachineNetwork == nil {
		return
	}
	for _, device := range machine.MachineNetwork.NetworkInterfaces {
		device.DeviceVIPConfig = nil
		for _, vlan := range device.DeviceVlans {
			vlan.VlanVIP = nil
		}
	}
}
