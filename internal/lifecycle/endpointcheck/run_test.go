package endpointcheck

import (
	"context"
	"errors"
	"net/netip"
	"testing"
	"time"

	talosx509 "github.com/siderolabs/crypto/x509"
	"github.com/siderolabs/talos/pkg/machinery/constants"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/internal/dev/pkitest"
)

const name = "api.example.test"

func TestWorkingEndpoint(t *testing.T) {
	r := newRig(t)
	r.records[name], r.PendingName = []netip.Addr{netip.MustParseAddr(loopback)}, name
	kubernetes := r.roundRobin(r.kubernetes(loopback, name), r.kubernetes(loopback, name))
	r.expectKubernetes(loopback, kubernetes)
	r.expectKubernetes(name, kubernetes)
	r.expectTalos(loopback, r.roundRobin(r.talos(loopback), r.talos(loopback)))
	require.NoError(t, r.check())
	assert.Empty(t, r.warnings)
}

func TestNamesTheTrueCause(t *testing.T) {
	for title, c := range map[string]struct {
		arrange func(*rig)
		says    []string
	}{
		"one member lacks the Kubernetes SAN": {func(r *rig) {
			r.expectKubernetes(loopback, r.roundRobin(r.kubernetes(loopback), r.kubernetes(loopback), r.kubernetes("10.0.0.3")))
		}, []string{"lacks the SAN 127.0.0.1", "missing from cluster.apiServer.certSANs", "10 of 30", "is for 10.0.0.3", "endpoint.extraSans"}},
		"the Talos SAN": {func(r *rig) {
			r.expectTalos(loopback, r.talos("10.0.0.1"))
		}, []string{"lacks the SAN 127.0.0.1", "missing from machine.certSANs"}},
		"6443 in the Talos pool, where its SAN is missing too": {func(r *rig) {
			r.expectTalos(loopback, r.roundRobin(r.talos("10.0.0.1"), r.kubernetes("10.0.0.1")))
		}, []string{"reaches the Kubernetes API", "6443 and 50000 are mixed in one pool", "remove those on 6443"}},
		"50000 in the Kubernetes pool": {func(r *rig) {
			r.expectKubernetes(loopback, r.roundRobin(r.kubernetes(loopback), r.talos(loopback)))
		}, []string{"reaches the Talos API", "remove those on 50000"}},
		"a foreign CA, which Go would call a wrong name": {func(r *rig) {
			r.expectKubernetes(loopback, r.serveHTTP(pkitest.Server(r, pkitest.Authorities(r).Kubernetes, []string{"other.test"}), ""))
		}, []string{"foreign CA", "other.test"}},
		"maintenance mode": {func(r *rig) {
			r.expectTalos(loopback, r.serveHTTP(pkitest.Server(r, pkitest.Authorities(r).Talos, nil,
				talosx509.CommonName(constants.MaintenanceServiceCommonName)), ""))
		}, []string{"maintenance mode"}},
		"a certificate from the future": {func(r *rig) {
			r.expectKubernetes(loopback, r.serveHTTP(pkitest.Server(r, r.Access.Authorities.Kubernetes, []string{loopback},
				talosx509.NotBefore(time.Now().Add(time.Hour))), ""))
		}, []string{"not valid now", "clock"}},
		"plain HTTP": {func(r *rig) { r.expectKubernetes(loopback, r.serveHTTP(nil, "")) }, []string{"does not speak TLS"}},
		"another service with the right certificate": {func(r *rig) {
			r.expectKubernetes(loopback, r.serveHTTP(pkitest.Server(r, r.Access.Authorities.Kubernetes, []string{loopback}), "hello"))
		}, []string{"does not serve the Kubernetes API"}},
		"nothing listens": {func(r *rig) { r.expectTalos(loopback, r.closedPort()) }, []string{"nothing listens", "listener"}},
		"no member": {func(r *rig) {
			r.expectKubernetes(loopback, r.roundRobin(r.closedPort()))
		}, []string{"closes it (EOF)", "healthy members on port 6443"}},
		"a dead member that is never dropped": {func(r *rig) {
			r.expectKubernetes(loopback, r.roundRobin(r.kubernetes(loopback), r.closedPort()))
		}, []string{"sometimes accepts a connection and closes it", "15 of 30"}},
		"the name of kind dns": {func(r *rig) {
			r.expectKubernetes(name, 6443)
		}, []string{name + ":6443 does not resolve", "DNS record"}},
		"a pending name with nothing behind it": {func(r *rig) {
			r.PendingName = name
			r.expectKubernetes(name, 6443)
		}, []string{"does not resolve"}},
		"a pending name that is not in the certificate": {func(r *rig) {
			r.PendingName = name
			r.expectKubernetes(name, 6443)
			r.expectKubernetes(loopback, r.kubernetes(loopback))
		}, []string{"lacks the SAN " + name}},
		"the operator is shut out": {func(r *rig) {
			_, silent := r.listen()
			r.Access.Filtered, r.checker.dialTimeout = true, 100*time.Millisecond
			r.expectKubernetes(loopback, silent)
		}, []string{"does not answer", "Fix: suspect the allow-list", "access.kubernetesCidrs"}},
	} {
		t.Run(title, func(t *testing.T) {
			r := newRig(t)
			c.arrange(r)
			err := r.checkOnce()
			for _, phrase := range c.says {
				assert.ErrorContains(t, err, phrase)
			}
		})
	}
}

