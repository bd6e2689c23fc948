package realtalos

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/tests/lab"
	"github.com/hatalos/pulumi-hatalos/tests/lab/machine"
	"github.com/hatalos/pulumi-hatalos/tests/lab/stack"
	"github.com/hatalos/pulumi-hatalos/tests/lab/traffic"
)

// TestOperations takes over clusters that talosctl has made, and then does to them what years would.
func TestOperations(t *testing.T) {
	t.Run("1.11 behind a VIP", func(t *testing.T) {
		c := byHand(t, "https://"+vip.String()+":6443", []string{"cp1", "cp2", "cp3"}, []string{"w1", "w2"},
			"--talos-version", "v1.11", "--config-patch-control-plane", fmt.Sprintf("machine: {network: {interfaces: [{interface: enp1s0, vip: {ip: %s}}]}}", vip))
		c.tell(t, []chapter{
			{"it is adopted", adopted},
			{"both authorities are rotated", rotated},
			{"a new machine joins", newMachine},
		})
	})
	t.Run("1.12 behind a name", func(t *testing.T) {
		c := byHand(t, "https://"+apiName+":6443", []string{"cp1"}, []string{"w1", "w2"})
		c.tell(t, []chapter{
			{"it is adopted", adopted},
			{"people get credentials", people},
			{"it backs itself up", scheduledBackups},
			{"it is restored from the bucket and the secrets", restoreFromBucket},
			{"a dead worker holds up no other", passDeadWorker},
			{"the recipes for OIDC and GitOps work", logInAndBootstrap},
			{"a machine joins through a mirror alone", airGap},
		})
	})
}

const (
	apiName = "api.example.com"
	// registryPassword is in the nodes' configs, and must not be printed.
	registryPassword = "a-registry-password"
)

// byHand returns a cluster without a stack, whose pods serve and to which a client writes.
func byHand(t *testing.T, endpoint string, controlPlanes, workers []string, flags ...string) *cluster {
	l := lab.New(t)
	l.Kind = machine.Real
	c := &cluster{lab: l, rack: l.Metal("192.168.10.0/24"), machines: map[string]*lab.MetalMachine{}, controlPlanes: controlPlanes, workers: workers, owner: t}
	boot := func(names []string) (machines []*lab.MetalMachine) {
		for _, name := range names {
			c.machines[name] = c.rack.BootNamed(t, name, fmt.Sprint("192.168.10.", hosts[name]))
			machines = append(machines, c.machines[name])
		}
		return machines
	}
	handmade := lab.Handmade{Endpoint: endpoint, ControlPlanes: boot(controlPlanes), Workers: boot(workers), Flags: append(flags,
		"--config-patch", "machine: {registries: {config: {private.example.com: {auth: {username: me, password: "+registryPassword+"}}}}}",
		"--config-patch", "machine: {nodeAnnotations: {example.com/note: 'costs $$5 and ${more}'}}",
		"--config-patch-worker", "machine: {kubelet: {extraArgs: {max-pods: '150'}}}")}
	l.Fabric.DNS.Set(apiName, handmade.ControlPlanes[0].Address)
	c.clients = handmade.Build(t, l)
	c.web = traffic.StartWeb(t, c.clients, c.rack.Operator)
	c.clients.AwaitPods(t)
	c.watch()
	return c
}

// starts has the times at which the kubelets and the control plane's containers last started.
func (c *cluster) starts(t *testing.T) []string {
	starts := c.field(t, "pods -n kube-system -l tier=control-plane", ".status.containerStatuses[0].state.running.startedAt")
	for _, name := range c.names() {
		starts = append(starts, strconv.Itoa(strings.Count(c.talosctl(t, name, "service", "kubelet"), "Started task kubelet")))
	}
	return append(starts, c.bootIDs(t)...)
}

