package components_test

import (
	"testing"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v4"

	"github.com/hatalos/pulumi-hatalos/components"
	"github.com/hatalos/pulumi-hatalos/internal/pki"
	"github.com/hatalos/pulumi-hatalos/internal/plugin"
)

// ingressOn registers a cluster, and an ingress whose inputs are YAML.
func ingressOn(g *engine, cluster *components.HATalosClusterArgs, typed string) (ingress *components.ControlPlaneIngress, err error) {
	inputs := map[string]any{"allowedCidrs": "198.51.100.0/24"}
	require.NoError(g.t, yaml.Unmarshal([]byte(typed), &inputs))
	var args components.ControlPlaneIngressArgs
	require.Empty(g.t, plugin.Decode(resource.NewPropertyMapFromMap(inputs), &args))
	err = g.run(func(ctx *pulumi.Context) error {
		built, err := components.NewHATalosCluster(ctx, "prod", cluster)
		if err != nil {
			return err
		}
		if args.Cluster == nil {
			args.Cluster = built.Handle
		}
		ingress, err = components.NewControlPlaneIngress(ctx, "admin", &args)
		return err
	})
	return ingress, err
}

func withTLS(t *testing.T, typed string, tls map[string]string) string {
	block, err := yaml.Marshal(map[string]any{"tls": tls})
	require.NoError(t, err)
	return typed + "\n" + string(block)
}

// valueAt follows keys into a release's values.
func valueAt(g *engine, release string, keys ...string) any {
	value := g.Inputs("Release " + release)["values"]
	for _, key := range keys {
		mapping, _ := value.(map[string]any)
		value = mapping[key]
	}
	return value
}

func TestIngressStepsAndTheirOrder(t *testing.T) {
	g := &engine{t: t}
	ingress, err := ingressOn(g, metalArgs(), "{mode: vip, address: 10.5.0.9}")
	require.NoError(t, err)

	// These names are a stored format.
	steps := []string{
		"Credentials prod.credentials", "Namespace admin.namespace", "Release admin.metallb",
		"IPAddressPool admin.address-pool", "L2Advertisement admin.advertisement", "Secret admin.tls", "Release admin.traefik",
	}
	for i := 1; i < len(steps); i++ {
		assert.True(t, g.WaitsFor(steps[i], steps[i-1]), steps[i])
	}
	assert.True(t, g.WaitsFor("ServerCertificate admin.certificate", "AuthorityKeys admin.authority"))
	for _, key := range steps[1:] {
		assert.Contains(t, g.Get(key).RegisterRPC.GetDeletedWith(), "::prod.guard", "a destroy must not need the API for %s", key)
	}
	assert.Len(t, await(t, ingress.ClassName).Dependencies, 1, "an Ingress waits for the controller")
	assert.False(t, await(t, ingress.URL).Secret)
	assert.False(t, await(t, ingress.CACertificate).Secret)
}

func TestIngressSpeakersIgnoreTheLabelThatTalosPutsOnControlPlanes(t *testing.T) {
	g := &engine{t: t}
	_, err := ingressOn(g, metalArgs(), "{mode: vip, address: 10.5.0.9}")
	require.NoError(t, err)
	assert.Equal(t, true, valueAt(g, "admin.metallb", "speaker", "ignoreExcludeLB"))
	assert.Equal(t, valueAt(g, "admin.metallb", "loadBalancerClass"), valueAt(g, "admin.traefik", "service", "spec", "loadBalancerClass"))
}

