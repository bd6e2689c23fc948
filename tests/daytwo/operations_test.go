package daytwo

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/tests/lab"
	"github.com/hatalos/pulumi-hatalos/tests/lab/machine"
	"github.com/hatalos/pulumi-hatalos/tests/lab/proxy"
	"github.com/hatalos/pulumi-hatalos/tests/lab/stack"
	"github.com/hatalos/pulumi-hatalos/tests/lab/traffic"
)

// TestOperations covers what real Talos in a container cannot: installs, schematics and reboots of adopted machines.
func TestOperations(t *testing.T) {
	t.Run("1.11 behind a name", func(t *testing.T) {
		t.Parallel()
		c := byHand(t, "10.55.0", oldTalos, "https://api.example.com:6443")
		c.tell(t,
			chapter{"it is adopted", adopted},
			chapter{"Talos is upgraded, and the schematic stays", upgradeAdopted},
			chapter{"a proxy is the only way in", throughProxy},
		)
	})
	t.Run("1.12 behind a VIP", func(t *testing.T) {
		t.Parallel()
		c := byHand(t, "10.56.0", newTalos, "https://10.56.0.10:6443",
			"--config-patch-control-plane", "{apiVersion: v1alpha1, kind: Layer2VIPConfig, name: 10.56.0.10, link: enp1s0}")
		c.tell(t,
			chapter{"it is adopted", adopted},
			chapter{"dead workers count against maxUnavailable", deadWorkers},
		)
	})
}

// byHand returns a cluster that talosctl has made, with an extension and without a stack.
func byHand(t *testing.T, subnet, talos, endpoint string, flags ...string) *cluster {
	l := lab.New(t)
	c := &cluster{lab: l, rack: l.Metal(subnet + ".0/24"), subnet: subnet, machines: map[string]*lab.MetalMachine{}, watch: startWatch(t)}
	schematic := registerSchematic(t, "customization: {systemExtensions: {officialExtensions: [siderolabs/iscsi-tools]}}")
	handmade := lab.Handmade{Endpoint: endpoint, Flags: append(flags, "--talos-version", talos,
		"--install-image", "factory.talos.dev/metal-installer/"+schematic+":"+talos)}
	for _, name := range []string{"cp1", "cp2", "cp3", "w1", "w2", "w3"} {
		c.racked++
		m := c.rack.BootNamed(t, name, fmt.Sprintf("%s.%d", subnet, 10+c.racked), func(h *lab.Hardware) { h.Spec.Image.Version = talos })
		if c.machines[name] = m; isControlPlane(name) {
			handmade.ControlPlanes = append(handmade.ControlPlanes, m)
			c.watch.add(name, m)
		} else {
			handmade.Workers = append(handmade.Workers, m)
		}
	}
	if strings.Contains(endpoint, "api.example.com") {
		l.Fabric.DNS.Set("api.example.com", c.machines["cp1"].Address, c.machines["cp2"].Address, c.machines["cp3"].Address)
	}
	c.clients = handmade.Build(t, l)
	lab.Eventually(t, patience, "every API server", func() error {
		if ready := c.events(t, func(e event) bool { return e.Kind == machine.ComponentReady && e.Component == "kube-apiserver" }); len(ready) < 3 {
			return fmt.Errorf("only %v have one", ready.nodes())
		}
		return nil
	})
	c.writer = traffic.StartLedger(t, c.clients)
	c.stack, _ = stack.Adopt(t, l, c.clients)
	return c
}

func registerSchematic(t *testing.T, schematic string) string {
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, "https://factory.talos.dev/schematics", strings.NewReader(schematic))
	require.NoError(t, err)
	response, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	defer response.Body.Close()
	var answer struct{ ID string }
	require.NoError(t, json.NewDecoder(response.Body).Decode(&answer))
	return answer.ID
}

func adopted(t *testing.T, c *cluster) {
	c.stack.Up(t)
	assert.Empty(t, c.events(t, kind(machine.Reboot, machine.ComponentStarted)))
	c.requireMembers(t, []string{"cp1", "cp2", "cp3"}, "w1", "w2", "w3")
	c.stack.Refresh(t, "--expect-no-changes")
}

func upgradeAdopted(t *testing.T, c *cluster) {
	schematic := c.schematic(t, "w1")
	require.NotEqual(t, machine.EmptySchematic, schematic)
	c.stack.SetInput(t, "talosVersion", newTalos)
	c.up(t)
	for name := range c.machines {
		assert.Contains(t, c.talosctl(t, name, "version", "--short"), "Tag:         "+newTalos)
		assert.Equal(t, schematic, c.schematic(t, name), name)
	}
	assert.Equal(t, 1, c.mostRebooting(t, true))
}

func throughProxy(t *testing.T, c *cluster) {
	bastion, err := c.lab.Fabric.NewNamespace("bastion")
	require.NoError(t, err)
	require.NoError(t, bastion.Plug(c.rack.NIC("eth0", c.subnet+".200")))
	proxies := proxy.Serve(t, bastion, netip.MustParseAddr(c.subnet+".200"))
	c.watch.stop() // It has no way in either.
	operator, env := c.lab.Fabric.Operator, c.stack.Env
	require.NoError(t, operator.SetTable("inet private", fmt.Sprintf(
		"chain output { type filter hook output priority 0; ip daddr %s.0/24 tcp dport { 6443, 50000 } reject; }", c.subnet)))
	for i, url := range proxies {
		c.stack.Env = append(slices.Clip(env), "HTTPS_PROXY="+url, "NO_PROXY=factory.talos.dev")
		c.stack.SetInput(t, "workers.0.labels", "{example.com/proxy: '%d'}", i)
		c.up(t)
	}
	c.stack.Env = env
	require.NoError(t, operator.SetTable("inet private", ""))
	assert.Equal(t, "1", c.nodeFields(t, `.metadata.labels.example\.com/proxy`)["w1"])
}

func deadWorkers(t *testing.T, c *cluster) {
	require.NoError(t, c.machines["w1"].PowerOff())
	lab.Eventually(t, patience, "w1 to be NotReady", func() error {
		if c.nodeFields(t, `.status.conditions[?(@.type=="Ready")].status`)["w1"] == "True" {
			return errors.New("it is Ready")
		}
		return nil
	})
	c.stack.SetInput(t, "workers.0.configPatches", `["machine: {env: {REBOOTS: 'yes'}}"]`)
	c.stack.SetInput(t, "rollout", "{maxUnavailable: 34%%}")
	assert.Contains(t, c.upFails(t), "rollout.maxUnavailable: no answer comes from w1")
	require.Empty(t, c.events(t, kind(machine.Reboot)))

	c.stack.SetInput(t, "rollout", "{maxUnavailable: 2}")
	assert.Contains(t, c.upFails(t), "every other node has the change, but no answer comes from w1")
	assert.Equal(t, []string{"w2", "w3"}, c.events(t, kind(machine.Reboot)).nodes())
	assert.Equal(t, 1, c.mostRebooting(t, false))

	require.NoError(t, c.machines["w1"].Start())
	c.machines["w1"].WaitForTalosAPI(t)
	c.up(t)
	assert.Contains(t, c.talosctl(t, "w1", "get", "machineconfig", "-o", "yaml"), "REBOOTS")
	c.requireMembers(t, []string{"cp1", "cp2", "cp3"}, "w1", "w2", "w3")
}
