package imagefactory

import (
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/internal/problem"
)

func TestCheck(t *testing.T) {
	mux := http.NewServeMux()
	mux.HandleFunc("/version/v1.12.6/extensions/official", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `[{"name": "siderolabs/iscsi-tools"}, {"name": "siderolabs/i915"}]`)
	})
	factory := httptest.NewServer(mux)
	defer factory.Close()

	var problems problem.List
	request := Request{Factory: factory.URL, TalosVersion: "1.12.6", Extensions: map[string]string{
		"siderolabs/i915": "extensions", "siderolabs/i915-ucode": "extensions", "siderolabs/icsi-tools": "workers[0].extensions",
	}}
	require.NoError(t, Check(t.Context(), &problems, request))
	assert.Equal(t, []problem.Problem{{
		Path: "workers[0].extensions", Reason: "the Image Factory has no extension siderolabs/icsi-tools for Talos 1.12.6; did you mean siderolabs/iscsi-tools?",
	}}, problems.Problems)

	request.TalosVersion, problems = "1.12.7", problem.List{}
	require.ErrorContains(t, Check(t.Context(), &problems, request), "404")
	assert.Empty(t, problems.Problems, "a factory that does not say refuses nothing")
}
