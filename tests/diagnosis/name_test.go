package diagnosis_test

import (
	"net/netip"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/tests/lab"
	"github.com/hatalos/pulumi-hatalos/tests/lab/fabric"
	"github.com/hatalos/pulumi-hatalos/tests/lab/machine"
)

// behindAName starts with everything wrong at once. Each run must name the first fault that is left,
// and get past it once it is fixed.
func behindAName(t *testing.T) {
	const name = "api.diagnosis.test"
	l := lab.New(t)
	rack := l.Metal("192.168.40.0/24")
	controlPlane := rack.Add("192.168.40.11", func(h *lab.Hardware) { h.Spec.Faults.ClockNotInSync = true })
	worker := rack.Boot(t, "192.168.40.21")[0]
	require.NoError(t, worker.Port.SetFilter(&fabric.Filter{
		Ingress: []fabric.Rule{{Remote: fabric.Anywhere()}},
		Egress:  []fabric.Rule{{Protocol: "tcp", FromPort: 50001, ToPort: 50001, Remote: fabric.Anywhere()}},
	}))
	inputs := map[string]string{
		"endpoint":      "{kind: dns, dnsName: " + name + "}",
		"controlPlanes": pool("cp", "192.168.40.11"),
		"workers":       pool("worker", "192.168.40.21"),
	}
	s := newStack(t, l, inputs)
	s.SetInput(t, "controlPlanes.0.configPatches", `["machine: {install: {diskSelector: {model: NoSuchDisk}}}"]`)

	step(t, "a machine is off", func(t *testing.T) {
		timesOutWith(t, s, "no answer on the Talos API from lab-cp-192-168-40-11 (192.168.40.11)", "powered on")
		require.NoError(t, controlPlane.Start())
	})
	step(t, "a config is rejected", func(t *testing.T) {
		givesUpWith(t, s, "lab-cp-192-168-40-11 (192.168.40.11) rejected its config", "no disks matched", "NoSuchDisk")
		s.SetInput(t, "controlPlanes.0.configPatches", "null")
	})
	step(t, "time is not in sync", func(t *testing.T) {
		timesOutWith(t, s, "time is not in sync on lab-cp-192-168-40-11", "time.cloudflare.com", "machine.time.servers")
		require.NoError(t, controlPlane.Update(func(spec *machine.Spec) { spec.Faults.ClockNotInSync = false }))
	})
	step(t, "the name does not resolve", func(t *testing.T) {
		timesOutWith(t, s, "the API servers are healthy, but the name in https://"+name, "no such host", "create the DNS record")
		l.Fabric.DNS.Set(name, controlPlane.Address)
	})
	step(t, "a node cannot reach the endpoint", func(t *testing.T) {
		timesOutWith(t, s, "the endpoint cannot be reached from lab-worker-192-168-40-21", "KubePrism", "https://"+name)
		require.NoError(t, worker.Port.SetFilter(nil))
		recovers(t, s, 2)
	})
	step(t, "an edit crashes kube-apiserver, which logs a secret", func(t *testing.T) {
		const secret = "correct-horse-battery"
		s.SetInput(t, "configPatches", `["cluster: {apiServer: {extraArgs: {enable-bootstrap-token-auth: %s}}}"]`, secret)
		result := givesUpWith(t, s, `invalid argument "[redacted]" for "--enable-bootstrap-token-auth"`)
		assert.NotContains(t, result.Errors()+result.Statuses(), secret)
		s.SetInput(t, "configPatches", "null")
		recovers(t, s, 2)
	})
	step(t, "a machine belongs to another cluster", func(t *testing.T) {
		delete(inputs, "workers")
		givesUpWith(t, newStack(t, l, inputs), "another cluster's certificate", "192.168.40.11")
		require.Len(t, s.Cluster(t).NodeNames(t), 2)
	})

	front := netip.MustParseAddrPort("192.168.40.5:6443")
	host, err := l.Fabric.NewNamespace("balancer")
	require.NoError(t, err)
	t.Cleanup(func() { host.Close() })
	require.NoError(t, host.Plug(rack.NIC("eth0", front.Addr().String())))
	balancer, err := fabric.NewBalancer(host, front)
	require.NoError(t, err)
	t.Cleanup(func() { balancer.Close() })
	l.Fabric.DNS.Set(name, front.Addr())
	kubernetes, talos := netip.AddrPortFrom(controlPlane.Address, 6443), netip.AddrPortFrom(controlPlane.Address, 50000)

	step(t, "a balancer mixes the two APIs", func(t *testing.T) {
		balancer.Set(fabric.Pool{Members: []netip.AddrPort{kubernetes, talos}})
		timesOutWith(t, s, "ports 6443 and 50000 are mixed in one pool", "remove those on 50000")
	})
	step(t, "a balancer passes nothing", func(t *testing.T) {
		balancer.Set(fabric.Pool{})
		timesOutWith(t, s, name+":6443", "EOF", "kube-apiserver runs on lab-cp-192-168-40-11", "not passing traffic")
		balancer.Set(fabric.Pool{Members: []netip.AddrPort{kubernetes}})
		recovers(t, s, 2)
	})
	s.RequireNoLeaks(t)
}
