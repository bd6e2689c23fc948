package aws_test

import (
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/tests/lab"
	"github.com/hatalos/pulumi-hatalos/tests/lab/aws"
	"github.com/hatalos/pulumi-hatalos/tests/lab/stack"
)

// deployment is a stack on the lab's AWS, and what it last gave.
type deployment struct {
	*stack.Stack
	lab   *lab.Lab
	cloud *aws.Cloud
	outputs
	clients *lab.Cluster
}

type outputs struct {
	VpcID     string
	Nodes     []node
	Endpoints struct {
		Kubernetes struct{ Internal, External string }
		Talos      struct{ Internal, External []string }
	}
}

type node struct{ Name, Role, Address, IPv6Address, PublicAddress, MachineID string }

func deploy(l *lab.Lab, cloud *aws.Cloud, s *stack.Stack) *deployment {
	s.Env = append(s.Env, cloud.Env()...)
	return &deployment{Stack: s, lab: l, cloud: cloud}
}

// step runs a subtest that the rest of a story builds on.
func step(t *testing.T, name string, test func(*testing.T)) {
	t.Helper()
	if !t.Run(name, test) {
		t.FailNow()
	}
}

// up updates a cluster, and reads its outputs and credentials.
func (d *deployment) up(t *testing.T, flags ...string) stack.Result {
	t.Helper()
	result := d.Up(t, flags...)
	d.outputs = outputs{}
	d.Outputs(t, &d.outputs)
	d.clients = d.Cluster(t)
	return result
}

func (d *deployment) controlPlanes() []node {
	return slices.DeleteFunc(slices.Clone(d.Nodes), func(n node) bool { return n.Role != "controlplane" })
}

func hostPort(t *testing.T, rawURL string) string {
	t.Helper()
	parsed, err := url.Parse(rawURL)
	require.NoError(t, err)
	return parsed.Host
}

func (d *deployment) externalKubernetes(t *testing.T) string {
	return hostPort(t, d.Endpoints.Kubernetes.External)
}
func (d *deployment) externalTalos() string { return d.Endpoints.Talos.External[0] + ":50000" }

// requireWhole compares EC2, Kubernetes and etcd with each other, through the stack's own credentials.
func (d *deployment) requireWhole(t *testing.T, controlPlanes, workers int) {
	t.Helper()
	var running, addresses []string
	for _, instance := range d.cloud.Instances(t, d.VpcID) {
		running = append(running, instance.Address.String())
	}
	for _, n := range d.Nodes {
		addresses = append(addresses, n.Address)
	}
	require.Len(t, running, controlPlanes+workers)
	require.ElementsMatch(t, running, addresses)

	ready := d.clients.MustKubectl(t, "get", "nodes", "-o", `jsonpath={range .items[*]}`+
		`{.status.addresses[0].address}={.status.conditions[?(@.type=="Ready")].status} {end}`)
	require.ElementsMatch(t, strings.Fields(strings.Join(running, "=True ")+"=True"), strings.Fields(ready))
	require.Len(t, d.clients.EtcdMembers(t, addresses[0]), controlPlanes)
	versions := d.clients.MustTalosctl(t, "-n", strings.Join(addresses, ","), "version")
	require.Equal(t, len(running), strings.Count(versions, "NODE:"))
}

// requireServing waits until every listener has exactly these control planes as its healthy targets.
func (d *deployment) requireServing(t *testing.T, within time.Duration, members []node) {
	t.Helper()
	var want []netip.Addr
	for _, member := range members {
		want = append(want, netip.MustParseAddr(member.Address))
	}
	slices.SortFunc(want, netip.Addr.Compare)
	balancers := d.cloud.LoadBalancers(t, d.VpcID)
	require.NotEmpty(t, balancers)
	lab.Eventually(t, within, "the health checks", func() (err error) {
		for _, balancer := range balancers {
			for _, listener := range balancer.Listeners {
				healthy := d.cloud.Healthy(balancer.DNSName, listener.Port)
				if !slices.EqualFunc(healthy, want, func(a netip.AddrPort, b netip.Addr) bool { return a.Addr() == b }) {
					err = errors.Join(err, fmt.Errorf("%s:%d has %v, not %v", balancer.Name, listener.Port, healthy, want))
				}
			}
		}
		return err
	})
}

