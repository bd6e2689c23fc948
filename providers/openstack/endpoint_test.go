package openstack_test

import (
	"slices"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/components"
)

const (
	firstAssociation = "FloatingIpAssociate prod.endpoint.floating-ip-first"
	finalAssociation = "FloatingIpAssociate prod.endpoint.floating-ip-final"
	bootstrap        = "Bootstrap prod.bootstrap"
	rollout          = "Rollout prod.rollout"
	nodeRange        = "10.0.0.0/22"
)

var balancerTypes = []string{"LoadBalancer", "Listener", "Pool", "Monitor", "Member"}

func withEndpoint(endpoint components.EndpointArgs) edit {
	return func(args *components.HATalosClusterArgs) { args.Endpoint = &endpoint }
}

func TestHandoverIsAChainOfDependencies(t *testing.T) {
	c := cluster(t, unchanged)
	chain := []string{"Instance prod.cp-1", firstAssociation, bootstrap, finalAssociation, rollout}
	for i := range chain[1:] {
		require.True(t, c.WaitsFor(chain[i+1], chain[i]), "%s waits for %s", chain[i+1], chain[i])
	}
	require.Equal(t, "prod.cp-1-port-id", c.Inputs(firstAssociation)["portId"])
	require.Equal(t, "prod.endpoint.vip-id", c.Inputs(finalAssociation)["portId"])
	for _, write := range c.Keys(balancerTypes...) {
		require.True(t, c.WaitsFor(finalAssociation, write), write)
		require.False(t, c.WaitsFor(bootstrap, write), write)
	}
}

func TestEveryWayToBootstrap(t *testing.T) {
	for _, endpoint := range []components.EndpointArgs{
		{BootstrapVia: "handover"}, {BootstrapVia: "loadBalancer"}, {BootstrapVia: "direct"},
	} {
		t.Run(string(endpoint.BootstrapVia), func(t *testing.T) {
			c := cluster(t, withEndpoint(endpoint))
			first := c.Get(firstAssociation).RegisterRPC
			require.Equal(t, []string{"portId"}, first.GetIgnoreChanges())
			require.True(t, first.GetRetainOnDelete())
			require.True(t, c.WaitsFor(finalAssociation, firstAssociation))
			require.True(t, c.WaitsFor(firstAssociation, "RouterInterface prod.router-ipv4"))
			for _, server := range c.Keys("Instance") {
				require.False(t, c.WaitsFor(server, "LoadBalancer prod.endpoint.balancer"), server)
				require.True(t, c.WaitsFor(server, "RouterInterface prod.router-ipv4"), server)
			}
			for _, gate := range c.Keys(append(balancerTypes, "SecGroupRule")...) {
				require.True(t, c.WaitsFor(rollout, gate), gate)
			}
		})
	}
}

// Direct dependencies matter: the engine orders deletes by them, whichever members stay.
func TestEachWriteDependsOnEveryOther(t *testing.T) {
	c := cluster(t, unchanged)
	writes := c.Keys(balancerTypes...)
	require.Len(t, writes, 1+2*(3+3))
	for i, a := range writes {
		for _, b := range writes[:i] {
			require.True(t, slices.Contains(c.Dependencies(a), b) || slices.Contains(c.Dependencies(b), a), "%s and %s", a, b)
		}
	}
}

func TestOnlyTheMembersWaitForServers(t *testing.T) {
	c := cluster(t, unchanged)
	for _, key := range c.Keys("BalancerBuild", "LoadBalancer", "Listener", "Pool", "Monitor") {
		require.False(t, c.WaitsFor(key, "Instance prod.cp-1"), key)
	}
	for _, key := range c.Keys(balancerTypes...) {
		require.True(t, c.WaitsFor(key, "BalancerBuild prod.endpoint.build"), key)
		require.True(t, c.WaitsFor("BalancerImported prod.endpoint.build-imported", key), key)
	}
}