func TestIngressOutputsInEachMode(t *testing.T) {
	nodes := []string{"10.5.0.11", "10.5.0.12", "10.5.0.13"}
	for typed, want := range map[string]struct {
		url             string
		addresses, sans []string
	}{
		"{mode: VIP, address: ' 10.5.0.9/24'}":                    {"https://10.5.0.9", []string{"10.5.0.9"}, []string{"10.5.0.9"}},
		"{mode: vip, address: 10.5.0.9, dnsName: A.example.com.}": {"https://a.example.com", []string{"10.5.0.9"}, []string{"a.example.com", "10.5.0.9"}},
		"{mode: nodeaddresses}":                                   {"", nodes, nodes},
		"{mode: nodeAddresses, dnsName: a.example, port: 8443}":   {"https://a.example:8443", nodes, append([]string{"a.example"}, nodes...)},
		"{mode: external, address: '[2001:DB8::1]'}":              {"https://[2001:db8::1]", []string{"2001:db8::1"}, append([]string{"2001:db8::1"}, nodes...)},
		"{mode: external, dnsName: a.example, hostPort: 8443}":    {"https://a.example", []string{}, append([]string{"a.example"}, nodes...)},
	} {
		ingress, err := ingressOn(&engine{t: t}, metalArgs(), typed)
		require.NoError(t, err, typed)
		assert.Equal(t, want.url, await(t, ingress.URL).Value, typed)
		assert.Equal(t, want.addresses, await(t, ingress.Addresses).Value, typed)
		assert.Equal(t, want.sans, await(t, ingress.CertSANs).Value, typed)
		assert.Equal(t, nodes, await(t, ingress.ControlPlaneAddresses).Value, typed)
	}
}

func TestIngressAnswersOnlyItsAllowListTheNodesAndThePods(t *testing.T) {
	g := &engine{t: t}
	_, err := ingressOn(g, metalArgs(), "{mode: nodeAddresses}")
	require.NoError(t, err)
	assert.Equal(t, []any{"allow-list@file"}, valueAt(g, "admin.traefik", "ports", "websecure", "http", "middlewares"))
	assert.Equal(t, []any{"198.51.100.0/24", "10.5.0.11/32", "10.5.0.12/32", "10.5.0.13/32", "10.5.0.21/32", "10.244.0.0/16"},
		valueAt(g, "admin.traefik", "providers", "file", "content", "http", "middlewares", "allow-list", "ipAllowList", "sourceRange"))
}

func TestIngressWithoutAURLStillWritesTheStatusOfIngresses(t *testing.T) {
	g := &engine{t: t}
	_, err := ingressOn(g, metalArgs(), "{mode: nodeAddresses}")
	require.NoError(t, err)
	assert.Equal(t, "10.5.0.11", valueAt(g, "admin.traefik", "providers", "kubernetesIngress", "ingressEndpoint", "ip"))
}

func TestIngressWithTheUsersMetalLB(t *testing.T) {
	g := &engine{t: t}
	_, err := ingressOn(g, metalArgs(), "{mode: vip, address: 10.5.0.9, metallbNamespace: metallb-system}")
	require.NoError(t, err)
	assert.Equal(t, []string{"Release admin.traefik"}, g.Keys("Release"))
	assert.Subset(t, g.Inputs("IPAddressPool admin.address-pool")["metadata"], map[string]any{"namespace": "metallb-system"})
	assert.Nil(t, valueAt(g, "admin.traefik", "service", "spec", "loadBalancerClass"))
}

func TestIngressRefusals(t *testing.T) {
	for typed, want := range map[string]string{
		"{}":            "mode: it is required",
		"{mode: bgp}":   "use vip or nodeAddresses or external",
		"{mode: vip}":   "address: mode vip requires it",
		"{cluster: a}":  "cluster: give the output named handle",
		"{port: 70000}": "port: 70000 is not a port",
		"{port: 6443}":  "port: 6443 belongs to kube-apiserver",

		`{cluster: '{"format": 2, "controlPlanes": [{}]}'}`: "cluster: the handle comes from another version",
		"{mode: vip, address: 10.5.0.21}":                   "is a node's address; pick a free one, or use mode nodeAddresses",
		"{mode: vip, address: 10.5.0.10}":                   "is the cluster's endpoint.vip",
		"{mode: vip, address: 10.6.0.9}":                    "a VIP cannot cross subnets; pick an address inside it, or use mode external",
		"{mode: vip, address: 10.5.0.255}":                  "broadcast",
		"{mode: vip, address: 10.5.0.9, public: true}":      "public: metal has no floating IPs",
		"{mode: vip, address: 10.5.0.9, hostPort: 8443}":    "hostPort: only a balancer",
		"{mode: nodeAddresses, address: 10.5.0.9}":          "address: mode nodeAddresses serves on",
		"{mode: nodeAddresses, floatingIp: 203.0.113.9}":    "floatingIp: it puts a floating IP on the VIP",
		"{mode: external}":                                  "address: mode external requires it or dnsName",
		"{mode: external, address: 'https://a.example'}":    "with no scheme",
		"{allowedCidrs: ['']}":                              "allowedCidrs: it is required",
		"{className: '{{ .Release }}'}":                     "className: ",
		"{metallbNamespace: a, metallb: {version: 1.0.0}}":  "metallb: no chart is installed",
		"{tls: {caCertificate: ca.pem}}":                    "tls.caKey: tls.caCertificate requires it",
	} {
		g := &engine{t: t}
		_, err := ingressOn(g, metalArgs(), typed)
		assert.ErrorContains(t, err, want, typed)
		assert.Empty(t, g.Keys("Namespace", "AuthorityKeys"), typed)
	}
}