// checkAllowLists relies on the examples' lists: a /24 for Kubernetes, and one address in it for Talos.
func (d *deployment) checkAllowLists(t *testing.T, host int) {
	stranger := d.cloud.Stranger(t, fmt.Sprint("203.0.113.", host))
	colleague := d.cloud.Stranger(t, fmt.Sprint("198.51.100.", host))
	requireDropped(t, stranger, d.externalKubernetes(t))
	requireDropped(t, stranger, d.externalTalos())
	requireAnswer(t, colleague, d.externalKubernetes(t))
	requireDropped(t, colleague, d.externalTalos())

	// No node is on a list, so it is the internal side that lets them in.
	worker := d.cloud.Machine(t, d.Nodes[len(d.Nodes)-1].MachineID).Namespace()
	requireDropped(t, worker, d.externalKubernetes(t))
	requireAnswer(t, worker, hostPort(t, d.Endpoints.Kubernetes.Internal))
	requireDropped(t, worker, d.Nodes[0].Address+":2379")

	// Members take turns, so some of these calls land on the caller.
	d.requireServing(t, patience, d.controlPlanes())
	self := d.cloud.Machine(t, d.Nodes[0].MachineID).Namespace()
	for range 9 {
		require.NoError(t, handshake(self, hostPort(t, d.Endpoints.Kubernetes.Internal), patience))
		require.NoError(t, handshake(self, d.Endpoints.Talos.Internal[0]+":50000", patience))
	}
}

// checkLossOfFirst cuts the power of the control plane that was bootstrapped, and leaves it off.
func (d *deployment) checkLossOfFirst(t *testing.T) {
	members := d.controlPlanes()
	d.requireServing(t, patience, members)
	require.NoError(t, d.cloud.Machine(t, members[0].MachineID).PowerOff())
	cut := time.Now()
	d.requireServing(t, patience, members[1:])
	t.Logf("the balancers dropped the dead member after %s", time.Since(cut).Round(time.Second))

	lab.Eventually(t, patience, "a write", func() error {
		_, err := d.clients.Kubectl("label", "--overwrite", "namespace", "default", "survived=yes")
		return err
	})
	for range 4 {
		assert.Equal(t, "yes", d.clients.MustKubectl(t, "get", "namespace", "default", "-o", "jsonpath={.metadata.labels.survived}"))
		d.clients.MustTalosctl(t, "-n", members[1].Address, "version")
	}
}

// checkReplacement terminates the first control plane behind Pulumi's back.
func (d *deployment) checkReplacement(t *testing.T) {
	lost, others := d.Nodes[0], d.Nodes[1:]
	d.cloud.Call(t, aws.EC2, "TerminateInstances", "InstanceId.1="+lost.MachineID)
	d.Refresh(t)
	d.up(t, "--skip-preview")
	assert.NotEqual(t, lost.MachineID, d.Nodes[0].MachineID)
	assert.Equal(t, lost.Address, d.Nodes[0].Address)
	assert.Equal(t, others, d.Nodes[1:])
	d.requireWhole(t, 3, 2)
	d.requireServing(t, patience, d.controlPlanes())
	assert.Equal(t, "yes", d.clients.MustKubectl(t, "get", "namespace", "default", "-o", "jsonpath={.metadata.labels.survived}"))
}

func (d *deployment) checkSteady(t *testing.T) {
	d.Up(t, "--skip-preview", "--expect-no-changes")
	d.Refresh(t)
	d.RequireNoChanges(t)
}

// checkInstances asks EC2 for what every cluster's instances must be.
func (d *deployment) checkInstances(t *testing.T, archOfType map[string]string) {
	zones := map[string]bool{}
	for _, instance := range d.cloud.Instances(t, d.VpcID) {
		assert.Equal(t, aws.OfficialAMI("v1.12.6", archOfType[instance.Type]).ID(), instance.Image, instance.Name())
		assert.Equal(t, "required", instance.HTTPTokens, instance.Name())
		assert.False(t, instance.Public.IsValid(), instance.Name())
		require.Len(t, instance.Volumes, 1)
		volume := d.cloud.Call(t, aws.EC2, "DescribeVolumes", "VolumeId.1="+instance.Volumes[0])
		assert.Equal(t, "true", volume.First("encrypted").Text, instance.Name())
		if strings.Contains(instance.Name(), "-cp-") {
			zones[instance.Zone] = true
		}
	}
	assert.Len(t, zones, 3, "the control planes' zones")
}

// checkListeners takes the port of the Kubernetes API on the balancers.
func (d *deployment) checkListeners(t *testing.T, classic bool, kubernetesPort int) {
	var found []string
	for _, balancer := range d.cloud.LoadBalancers(t, d.VpcID) {
		assert.Equal(t, classic, balancer.Classic, balancer.Name)
		assert.True(t, balancer.CrossZone, balancer.Name)
		assert.NotEmpty(t, balancer.Groups, balancer.Name)
		for _, l := range balancer.Listeners {
			assert.LessOrEqual(t, time.Duration(l.Check.Fall)*l.Check.Interval, 10*time.Second, balancer.Name)
			require.NotEmpty(t, l.Targets, balancer.Name)
			found = append(found, fmt.Sprintf("internal=%t %d>%d", balancer.Internal, l.Port, l.Targets[0].Port))
		}
	}
	assert.ElementsMatch(t, found, []string{
		fmt.Sprintf("internal=true %d>6443", kubernetesPort), "internal=true 50000>50000",
		fmt.Sprintf("internal=false %d>6443", kubernetesPort), "internal=false 50000>50000",
	})
}