func TestAllowListsAreEnforcedSomewhere(t *testing.T) {
	kubernetes, talos := []string{nodeRange, "198.51.100.0/24"}, []string{nodeRange, "198.51.100.7/32"}
	nodes := []string{nodeRange}
	for title, tc := range map[string]struct {
		endpoint                    components.EndpointArgs
		listeners                   map[string][]string
		groupKubernetes, groupTalos []string
	}{
		"handover": {
			listeners:       map[string][]string{"kubernetes": kubernetes, "talos": talos},
			groupKubernetes: nodes, groupTalos: talos,
		},
		"load balancer": {
			endpoint:        components.EndpointArgs{BootstrapVia: "loadBalancer"},
			listeners:       map[string][]string{"kubernetes": kubernetes, "talos": talos},
			groupKubernetes: nodes, groupTalos: nodes,
		},
		"direct": {
			endpoint:        components.EndpointArgs{BootstrapVia: "direct"},
			listeners:       map[string][]string{"kubernetes": kubernetes},
			groupKubernetes: nodes, groupTalos: talos,
		},
		"ovn": {
			endpoint:        components.EndpointArgs{OctaviaProvider: "ovn", BootstrapVia: "loadBalancer"},
			listeners:       map[string][]string{"kubernetes": nil, "talos": nil},
			groupKubernetes: kubernetes, groupTalos: talos,
		},
		"vip": {endpoint: components.EndpointArgs{Kind: "vip"}, groupKubernetes: kubernetes, groupTalos: talos},
		"dns": {
			endpoint:        components.EndpointArgs{Kind: "dns", DNSName: pulumi.String("api.example.com")},
			groupKubernetes: kubernetes, groupTalos: talos,
		},
	} {
		t.Run(title, func(t *testing.T) {
			c := cluster(t, withEndpoint(tc.endpoint))
			require.Len(t, c.Keys("Listener"), len(tc.listeners))
			for api, allowed := range tc.listeners {
				require.ElementsMatch(t, allowed, c.Inputs("Listener prod.endpoint." + api)["allowedCidrs"])
			}
			require.Equal(t, tc.groupKubernetes, c.openRanges(6443))
			require.Equal(t, tc.groupTalos, c.openRanges(50000))
		})
	}
}

func TestAllowListIsInOctaviasOrderWithoutRepeats(t *testing.T) {
	c := cluster(t, func(args *components.HATalosClusterArgs) {
		args.Access = access([]string{"9.9.9.0/24", nodeRange, "100.1.0.0/16"}, []string{nodeRange})
	})
	require.Equal(t, []any{nodeRange, "100.1.0.0/16", "9.9.9.0/24"}, c.Inputs("Listener prod.endpoint.kubernetes")["allowedCidrs"])
	require.Equal(t, []string{nodeRange}, c.openRanges(50000))
}

func TestRulesKeepTheirNamesWhenAListGrows(t *testing.T) {
	before := cluster(t, unchanged)
	after := cluster(t, func(args *components.HATalosClusterArgs) {
		args.Access = access([]string{"198.51.100.0/24"}, []string{"1.2.3.4", "198.51.100.7"})
	})
	for _, rule := range before.Keys("SecGroupRule") {
		require.Equal(t, before.Inputs(rule), after.Inputs(rule))
	}
}

func TestPrivateEndpointAdmitsOnlyTheNodesByDefault(t *testing.T) {
	c := cluster(t, func(args *components.HATalosClusterArgs) { args.Endpoint.Public, args.Access = new(false), nil })
	require.Empty(t, c.Keys("FloatingIp", "FloatingIpAssociate"))
	require.Equal(t, []any{nodeRange}, c.Inputs("Listener prod.endpoint.talos")["allowedCidrs"])
}

func TestOVNGetsOnlyWhatItSupports(t *testing.T) {
	c := cluster(t, withEndpoint(components.EndpointArgs{OctaviaProvider: "ovn"}))
	require.Equal(t, "ovn", c.Inputs("LoadBalancer prod.endpoint.balancer")["loadbalancerProvider"])
	for _, api := range []string{"kubernetes", "talos"} {
		require.Equal(t, "SOURCE_IP_PORT", c.Inputs("Pool prod.endpoint." + api)["lbMethod"])
		require.Equal(t, "TCP", c.Inputs("Monitor prod.endpoint." + api)["type"])
	}
}

