package act

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"

	"github.com/hatalos/pulumi-hatalos/internal/dev/scene"
)

func TestALaterRunRestartsKubeProxyIfThisOneCouldNot(t *testing.T) {
	const configMap, daemonSet = "/api/v1/namespaces/kube-system/configmaps/kubeconfig-in-cluster", "/apis/apps/v1/namespaces/kube-system/daemonsets/kube-proxy"
	stored, restarts, broken := []byte(`{"apiVersion": "v1", "kind": "ConfigMap", "data": {"kubeconfig": "old"}}`), 0, true
	mux := http.NewServeMux()
	mux.HandleFunc("GET "+configMap, func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(stored) })
	mux.HandleFunc("PATCH "+configMap, func(w http.ResponseWriter, r *http.Request) {
		stored, _ = io.ReadAll(r.Body)
		_, _ = w.Write(stored)
	})
	mux.HandleFunc("PATCH "+daemonSet, func(w http.ResponseWriter, _ *http.Request) {
		if broken {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		restarts++
		fmt.Fprint(w, "{}")
	})
	run := func() error {
		s := scene.New(t)
		s.Serve(mux)
		var manifest map[string]any
		require.NoError(t, json.Unmarshal([]byte(`{"apiVersion": "v1", "kind": "ConfigMap",
			"metadata": {"name": "kubeconfig-in-cluster", "namespace": "kube-system"}, "data": {"kubeconfig": "new"}}`), &manifest))
		api := dynamic.NewForConfigOrDie(s.Kube.Config).Resource(corev1.SchemeGroupVersion.WithResource("configmaps")).Namespace("kube-system")
		return New(s.Observer).syncObject(t.Context(), api, &unstructured.Unstructured{Object: manifest})
	}

	require.Error(t, run())
	assert.Contains(t, string(stored), `"new"`)
	broken = false
	require.NoError(t, run())
	require.NoError(t, run())
	assert.Equal(t, 1, restarts)
}
