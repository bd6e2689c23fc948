package act

import (
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/internal/dev/scene"
)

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
	s := scene.New(t)
	s.Serve(api.handler())
	return &drain{Actor: New(s.Observer), node: "w-4", dnsPatience: time.Hour}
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
		s := scene.New(t)
		s.Serve(api.handler())
		require.NoError(t, New(s.Observer).spreadDNS(t.Context(), s.MustSurvey()))
		assert.Len(t, api.evicted, evictions)
	}
}
