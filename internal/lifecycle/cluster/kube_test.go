package cluster_test

import (
	"context"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/cluster"
	"github.com/hatalos/pulumi-hatalos/internal/pki"
	"github.com/hatalos/pulumi-hatalos/internal/pki/pkitest"
)

// deadMembers closes the first connections, as a balancer does that sends them to dead members.
type deadMembers struct {
	net.Listener
	left int
}

func (l *deadMembers) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	for ; err == nil && l.left > 0; l.left-- {
		conn.Close()
		conn, err = l.Listener.Accept()
	}
	return conn, err
}

// serveKubernetes has no SAN for the address that it listens on.
func serveKubernetes(t *testing.T, authorities pki.Authorities, dead int, handler http.HandlerFunc) string {
	server := httptest.NewUnstartedServer(handler)
	server.Listener = &deadMembers{server.Listener, dead}
	server.TLS = pkitest.Server(t, authorities.Kubernetes, []string{"kubernetes"})
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	t.Cleanup(server.Close)
	return server.URL
}

func kubernetesAt(t *testing.T, authorities pki.Authorities, urls ...string) *cluster.Kubernetes {
	kube, err := cluster.NewKubernetes(authorities, urls...)
	require.NoError(t, err)
	t.Cleanup(kube.Close)
	return kube
}

func TestKubernetesGetsPastDeadMembersAndAddresses(t *testing.T) {
	authorities := pkitest.Authorities(t)
	alive := serveKubernetes(t, authorities, 2, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		fmt.Fprintf(w, "%q", fmt.Sprint(r.Method, " ", r.URL, " ", r.Header.Get("Content-Type"), " ", string(body), " ",
			r.TLS.PeerCertificates[0].Subject.Organization))
	})
	kube := kubernetesAt(t, authorities, serveKubernetes(t, authorities, 100, nil), alive)

	var seen string
	require.NoError(t, kube.Apply(t.Context(), "/x", map[string]int{"a": 1}, &seen))
	assert.Equal(t, `PATCH /x?force=true&fieldManager=hatalos application/apply-patch+yaml {"a":1} [system:masters]`, seen)
}

func TestKubernetesRefusesAnotherCluster(t *testing.T) {
	kube := kubernetesAt(t, pkitest.Authorities(t), serveKubernetes(t, pkitest.Authorities(t), 0, nil))
	assert.ErrorContains(t, kube.Get(t.Context(), "/", nil), "unknown authority")
}

func TestKubernetesRepeatsOnlyReads(t *testing.T) {
	authorities := pkitest.Authorities(t)
	var calls atomic.Int32
	kube := kubernetesAt(t, authorities, serveKubernetes(t, authorities, 0, func(w http.ResponseWriter, _ *http.Request) {
		calls.Add(1)
		http.Error(w, "[+]ping ok\n[-]etcd failed: reason withheld\nreadyz check failed", http.StatusInternalServerError)
	}))
	assert.Equal(t, http.StatusInternalServerError, cluster.StatusCode(kube.Create(t.Context(), "/x", struct{}{}, nil)))
	assert.EqualValues(t, 1, calls.Swap(0))
	assert.EqualError(t, kube.Get(t.Context(), "/readyz", nil), "GET /readyz: 500 Internal Server Error: [-]etcd failed: reason withheld")
	assert.EqualValues(t, 3, calls.Load())
}

func TestKubernetesStatusErrors(t *testing.T) {
	authorities := pkitest.Authorities(t)
	kube := kubernetesAt(t, authorities, serveKubernetes(t, authorities, 0, func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, `{"reason":"NotFound","message":"no such node.","details":{"causes":[{"message":"It left."}]}}`, http.StatusNotFound)
	}))
	_, err := kube.Node(t.Context(), "a/b")
	assert.True(t, cluster.IsNotFound(err))
	assert.ErrorContains(t, err, "404 Not Found: no such node. It left.")
}

func TestPollKeepsTheLastWholeAttempt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		attempts := 0
		err := cluster.Poll(ctx, time.Second, func(ctx context.Context) error {
			if attempts++; attempts < 3 {
				return io.EOF
			}
			<-ctx.Done()
			return ctx.Err()
		})
		assert.ErrorIs(t, err, io.EOF)
		assert.ErrorIs(t, err, context.DeadlineExceeded)
	})
}
