package ingress_test

import (
	"context"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/tests/lab"
	"github.com/hatalos/pulumi-hatalos/tests/lab/charts"
	"github.com/hatalos/pulumi-hatalos/tests/lab/fabric"
	"github.com/hatalos/pulumi-hatalos/tests/lab/machine"
	"github.com/hatalos/pulumi-hatalos/tests/lab/openstack"
	"github.com/hatalos/pulumi-hatalos/tests/lab/stack"
)

const (
	// hostPrefix starts the name of everything that the example has in the cloud.
	hostPrefix       = "cluster-"
	exampleAuthority = `tls: {caCertificate: "${authority.certificate}", caKey: "${authority.key}"}`
)

// deployment is the example on the lab's cloud. Nodes are named as in cp-1.
type deployment struct {
	*stack.Stack

	lab     *lab.Lab
	cloud   *openstack.Cloud
	clients *lab.Cluster
	// births are the machines' lives when the cluster was last made or scaled.
	births map[string]life
	// ownAuthority is the one that the ingress made when it was first given none.
	ownAuthority string

	// outputs and installed are from the last deployment.
	outputs   outputs
	installed installation
}

type outputs struct {
	URL           string   `json:"url"`
	Issuer        string   `json:"issuer"`
	Addresses     []string `json:"addresses"`
	CACertificate string   `json:"caCertificate"`
	ClassName     string   `json:"className"`
}

func newDeployment(t *testing.T) *deployment {
	l := lab.New(t)
	charts.Serve(t, l)
	d := &deployment{Stack: stack.FromExample(t, l, "control-plane-ingress"), lab: l, cloud: openstack.Start(t, l)}
	d.cloud.OpenVPN(nodeRange)
	d.Env = append(d.Env, d.cloud.Env()...)
	return d
}

// change gives the ingress new inputs, and has the cluster reserve a VIP unless that is zero.
func (d *deployment) change(t *testing.T, vip netip.Addr, inputs string) stack.Result {
	reserved := "null"
	if vip.IsValid() {
		reserved = vip.String()
	}
	d.SetInput(t, "openstack.controlPlaneIngressVip", "%s", reserved)
	d.Set(t, "resources.ingress.properties", `{cluster: "${cluster.handle}", %s}`, inputs)
	result := d.Up(t, "--skip-preview")
	d.observe(t)
	assert.False(t, result.Started("hatalos:index:Rollout"), "a change to the ingress made the cluster visit its nodes")
	assert.Equal(t, d.births, d.lives(t), "a machine was replaced, rebooted or configured anew")
	return result
}

func (d *deployment) observe(t *testing.T) {
	d.outputs = outputs{}
	d.Outputs(t, &d.outputs)
	d.installed = readInstallation(t, d.clients)
}

func (d *deployment) assertOutputs(t *testing.T, url string, addresses ...string) {
	t.Helper()
	assert.Equal(t, url, d.outputs.URL)
	assert.Equal(t, addresses, d.outputs.Addresses)
}

// life is what must not happen to a machine twice.
type life struct {
	serverID       string
	boots, configs int
}

func (d *deployment) lives(t *testing.T) map[string]life {
	lives := map[string]life{}
	for _, server := range all(t, d.cloud.API.Servers) {
		journal, err := d.cloud.Machine(server.ID).Journal()
		require.NoError(t, err)
		count := func(kind machine.EventKind) int {
			return len(slices.DeleteFunc(slices.Clone(journal), func(event machine.Event) bool { return event.Kind != kind }))
		}
		lives[strings.TrimPrefix(server.Name, hostPrefix)] = life{server.ID, count(machine.Booted), count(machine.ConfigApplied)}
	}
	return lives
}

func (d *deployment) host(node string) *fabric.Namespace {
	return d.cloud.Machine(d.births[node].serverID).Namespace()
}

func all[T any](t *testing.T, list func(context.Context) ([]T, error)) []T {
	t.Helper()
	items, err := list(t.Context())
	require.NoError(t, err)
	return items
}