func TestIngressRefusesAVIPWhereControlPlanesMayBeInDifferentSubnets(t *testing.T) {
	cluster := metalArgs()
	cluster.Network, cluster.Endpoint = nil, &components.EndpointArgs{Kind: components.EndpointKindDNS, DNSName: pulumi.String("api.example.com")}
	_, err := ingressOn(&engine{t: t}, cluster, "{mode: vip, address: 10.5.0.9}")
	assert.ErrorContains(t, err, "a VIP cannot cross subnets")
	assert.ErrorContains(t, err, "use mode nodeAddresses")
}

func TestIngressLeavesTheWorkloadIngressItsPorts(t *testing.T) {
	cluster := metalArgs()
	cluster.Workers, cluster.Addons = nil, &components.AddonsArgs{Ingress: true}
	_, err := ingressOn(&engine{t: t}, cluster, "{mode: nodeAddresses}")
	assert.Equal(t, []string{"port"}, paths(t, err))
	_, err = ingressOn(&engine{t: t}, cluster, "{mode: nodeAddresses, port: 8443}")
	assert.NoError(t, err)
}

func TestIngressWithTheUsersCertificate(t *testing.T) {
	authority, err := pki.NewAuthority("own")
	require.NoError(t, err)
	server, err := authority.IssueServer([]string{"a.example"}, time.Now().AddDate(1, 0, 0))
	require.NoError(t, err)
	const named = "mode: nodeAddresses\ndnsName: a.example"

	g := &engine{t: t}
	ingress, err := ingressOn(g, metalArgs(), withTLS(t, named, map[string]string{
		"certificate": server.Certificate, "key": server.Key, "caCertificate": authority.Certificate + authority.Key,
	}))
	require.NoError(t, err)
	assert.Empty(t, g.Keys("AuthorityKeys", "ServerCertificate"))
	assert.Equal(t, authority.Certificate, await(t, ingress.CACertificate).Value, "a key in the same file is not published")
	served := g.Get("Secret admin.tls").Inputs["stringData"]
	require.True(t, served.IsSecret())
	assert.Equal(t, server.Certificate, served.SecretValue().Element.ObjectValue()["tls.crt"].StringValue())

	for want, typed := range map[string]string{
		"tls.certificate: it is not valid for 10.5.0.11": withTLS(t, "mode: nodeAddresses", map[string]string{"certificate": server.Certificate, "key": server.Key}),
		"tls.key: it is not the key of":                  withTLS(t, named, map[string]string{"certificate": server.Certificate, "key": authority.Key}),
		"tls.caCertificate: it is not an authority's":    withTLS(t, named, map[string]string{"caCertificate": server.Certificate, "caKey": server.Key}),
	} {
		_, err := ingressOn(&engine{t: t}, metalArgs(), typed)
		if assert.ErrorContains(t, err, want) {
			assert.NotContains(t, err.Error(), "PRIVATE KEY-----")
		}
	}
}

func TestIngressRefusesOnlyWhatItCanKnowWithoutItsCluster(t *testing.T) {
	g := &engine{t: t, preview: true}
	err := g.run(func(ctx *pulumi.Context) error {
		_, err := components.NewControlPlaneIngress(ctx, "admin", &components.ControlPlaneIngressArgs{
			Cluster: plugin.Unknown(), Mode: components.IngressModeVIP, AllowedCIDRs: pulumi.StringArray{plugin.Unknown()}, Port: 6443,
		})
		return err
	})
	assert.Equal(t, []string{"port"}, paths(t, err))
}
