package daytwo

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/tests/lab"
	"github.com/hatalos/pulumi-hatalos/tests/lab/machine"
	"github.com/hatalos/pulumi-hatalos/tests/lab/stack"
	"github.com/hatalos/pulumi-hatalos/tests/lab/tools"
)

var anyChange = kind(machine.ConfigApplied, machine.Upgrade, machine.Reboot, machine.Reset)

func drift(t *testing.T, c *cluster) {
	c.talosctl(t, "w1", "patch", "machineconfig", "--patch", "machine: {sysctls: {vm.swappiness: '1'}}")
	c.talosctl(t, "w2", "upgrade", "--wait=false", "--image", "factory.talos.dev/metal-installer/"+c.schematic(t, "w2")+":v1.11.7")
	c.kubectl(t, "wait", "--request-timeout=0", "--for=jsonpath={.status.nodeInfo.osImage}=Talos (v1.11.7)", "node/w2")
	c.beginChapter()
	lines := []string{"w1: differs in machine.sysctls; set that as the program has it (live)", "w2: runs Talos 1.11.7; install 1.11.6 (drain and reboot)"}

	c.setWorkers(t, "w1", "w2", "w3")
	stopped := c.stack.Fails(t, "up")
	for _, part := range append(lines, "pulumi up --refresh") {
		assert.Contains(t, stopped.Errors(), part)
	}
	assert.Empty(t, c.events(t, anyChange))

	c.stack.Refresh(t)
	preview := c.stack.Preview(t).Output
	for _, line := range lines {
		assert.Contains(t, preview, line)
	}
	c.up(t)
	assert.Contains(t, c.talosctl(t, "w2", "get", "version"), oldTalos)
	assert.NotContains(t, c.talosctl(t, "w1", "get", "machineconfig", "-o", "yaml"), "swappiness")

	require.NoError(t, c.machines["w3"].Wipe())
	require.NoError(t, c.machines["w3"].Start())
	c.machines["w3"].WaitForTalosAPI(t)
	assert.Contains(t, c.stack.Up(t, "--refresh").Output, "w3: is in maintenance mode; install it again")
	c.requireMembers(t, []string{"cp1"}, "w1", "w2", "w3")
	c.stack.Refresh(t, "--expect-no-changes")
}

// bootedSchematic also leaves the cluster on a newer Talos than its contract's.
func bootedSchematic(t *testing.T, c *cluster) {
	board := c.schematic(t, "w1")
	c.stack.SetInput(t, "extensions", "null")
	c.stack.SetInput(t, "talosVersion", newTalos)
	c.setWorkers(t, "w1", "w2")
	c.up(t)
	require.Equal(t, machine.EmptySchematic, c.schematic(t, "w1"), "extensions that the program drops are removed")

	m := c.rack.Add(c.subnet+".100", func(h *lab.Hardware) { h.Spec.Image.Schematic = board })
	require.NoError(t, m.Start())
	m.WaitForTalosAPI(t)
	c.machines["board"] = m
	c.beginChapter()
	c.setWorkers(t, "w1", "w2", "board")
	c.up(t)
	assert.Equal(t, board, c.schematic(t, "board"))
	assert.Empty(t, c.events(t, kind(machine.Upgrade)))
}

func deadWorker(t *testing.T, c *cluster) {
	require.NoError(t, c.machines["w2"].PowerOff())
	assert.Contains(t, c.stack.Refresh(t).Warnings(), "w2: is not healthy (its Talos API does not answer)")
	assert.Contains(t, c.stack.Preview(t, "--expect-no-changes").Warnings(), "w2: is not healthy")

	undo := c.stack.Undoable(t)
	c.machines["old w2"], c.machines["w2"] = c.machines["w2"], nil
	c.setWorkers(t, "w1", "w2", "board")
	c.stack.SetInput(t, "credentialsValidity", "1h")
	assert.Contains(t, c.upFails(t), "give the machine at "+c.machines["w2"].Address.String()+" another hostname")
	renewed := c.credentialsFromState(t)
	renewed.MustTalosctl(t, "version")
	assert.Regexp(t, `expires:\s+(5\d minutes|1 hour)`, renewed.MustTalosctl(t, "config", "info"))
	undo()

	c.setWorkers(t, "w1", "board")
	c.up(t)
	c.setWorkers(t, "w1", "board", "w2")
	assert.Contains(t, c.stack.Fails(t, "preview").Errors(), "hostname: an earlier w2 was removed with its config on it")
	assert.Empty(t, c.events(t, kind(machine.Installed)))

	require.NoError(t, c.machines["old w2"].Wipe())
	require.NoError(t, c.machines["old w2"].Start())
	c.machines["old w2"].WaitForTalosAPI(t)
	c.stack.Up(t, "--refresh", "--skip-preview")
	c.requireMembers(t, []string{"cp1"}, "w1", "w2", "board")
}

