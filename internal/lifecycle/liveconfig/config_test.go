package liveconfig

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func parse(t *testing.T, machine, cluster, documents string) *Config {
	t.Helper()
	config, err := Parse("version: v1alpha1\nmachine: {type: controlplane, " + machine + "}\ncluster: {" + cluster + "}\n" + documents)
	require.NoError(t, err)
	return config
}

func TestChanges(t *testing.T) {
	const features = "features: {rbac: true}"
	base := parse(t, features, "", "")
	for name, test := range map[string]struct {
		to     *Config
		paths  []string
		reboot bool
	}{
		"layout and comments": {parse(t, "features: {'rbac':   true}", "", "# note\n"), nil, false},
		"a live setting":      {parse(t, features+", sysctls: {vm.swappiness: '1'}", "", ""), []string{"machine.sysctls"}, false},
		"a live feature":      {parse(t, "features: {rbac: true, hostDNS: {enabled: true}}", "", ""), []string{"machine.features.hostDNS"}, false},
		"another feature":     {parse(t, "features: {rbac: false}", "", ""), []string{"machine.features.rbac"}, true},
		"the environment":     {parse(t, features+", env: {A: b}", "", ""), []string{"machine.env"}, true},
		"etcd":                {parse(t, features, "etcd: {extraArgs: {a: b}}", ""), []string{"cluster.etcd"}, true},
		"another document": {
			parse(t, features, "", "---\napiVersion: v1alpha1\nkind: KmsgLogConfig\nname: logs\nurl: tcp://192.0.2.1:514\n"),
			[]string{"KmsgLogConfig[logs]"}, false,
		},
	} {
		t.Run(name, func(t *testing.T) {
			assert.Equal(t, test.paths, Changes(base, test.to))
			assert.Equal(t, test.paths, Changes(test.to, base))
			assert.Equal(t, test.reboot, NeedsReboot(test.paths))
		})
	}
}

func TestTextChangesOnlyTheHeldImages(t *testing.T) {
	config := parse(t, "kubelet: {image: 'kubelet:v1.34.3'}",
		"apiServer: {image: 'a:v1.34.3'}, controllerManager: {image: 'c:v1.34.3'}, scheduler: {image: 's:v1.34.3'}, proxy: {image: 'p:v1.34.3'}", "")
	for _, component := range UpgradeOrder {
		text, err := config.Text(map[Component]Image{component: "old:v1.33.4"})
		require.NoError(t, err)
		held, err := Parse(text)
		require.NoError(t, err)
		assert.Equal(t, []string{component.Path()}, Changes(config, held))
		assert.True(t, held.Image(component).OlderThan(config.Image(component)))
	}
}

func TestWithdrawn(t *testing.T) {
	text, err := parse(t, "network: {interfaces: [{interface: eth0, dhcp: true, vip: {ip: 192.0.2.1}}]}", "apiServer: {extraArgs: {v: '2'}}",
		"---\napiVersion: v1alpha1\nkind: Layer2VIPConfig\nname: 192.0.2.2\nlink: eth1\n").Withdrawn()
	require.NoError(t, err)
	without, err := Parse(text)
	require.NoError(t, err)
	assert.Empty(t, Changes(parse(t, "network: {interfaces: [{interface: eth0, dhcp: true}]}",
		"apiServer: {extraArgs: {v: '2', bind-address: 127.0.0.1, endpoint-reconciler-type: none}}", ""), without))
}

func TestImageVersion(t *testing.T) {
	for image, want := range map[Image]string{
		"registry:5000/kubelet:v1.34.3-slim": "1.34.3",
		"kubelet:v1.34.3@sha256:1234":        "1.34.3",
		"v1.34.3":                            "1.34.3",
		"registry:5000/kubelet":              "",
		"kubelet:latest":                     "",
	} {
		version, known := image.Version()
		if assert.Equal(t, want != "", known, image) && known {
			assert.Equal(t, want, version.String())
		}
	}
}

func TestErrorsQuoteNoConfig(t *testing.T) {
	_, err := Parse("version: v1alpha1\nmachine: {tokn: hunter2}\n")
	require.Error(t, err)
	assert.NotContains(t, err.Error(), "hunter2")
}