func TestWrongCertificateDoesNotWaitForTheTimeout(t *testing.T) {
	r := newRig(t)
	r.Timeout *= 1000
	r.expectTalos(loopback, r.talos("10.0.0.1"))
	assert.ErrorContains(t, r.check(), "lacks the SAN")
}

func TestDeadMemberIsNoFailureOnceDropped(t *testing.T) {
	r := newRig(t)
	alive, dead := r.kubernetes(loopback), r.closedPort()
	r.expectKubernetes(loopback, r.balance(func(n int) int {
		if n < 40 && n%3 == 0 {
			return dead
		}
		return alive
	}))
	require.NoError(t, r.check())
	assert.Empty(t, r.warnings)
}

func TestPendingNameIsAWarning(t *testing.T) {
	r := newRig(t)
	r.PendingName = name
	r.expectKubernetes(name, 6443)
	r.expectKubernetes(loopback, r.kubernetes(loopback, name))
	require.NoError(t, r.check())
	require.Len(t, r.warnings, 1)
	assert.Contains(t, r.warnings[0], name+" does not lead to the cluster yet")
	assert.Contains(t, r.warnings[0], "Point it at 127.0.0.1")
}

func TestDeadAddressAmongLiveOnesIsAWarning(t *testing.T) {
	r := newRig(t)
	r.records[name] = []netip.Addr{netip.IPv6Loopback(), netip.MustParseAddr(loopback)}
	r.expectKubernetes(name, r.kubernetes(name))
	r.expectTalos(loopback, r.talos(loopback))
	r.expectTalos(loopback, r.closedPort())
	r.Access.TalosHosts = r.TalosHosts
	require.NoError(t, r.check())
	assert.Len(t, r.warnings, 2)
}

func TestEveryTalosHostDeadIsAFailure(t *testing.T) {
	r := newRig(t)
	r.expectTalos(loopback, r.closedPort())
	r.expectTalos(loopback, r.closedPort())
	r.Access.TalosHosts = r.TalosHosts
	assert.ErrorContains(t, r.checkOnce(), "nothing listens")
}

func TestDeadSpareKubernetesURLIsAWarningThatExcusesNothingElse(t *testing.T) {
	r := newRig(t)
	r.expectKubernetes(loopback, r.kubernetes(loopback))
	r.expectKubernetes(loopback, r.kubernetes(loopback))
	r.expectKubernetes(loopback, r.closedPort())
	r.Access.SpareURLs = r.KubernetesURLs[1:]
	require.NoError(t, r.check())
	assert.Len(t, r.warnings, 1)

	r.expectTalos(loopback, r.closedPort())
	r.expectTalos(loopback, r.closedPort())
	r.Access.TalosHosts = r.TalosHosts
	assert.ErrorContains(t, r.checkOnce(), "nothing listens")
}

func TestCancelStopsTheCheck(t *testing.T) {
	r := newRig(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, silent := r.listen()
	r.expectKubernetes(loopback, r.balance(func(int) int {
		cancel()
		return silent
	}))
	assert.True(t, errors.Is(r.checker.run(ctx, r.Request, r), context.Canceled))
}
