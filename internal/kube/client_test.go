package kube_test

import (
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hatalos/pulumi-hatalos/internal/dev/pkitest"
	"github.com/hatalos/pulumi-hatalos/internal/kube"
	"github.com/hatalos/pulumi-hatalos/internal/pki"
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
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		handler(w, r)
	}))
	server.Listener = &deadMembers{server.Listener, dead}
	server.TLS = pkitest.Server(t, authorities.Kubernetes, []string{"kubernetes"})
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	t.Cleanup(server.Close)
	return server.URL
}

func clientAt(t *testing.T, authorities pki.Authorities, urls ...string) *kube.Client {
	client, err := kube.New(authorities, urls)
	require.NoError(t, err)
	return client
}

var pod = corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "db"}}

func TestAWriteGetsPastDeadMembersAndAddresses(t *testing.T) {
	authorities := pkitest.Authorities(t)
	var seen string
	alive := serveKubernetes(t, authorities, 2, func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		seen = fmt.Sprint(r.Method, " ", r.URL.Path, " ", r.TLS.PeerCertificates[0].Subject.Organization, " ", string(body))
	})
	require.NoError(t, clientAt(t, authorities, serveKubernetes(t, authorities, 100, nil), alive).Evict(t.Context(), pod))
	assert.Regexp(t, `^POST /api/v1/namespaces/shop/pods/db/eviction \[system:masters\] .*"name":"db"`, seen)
}

func TestAnotherClusterIsRefused(t *testing.T) {
	client := clientAt(t, pkitest.Authorities(t), serveKubernetes(t, pkitest.Authorities(t), 0, nil))
	assert.ErrorContains(t, client.Ready(t.Context()), "unknown authority")
}

func TestOnlyReadsAreRepeated(t *testing.T) {
	authorities := pkitest.Authorities(t)
	var calls atomic.Int32
	client := clientAt(t, authorities, serveKubernetes(t, authorities, 0, func(w http.ResponseWriter, _ *http.Request) {
		calls.Add(1)
		w.Header().Set("Retry-After", "1")
		http.Error(w, "[+]ping ok\n[-]etcd failed: reason withheld\nreadyz check failed", http.StatusInternalServerError)
	}))

	assert.EqualValues(t, http.StatusInternalServerError, kube.StatusCode(client.Evict(t.Context(), pod)))
	assert.EqualValues(t, 1, calls.Swap(0))
	assert.EqualError(t, client.Ready(t.Context()), "/readyz: [-]etcd failed: reason withheld")
	assert.EqualValues(t, 3, calls.Load())
}

func TestARefusedEvictionNamesItsBudget(t *testing.T) {
	authorities := pkitest.Authorities(t)
	client := clientAt(t, authorities, serveKubernetes(t, authorities, 0, func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusTooManyRequests)
		fmt.Fprint(w, `{"kind": "Status", "apiVersion": "v1", "status": "Failure", "code": 429, "message": "No.",
			"details": {"causes": [{"reason": "DisruptionBudget", "message": "The budget db needs 1 pod."}]}}`)
	}))
	assert.EqualError(t, client.Evict(t.Context(), pod), "No. The budget db needs 1 pod.")
}

func TestAnEditOfANodePatchesOnlyWhatChanged(t *testing.T) {
	authorities := pkitest.Authorities(t)
	var patches []string
	client := clientAt(t, authorities, serveKubernetes(t, authorities, 0, func(w http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); r.Method == http.MethodPatch {
			patches = append(patches, string(body))
		}
		fmt.Fprint(w, `{"metadata": {"name": "w-1", "resourceVersion": "7", "labels": {"old": "1", "theirs": "1"}}}`)
	}))

	require.NoError(t, client.EditNode(t.Context(), "w-1", func(*corev1.Node) {}))
	require.NoError(t, client.EditNode(t.Context(), "w-1", func(node *corev1.Node) { delete(node.Labels, "old") }))
	assert.Equal(t, []string{`{"metadata":{"labels":{"old":null},"resourceVersion":"7"}}`}, patches)
}
