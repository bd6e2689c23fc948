package openstack

import (
	"net/netip"
	"slices"
	"strings"

	"github.com/hatalos/pulumi-hatalos/internal/input"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
	"github.com/hatalos/pulumi-hatalos/internal/problem"
	"github.com/hatalos/pulumi-hatalos/providers"
	"github.com/hatalos/pulumi-hatalos/providers/openstack/internal/binding"
	"github.com/hatalos/pulumi-hatalos/providers/openstack/internal/cloudaddons"
	"github.com/hatalos/pulumi-hatalos/providers/openstack/internal/property"
	"github.com/hatalos/pulumi-hatalos/providers/openstack/internal/routed"
	"github.com/hatalos/pulumi-hatalos/providers/openstack/internal/servers"
	"github.com/hatalos/pulumi-hatalos/providers/openstack/internal/sharedwire"
)

func routedSettings(in *providers.Inputs, args *Args, booting servers.Settings) routed.Settings {
	settings := routed.Settings{
		Region:           binding.Region(strings.TrimSpace(args.Region)),
		ExternalNetwork:  in.String(property.ExternalNetwork, args.ExternalNetwork),
		SubnetID:         in.String(property.Subnet, args.SubnetID),
		IPv6SubnetID:     in.String(property.IPv6Subnet, args.IPv6SubnetID),
		Nameservers:      in.Strings(property.Nameservers, args.DNSNameservers),
		MTU:              args.MTU,
		FloatingIP:       in.String(property.FloatingIP, args.FloatingIP),
		BalancerFlavor:   in.String(property.BalancerFlavor, args.LoadBalancerFlavorID),
		BalancerProvider: strings.TrimSpace(args.LoadBalancerProvider),
		IngressVIP:       in.String(property.IngressVIP, args.ControlPlaneIngressVIP),
		Servers:          booting,
		CloudConfig:      (*cloudaddons.Args)(args.CloudConfig),
	}
	checkIPv4(in, property.FloatingIP, settings.FloatingIP)
	for i, server := range settings.Nameservers {
		checkIPv4(in, problem.Index(property.Nameservers, i), server)
	}
	return settings
}

// sharedWireSettings keeps those of the other topology's settings that apply to listed regions, and refuses the rest.
func sharedWireSettings(in *providers.Inputs, regions []RegionArgs, sharedNetwork input.Value[string], all routed.Settings) sharedwire.Settings {
	for _, setting := range []struct {
		path  string
		given bool
		why   string
	}{
		{property.Region, all.Region != "", "each pool names its region"},
		{property.Subnet, input.Given(all.SubnetID), "the cluster makes its subnets on sharedNetwork"},
		{property.IPv6Subnet, input.Given(all.IPv6SubnetID), "the cluster makes its subnets on sharedNetwork"},
		{property.MTU, all.MTU != 0, "nodes take that of sharedNetwork"},
		{property.FloatingIP, input.Given(all.FloatingIP), "control planes have public ports, and no floating IP"},
		{property.BalancerFlavor, input.Given(all.BalancerFlavor), "there is no load balancer"},
		{property.BalancerProvider, all.BalancerProvider != "", "there is no load balancer"},
	} {
		if setting.given {
			in.Addf(setting.path, "does not apply with openstack.regions, where %s; remove it", setting.why)
		}
	}
	if input.Given(all.IngressVIP) {
		in.Addf(property.IngressVIP, "%s; remove it, and for the ingress %s", noVIPInRegions, plan.OtherIngressModes)
	}

	settings := sharedwire.Settings{
		SharedNetwork: sharedNetwork, ExternalNetwork: all.ExternalNetwork, Nameservers: all.Nameservers, Servers: all.Servers, CloudConfig: all.CloudConfig,
	}
	for i, region := range regions {
		path := problem.Index(property.Regions, i)
		settings.Regions = append(settings.Regions, sharedwire.RegionSettings{
			Name: region.Name, Number: region.Number,
			SharedNetwork:   in.String(path+".sharedNetwork", region.SharedNetwork),
			ExternalNetwork: in.String(path+".externalNetwork", region.ExternalNetwork),
			Image:           in.String(path+".image", region.Image),
		})
	}
	return settings
}

// parseImageFormat returns an empty format if none was typed.
func parseImageFormat(problems *problem.List, path string, typed ImageFormat) servers.Format {
	if strings.TrimSpace(string(typed)) == "" {
		return ""
	}
	return servers.Format(oneOf(problems, path, typed, ImageFormatQCOW2, ImageFormatRaw))
}

func checkIPv4(in *providers.Inputs, path string, value input.Value[string]) {
	if address, _ := netip.ParseAddr(value.V); value.V != "" && !address.Is4() {
		in.Addf(path, "%s is not an IPv4 address; write one such as 203.0.113.10", value)
	}
}

// oneOf returns the choice that was typed, in any case, or the first if none was.
func oneOf[T ~string](problems *problem.List, path string, typed T, choices ...T) T {
	text := strings.ToLower(strings.TrimSpace(string(typed)))
	if slices.Contains(choices, T(text)) {
		return T(text)
	}
	if text != "" {
		problems.Addf(path, "%q is not one of %v", typed, choices)
	}
	return choices[0]
}
