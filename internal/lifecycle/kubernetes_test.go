package lifecycle

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/cluster"
	"github.com/hatalos/pulumi-hatalos/internal/pki/pkitest"
)

// serve gives the scene a Kubernetes API.
func (s *scene) serve(api http.Handler) {
	server := httptest.NewUnstartedServer(api)
	server.TLS = pkitest.Server(s.t, s.access.Authorities.Kubernetes, []string{"kubernetes"})
	server.StartTLS()
	s.t.Cleanup(server.Close)
	var err error
	s.kube, err = cluster.NewKubernetes(s.access.Authorities, server.URL)
	require.NoError(s.t, err)
}

// podAPI has the pods of one node, all Ready. Those named dns-* are cluster DNS, and an evicted pod ends at once.
type podAPI struct{ onNode, elsewhere, evicted []string }

func (a *podAPI) handler() http.Handler {
	list := func(w io.Writer, names []string) {
		var items []string
		for _, name := range names {
			app := map[bool]string{true: "kube-dns"}[strings.HasPrefix(name, "dns-")]
			if !strings.Contains(strings.Join(a.evicted, " "), name) {
				items = append(items, fmt.Sprintf(`{"metadata": {"name": %[1]q, "uid": %[1]q, "namespace": "kube-system", "labels": {"k8s-app": %[2]q}},
					"spec": {"nodeName": %[3]q}, "status": {"conditions": [{"type": "Ready", "status": "True"}]}}`,
					name, app, map[bool]string{true: "w-4", false: "cp-1"}[slices.Contains(a.onNode, name)]))
			}
		}
		fmt.Fprintf(w, `{"items": [%s]}`, strings.Join(items, ","))
	}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /api/v1/pods", func(w http.ResponseWriter, _ *http.Request) { list(w, a.onNode) })
	mux.HandleFunc("GET /api/v1/namespaces/kube-system/pods", func(w http.ResponseWriter, _ *http.Request) {
		list(w, append(a.elsewhere, a.onNode...))
	})
	mux.HandleFunc("POST /api/v1/namespaces/kube-system/pods/{name}/eviction", func(_ http.ResponseWriter, r *http.Request) {
		a.evicted = append(a.evicted, r.PathValue("name"))
	})
	return mux
}

func newDrain(t *testing.T, api *podAPI) *drain {
	s := newScene(t)
	s.serve(api.handler())
	return &drain{rollout: s.rollout, node: "w-4", dnsPatience: time.Hour}
}

func TestADrainDoesNotChasePodsThatTolerateTheCordon(t *testing.T) {
	api := &podAPI{onNode: []string{"operator-1"}}
	d := newDrain(t, api)
	require.ErrorContains(t, d.evictPods(t.Context()), "operator-1: it has not ended yet")

	api.onNode = append(api.onNode, "operator-2")
	require.NoError(t, d.evictPods(t.Context()))
	assert.Equal(t, []string{"operator-1"}, api.evicted)
}

func TestADrainSparesTheLastDNSPod(t *testing.T) {
	api := &podAPI{onNode: []string{"dns-1", "dns-2", "app"}}
	d := newDrain(t, api)
	require.ErrorContains(t, d.evictPods(t.Context()), "dns-2: no other pod serves cluster DNS yet")
	require.Equal(t, []string{"dns-1", "app"}, api.evicted)

	api.elsewhere = []string{"dns-3"}
	require.Error(t, d.evictPods(t.Context()))
	require.NoError(t, d.evictPods(t.Context()))

	api = &podAPI{onNode: []string{"dns-1"}}
	d = newDrain(t, api)
	d.dnsPatience = 0
	require.ErrorContains(t, d.evictPods(t.Context()), "it has not ended yet", "but not for ever")
}

func TestClusterDNSIsLeftOnTwoNodes(t *testing.T) {
	for evictions, api := range []*podAPI{
		{onNode: []string{"dns-1"}, elsewhere: []string{"dns-2"}},
		{onNode: []string{"dns-1", "dns-2"}},
	} {
		s := newScene(t)
		s.serve(api.handler())
		require.NoError(t, s.spreadDNS(t.Context(), s.survey()))
		assert.Len(t, api.evicted, evictions)
	}
}

func TestALaterRunRestartsKubeProxyIfThisOneCouldNot(t *testing.T) {
	stored, restarts, broken := []byte(`{"data": {"kubeconfig": "old"}}`), 0, true
	mux := http.NewServeMux()
	mux.HandleFunc("GET "+proxyKubeconfig, func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(stored) })
	mux.HandleFunc("PATCH "+proxyKubeconfig, func(_ http.ResponseWriter, r *http.Request) { stored, _ = io.ReadAll(r.Body) })
	mux.HandleFunc("PATCH "+proxyDaemonSet, func(w http.ResponseWriter, _ *http.Request) {
		if broken {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		restarts++
	})
	run := func() error {
		s := newScene(t)
		s.serve(mux)
		var manifest map[string]any
		require.NoError(t, json.Unmarshal([]byte(`{"apiVersion": "v1", "kind": "ConfigMap",
			"metadata": {"name": "kubeconfig-in-cluster", "namespace": "kube-system"}, "data": {"kubeconfig": "new"}}`), &manifest))
		return s.syncObject(t.Context(), manifest)
	}

	require.Error(t, run())
	assert.Contains(t, string(stored), `"new"`)
	broken = false
	require.NoError(t, run())
	require.NoError(t, run())
	assert.Equal(t, 1, restarts)
}