func TestOVNMakesItsOwnPort(t *testing.T) {
	const balancer = "LoadBalancer prod.endpoint.balancer"
	ovn := withEndpoint(components.EndpointArgs{OctaviaProvider: "ovn", VIP: pulumi.String("10.0.3.7")})
	c := cluster(t, ovn)
	require.NotContains(t, c.Keys("Port"), "Port prod.endpoint.vip")
	require.NotContains(t, c.Inputs(balancer), "vipPortId")
	require.Equal(t, "10.0.3.7", c.Inputs(balancer)["vipAddress"])
	require.Empty(t, c.Get(balancer).RegisterRPC.GetReplaceOnChanges(), "its address would go with it")
	require.Equal(t, "octavias-port", c.Inputs(finalAssociation)["portId"])
	require.True(t, c.WaitsFor("Port prod.cp-1-port", balancer), "a node could take the address")
}

func TestListenersPassOverADeadMemberWithinTwoSeconds(t *testing.T) {
	c := cluster(t, unchanged)
	for _, api := range []string{"kubernetes", "talos"} {
		require.EqualValues(t, 1500, c.Inputs("Listener prod.endpoint." + api)["timeoutMemberConnect"])
	}
}

func TestKubernetesPortIsTheListenersAlone(t *testing.T) {
	c := cluster(t, withEndpoint(components.EndpointArgs{KubernetesPort: 443}))
	require.EqualValues(t, 443, c.Inputs("Listener prod.endpoint.kubernetes")["protocolPort"])
	require.EqualValues(t, 6443, c.Inputs("Member prod.endpoint.kubernetes-cp-2")["protocolPort"])
}

func TestOwnFloatingIPIsUsedAndNotAllocated(t *testing.T) {
	c := cluster(t, func(args *components.HATalosClusterArgs) {
		args.OpenStack.FloatingIP = pulumi.String(" 203.0.113.250 ")
	})
	require.Empty(t, c.Keys("FloatingIp"))
	require.Equal(t, "203.0.113.250", c.Inputs(finalAssociation)["floatingIp"])
}

func TestPairAloneRefusesAListThatItCannotEnforce(t *testing.T) {
	pair := func(endpoint components.EndpointArgs, allowed string) error {
		return newCloud(t).run(func(ctx *pulumi.Context) error {
			_, err := components.NewApiEndpointPair(ctx, "pair", &components.ApiEndpointPairArgs{
				OpenStack: &components.OpenStackArgs{ExternalNetwork: pulumi.String("public"), SubnetID: pulumi.String("own-subnet")},
				Members:   []components.MemberArgs{{Name: "a", Address: pulumi.String("10.0.0.5"), PublicAddress: pulumi.String("203.0.113.5")}},
				Endpoint:  &endpoint,
				Access:    access([]string{allowed}, []string{allowed}),
			})
			return err
		})
	}
	require.NoError(t, pair(components.EndpointArgs{}, "198.51.100.7"))
	for _, endpoint := range []components.EndpointArgs{
		{OctaviaProvider: "ovn"}, {Kind: "vip"}, {BootstrapVia: "direct"}, {Kind: "dns", DNSName: pulumi.String("api.example.com")},
	} {
		require.ErrorContains(t, pair(endpoint, "198.51.100.7"), "access.talosCidrs: cannot be enforced")
		require.NoError(t, pair(endpoint, "0.0.0.0/0"))
	}
}

func TestAMemberIsDeletedBeforeItsReplacementTakesItsAddress(t *testing.T) {
	c := cluster(t, unchanged)
	require.NotEmpty(t, c.Keys("Member"))
	for _, key := range c.Keys("Member") {
		require.True(t, c.Get(key).RegisterRPC.GetDeleteBeforeReplace(), key)
	}
}