func adopted(t *testing.T, c *cluster) {
	old := *c.clients
	token := strings.TrimSpace(old.MustKubectl(t, "create", "token", "default"))
	old.MustKubectl(t, "-n", "kube-system", "patch", "configmap", "coredns", "--patch", `{"data": {"extra": "kept"}}`)
	old.MustKubectl(t, "-n", "kube-system", "scale", "deployment", "coredns", "--replicas=3")
	// The API servers of a new cluster restart once more, as they learn of each other.
	lab.Eventually(t, 3*time.Minute, "the cluster to be calm", func() error {
		before := c.starts(t)
		if time.Sleep(20 * time.Second); !slices.Equal(before, c.starts(t)) {
			return errors.New("something has restarted")
		}
		return nil
	})
	starts, configs := c.starts(t), c.configVersions(t)

	var printed string
	c.Stack, printed = stack.Adopt(c.owner, c.lab, c.clients)
	t.Log(printed)
	assert.NotContains(t, printed, registryPassword)
	assert.NotContains(t, printed, "LS0tLS1CRUdJTi", "PEM in base64")

	undo := c.Undoable(t)
	c.SetInput(t, "adopt", "null")
	assert.Contains(t, c.Fails(t, "up", "--skip-preview").Errors(), "adopt: the package has not configured")
	undo()
	c.SetInput(t, "workers.0.configPatches", "null")
	assert.Contains(t, c.Fails(t, "up", "--skip-preview").Errors(), "w1, w2: differs in machine.kubelet.extraArgs")
	require.Equal(t, configs, c.configVersions(t))
	undo()

	c.deploy(t)
	assert.Equal(t, starts, c.starts(t))
	c.awaitLabel(t, "hatalos.io/pool", c.names()...)
	assert.Contains(t, c.talosctl(t, "w1", "get", "machineconfig", "v1alpha1", "-o", "jsonpath={.spec}"), "costs $$5 and ${more}")
	assert.Equal(t, "3", old.MustKubectl(t, "-n", "kube-system", "get", "deployment", "coredns", "-o", "jsonpath={.spec.replicas}"))
	old.MustTalosctl(t, "--nodes", c.machines["w1"].Address.String(), "version")
	assert.Contains(t, old.MustKubectl(t, "create", "-o", "jsonpath={.status}", "--filename", c.file(t,
		"{apiVersion: authentication.k8s.io/v1, kind: TokenReview, spec: {token: "+token+"}}")), `"authenticated":true`)

	c.SetInput(t, "adopt", "null")
	c.Up(t, "--refresh", "--skip-preview")
	c.Refresh(t, "--expect-no-changes")
	assert.Equal(t, starts, c.starts(t))
}

// awaitLabel allows for the moment that Talos takes to pass a label on from its config.
func (c *cluster) awaitLabel(t *testing.T, label string, names ...string) {
	t.Helper()
	lab.Eventually(t, time.Minute, "the label "+label, func() error {
		if labelled := c.field(t, "nodes -l "+label, ".metadata.name"); !slices.Equal(labelled, names) {
			return fmt.Errorf("it is on %v, not %v", labelled, names)
		}
		return nil
	})
}