// credentialsFromState runs the filter that the docs give.
func (c *cluster) credentialsFromState(t *testing.T) *lab.Cluster {
	root, err := tools.Root()
	require.NoError(t, err)
	page, err := os.ReadFile(filepath.Join(root, "docs", "troubleshooting.md"))
	require.NoError(t, err)
	filter := regexp.MustCompile(`(?s)pulumi stack export --show-secrets \| jq -r '(.*?)' > talosconfig`).FindSubmatch(page)
	require.NotNil(t, filter)
	jq := exec.CommandContext(t.Context(), "jq", "-r", string(filter[1]))
	jq.Stdin = bytes.NewReader(c.stack.Export(t))
	talosconfig, err := jq.Output()
	require.NoError(t, err)
	return &lab.Cluster{Talosconfig: writeFile(t, string(talosconfig))}
}

func keptSecrets(t *testing.T, c *cluster) {
	before := c.stack.Resources(t)
	for _, r := range before {
		if r.Type == "talos:machine/secrets:Secrets" {
			assert.Contains(t, c.stack.Fails(t, "up", "--skip-preview", "--replace", string(r.URN)).Errors(), "this would replace the cluster's secrets")
		}
	}
	assert.Contains(t, c.stack.Fails(t, "destroy", "--skip-preview").Errors(), "this stack has the only keys to cp1, w1, board, w2")
	assert.ElementsMatch(t, urns(before), urns(c.stack.Resources(t)))
	c.stack.RequireNoChanges(t)
}

func urns(resources []apitype.ResourceV3) (all []string) {
	for _, r := range resources {
		all = append(all, string(r.URN))
	}
	return all
}

func lostState(t *testing.T, c *cluster) {
	c.stack.LoseState(t)
	c.stack.Up(t)
	assert.Empty(t, c.events(t, anyChange), "the same program")

	c.stack.LoseState(t)
	undo := c.stack.Undoable(t)
	c.setWorkers(t, "w1", "board")
	c.stack.SetInput(t, "workers.0.configPatches", `["machine: {env: {OLDER: copy}}"]`)
	failure := c.upFails(t)
	assert.Contains(t, failure, "w1, board: differs in machine.env; set that as the program has it (drain and reboot)")
	assert.Contains(t, failure, "w2: is not in the program; leave")
	assert.Contains(t, c.stack.Preview(t).Output, "w2: is not in the program; leave")

	undo()
	c.up(t)
	assert.Empty(t, c.events(t, anyChange), "an older copy, and then the right one")
	c.requireMembers(t, []string{"cp1"}, "w1", "w2", "board")
}

// firstDeployment fails before any machine answers, with settings that a live cluster could not change.
func firstDeployment(t *testing.T) {
	t.Parallel()
	const subnet = "10.56.0"
	l := lab.New(t)
	s := stack.FromYAML(t, l, fmt.Sprintf(program, subnet))
	right := s.Undoable(t)
	machines := fmt.Sprintf("[{address: %s.11}]", subnet)

	s.SetInput(t, "controlPlanes.0.machines", "[{address: %s.11, hostname: 010}]", subnet)
	s.SetInput(t, "controlPlanes.0.labels", "{version: 1.10}")
	misread := s.Fails(t, "preview").Errors()
	assert.Contains(t, misread, "controlPlanes[0].machines[0].hostname: it was read as the number")
	assert.Contains(t, misread, "controlPlanes[0].labels.version: it was read as the number 1.1")

	right()
	s.SetInput(t, "controlPlanes.0.machines", "%s", machines)
	s.SetInput(t, "recovery", "{snapshot: %q}", writeFile(t, "of another stack"))
	assert.Contains(t, s.Fails(t, "up", "--skip-preview").Errors(), "secrets: a new cluster makes new secrets")
	s.SetInput(t, "recovery", "null")
	s.SetInput(t, "kubernetesVersion", "1.34.30")
	s.SetInput(t, "endpoint.vip", subnet+".99")
	s.SetInput(t, "network.podCidrs", "[10.200.0.0/16]")
	s.SetInput(t, "timeouts.bootstrap", "%s", time.Second)
	s.Fails(t, "up", "--skip-preview")

	right()
	s.SetInput(t, "controlPlanes.0.machines", "%s", machines)
	l.Metal(subnet+".0/24").Boot(t, subnet+".11")
	s.Up(t)
	assert.Contains(t, s.Cluster(t).MustKubectl(t, "config", "view"), subnet+".10:6443")
}
