// Package failover_test measures how long a control-plane ingress's VIP is away when its node loses power. It installs
// MetalLB's own chart and runs its controller and speakers, which take minutes to build, so only -bench starts it.
package failover_test

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"net"
	"net/netip"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/tests/lab"
	"github.com/hatalos/pulumi-hatalos/tests/lab/charts"
	"github.com/hatalos/pulumi-hatalos/tests/lab/stack"
	"github.com/hatalos/pulumi-hatalos/tests/lab/tools"
)

const (
	namespace = "control-plane-ingress"
	patience  = 3 * time.Minute
	// resolution is the time from one call to the next.
	resolution = 100 * time.Millisecond
)

var vip = netip.MustParseAddrPort("192.168.10.9:443")

func TestMain(m *testing.M) {
	if flag.Parse(); flag.Lookup("test.bench").Value.String() != "" {
		lab.Run(m.Run, stack.Tools(tools.KubernetesPlugin, controllerProgram, speakerProgram, upstreamChart{})...)
	}
}

func BenchmarkFailover(b *testing.B) {
	l := lab.New(b)
	charts.Serve(b, l)
	nodes := l.Metal("192.168.10.0/24").Boot(b, "192.168.10.11", "192.168.10.12", "192.168.10.13")
	s := stack.FromExample(b, l, "l2-vip")
	s.SetInput(b, "workers", "null")
	s.Set(b, "resources.ingress", `{type: hatalos:ControlPlaneIngress, properties: {cluster: "${cluster.handle}",
		mode: vip, address: %s, allowedCidrs: [192.168.10.1], metallb: {repository: %q}}}`, vip.Addr(), serveChart(b, l))
	s.Up(b, "--skip-preview")

	k := &kubelet{lab: l, clients: s.Cluster(b)}
	replicas := nodes[1:]
	k.runController(b, nodes[0])
	k.publishEndpoints(b, replicas)
	for _, node := range replicas {
		serve(b, node)
	}

	// The control: Talos's label silences a speaker that lacks the flag which the ingress sets.
	stop := k.runSpeaker(b, replicas[0], "--ignore-exclude-lb=false")
	require.Never(b, func() bool { _, err := whoAnswers(); return err == nil }, 20*time.Second, time.Second)
	stop()

	speakers := map[*lab.MetalMachine]func(){}
	for _, node := range nodes {
		speakers[node] = k.runSpeaker(b, node)
	}
	var outages []time.Duration
	for b.Loop() {
		holder := settledHolder(b, replicas)
		require.NoError(b, holder.PowerOff())
		cut := time.Now()
		speakers[holder]()
		for _, err := whoAnswers(); err != nil; _, err = whoAnswers() {
			require.Less(b, time.Since(cut), patience, "the VIP has not moved: %v", err)
		}
		outages = append(outages, time.Since(cut).Round(resolution))

		require.NoError(b, holder.Start())
		serve(b, holder)
		speakers[holder] = k.runSpeaker(b, holder)
	}
	b.Logf("outages: %v", outages)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(slices.Max(outages).Seconds(), "s-longest-outage")
}

// settledHolder returns the replica that answers once the speakers have had time to find each other.
func settledHolder(b *testing.B, replicas []*lab.MetalMachine) (holder *lab.MetalMachine) {
	const steady = 15 * time.Second
	since := time.Now()
	lab.Eventually(b, patience, "one node to hold the VIP", func() error {
		address, err := whoAnswers()
		i := slices.IndexFunc(replicas, func(node *lab.MetalMachine) bool { return node.Address.String() == address })
		if i < 0 || replicas[i] != holder {
			holder, since = nil, time.Now()
		}
		if i >= 0 {
			holder = replicas[i]
		}
		if err == nil && time.Since(since) < steady {
			return fmt.Errorf("%s has only just taken it", address)
		}
		return err
	})
	return holder
}

// serve stands in for kube-proxy and a replica: a call to the VIP that reaches the node gets the node's address.
// The node itself answers no ARP for the VIP.
func serve(b *testing.B, node *lab.MetalMachine) {
	const podPort = 8443
	require.NoError(b, node.Namespace().SetTable("ip proxy", fmt.Sprintf(
		"chain services {\ntype nat hook prerouting priority -100\nip daddr %s tcp dport %d dnat to %s:%d\n}", vip.Addr(), vip.Port(), node.Address, podPort)))
	listener, err := node.Namespace().Listen(netip.AddrPortFrom(node.Address, podPort))
	require.NoError(b, err)
	b.Cleanup(func() { require.NoError(b, listener.Close()) })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			_, err = io.WriteString(conn, node.Address.String())
			_ = errors.Join(err, conn.Close()) // The caller tries again.
		}
	}()
}

// whoAnswers takes the resolution to fail.
func whoAnswers() (string, error) {
	next := time.Now().Add(resolution)
	conn, err := net.DialTimeout("tcp", vip.String(), resolution)
	if err != nil {
		time.Sleep(time.Until(next))
		return "", err
	}
	defer conn.Close()
	err = conn.SetDeadline(time.Now().Add(time.Second))
	address, readErr := io.ReadAll(conn)
	return string(address), errors.Join(err, readErr)
}