func (c *cluster) file(t *testing.T, content string) string {
	path := filepath.Join(t.TempDir(), "file")
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func rotated(t *testing.T, c *cluster) {
	revoked, boots, start := *c.clients, c.bootIDs(t), time.Now()
	var before, after struct{ Secrets string }
	c.Outputs(t, &before)
	c.SetInput(t, "rotate", "{kubernetes: leaked, talos: leaked}")
	assert.Contains(t, c.Preview(t).Warnings(), "every API server and kubelet restarts three times")

	for _, phase := range []string{"accepting the new authority", "issuing from the new authority", "from the workers", "dropping the old authority"} {
		// The first control plane has then taken the phase's config, and the others have not.
		changed := regexp.MustCompile(phase + `: waiting for \w+ to be healthy after`)
		c.KillUpWhen(t, func(events stack.Events) bool { return changed.MatchString(events.Statuses()) })
	}
	c.Up(t, "--skip-preview")
	c.requireWhole(t)

	_, err := revoked.Kubectl("--insecure-skip-tls-verify", "get", "nodes")
	assert.ErrorContains(t, err, "logged in")
	for _, name := range c.names() {
		// The node may hang up before its alert is read.
		assert.Regexp(t, "certificate|broken pipe|connection reset", c.callWithOldKey(t, name, revoked), name)
		assert.NotContains(t, c.talosctl(t, name, "get", "machineconfig", "v1alpha1", "-o", "jsonpath={.spec}"), "acceptedCAs")
	}
	c.Outputs(t, &after)
	assert.NotEqual(t, before, after)
	assert.Equal(t, boots, c.bootIDs(t))
	c.ledger.RequireNothingLost(t, c.clients)
	outage := c.web.OutageSince(start)
	t.Logf("the longest gap of the Service: %s", outage)
	assert.Less(t, outage.Length, longestOutage, "the Service: %s", outage)
	c.web.Use(c.clients)
	c.watch()

	// Only a kube-proxy and a CoreDNS that reach the API can follow new pods.
	c.clients.MustKubectl(t, "rollout", "restart", "deployment", "web")
	c.clients.MustKubectl(t, "--request-timeout=0", "rollout", "status", "--timeout=3m", "deployment", "web")
	c.web.Ask(t)
	c.SetInput(t, "rotate", "null")
	assert.NotContains(t, c.Up(t).Output, "hatalos:index:Rollout cluster.rollout updat")
	c.RequireNoLeaks(t)
}

// callWithOldKey trusts the node's new authority, so that it is the node that has to refuse.
func (c *cluster) callWithOldKey(t *testing.T, name string, revoked lab.Cluster) error {
	authority := regexp.MustCompile(`ca: \S+`)
	current, err := os.ReadFile(c.clients.Talosconfig)
	require.NoError(t, err)
	old, err := os.ReadFile(revoked.Talosconfig)
	require.NoError(t, err)
	revoked.Talosconfig = c.file(t, string(authority.ReplaceAll(old, authority.Find(current))))
	address := c.machines[name].Address.String()
	_, err = revoked.TalosctlWithin(20*time.Second, "--endpoints", address, "--nodes", address, "version")
	return err
}

func newMachine(t *testing.T, c *cluster) {
	c.setWorkers(t, "w1", "w2", "w3")
	c.deploy(t)
}

const peopleAndPrograms = `
- { name: ada@example.com, groups: [developers], validity: 30d }
- { name: monitoring, talosRole: os:reader }
`

func people(t *testing.T, c *cluster) {
	c.SetInput(t, "credentials", peopleAndPrograms)
	c.Set(t, "outputs.kubeconfigs", "${cluster.kubeconfigs}")
	c.Set(t, "outputs.talosconfigs", "${cluster.talosconfigs}")
	assert.False(t, c.Up(t, "--skip-preview").Started("hatalos:index:Rollout"))
	var outputs struct{ Kubeconfigs, Talosconfigs map[string]string }
	c.Outputs(t, &outputs)
	require.Len(t, outputs.Kubeconfigs, 1)
	require.Len(t, outputs.Talosconfigs, 1)
	theirs := c.Clients(t, outputs.Kubeconfigs["ada@example.com"], outputs.Talosconfigs["monitoring"])

	_, err := theirs.Kubectl("get", "pods")
	assert.ErrorContains(t, err, `User "ada@example.com" cannot list`)
	c.clients.MustKubectl(t, "create", "clusterrolebinding", "developers", "--clusterrole=view", "--group=developers")
	theirs.MustKubectl(t, "get", "pods")
	theirs.MustTalosctl(t, "services")
	_, err = theirs.Talosctl("get", "machineconfig")
	assert.ErrorContains(t, err, "not authorized")
	c.RequireNoLeaks(t, registryPassword)
}

func passDeadWorker(t *testing.T, c *cluster) {
	require.NoError(t, c.machines["w1"].PowerOff())
	c.SetInput(t, "workers.0.configPatches.1", `"machine: {nodeLabels: {example.com/tier: apps}}"`)
	failed := c.Fails(t, "up", "--skip-preview")
	assert.Contains(t, failed.Errors(), "every other node has the change, but no answer comes from w1")
	c.awaitLabel(t, "example.com/tier", "w2")

	c.SetInput(t, "rollout.skip", "[w1]")
	assert.Contains(t, c.Up(t).Output, "w1: left alone (rollout.skip)")
	require.NoError(t, c.machines["w1"].Start())
	c.machines["w1"].WaitForTalosAPI(t)
	c.SetInput(t, "rollout", "null")
	assert.Contains(t, c.Up(t).Output, "w1: no longer skipped")
	c.awaitLabel(t, "example.com/tier", "w1", "w2")
	c.requireWhole(t)
	c.ledger.RequireNothingLost(t, c.clients)
}
