package realtalos

import (
	"crypto/tls"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/netip"
	"net/url"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/tests/lab"
	"github.com/hatalos/pulumi-hatalos/tests/lab/issuer"
	"github.com/hatalos/pulumi-hatalos/tests/lab/talos"
)

// The patches of docs/recipes.md, and one that has the API server trust the test's issuer.
const (
	oidcPatch = `
cluster:
  apiServer:
    extraArgs:
      oidc-issuer-url: https://login.example.com
      oidc-client-id: kubernetes
      oidc-groups-claim: groups
      oidc-groups-prefix: "oidc:"
  inlineManifests:
    - name: platform-admins
      contents: |
        apiVersion: rbac.authorization.k8s.io/v1
        kind: ClusterRoleBinding
        metadata: { name: platform-admins }
        roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin }
        subjects: [{ apiGroup: rbac.authorization.k8s.io, kind: Group, name: "oidc:platform" }]
`
	ownAuthorityPatch = `
cluster:
  apiServer:
    extraArgs: { oidc-ca-file: /var/oidc/ca.pem }
    extraVolumes: [{ hostPath: /var/oidc, mountPath: /var/oidc, readonly: true }]
machine:
  files: [{ op: create, path: /var/oidc/ca.pem, permissions: 0o644, content: %q }]
`
	gitOpsPatch = `
cluster:
  extraManifests:
    - ${fluxInstallUrl}
  inlineManifests:
    - name: fleet
      contents: |
        apiVersion: source.toolkit.fluxcd.io/v1
        kind: GitRepository
        metadata: { name: fleet, namespace: flux-system }
        spec: { url: "https://git.example.com/fleet", ref: { branch: main }, interval: 1m }
`
	mirrorPatch = `
machine:
  registries:
    mirrors:
      "*": { endpoints: ["http://mirror.example.com:5000"], skipFallback: true }
cluster:
  discovery: { enabled: false }
`
)

// installManifest stands in for a GitOps tool's, as far as the recipe depends on it: a namespace and a kind.
const installManifest = `
apiVersion: v1
kind: Namespace
metadata: {name: flux-system}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: gitrepositories.source.toolkit.fluxcd.io}
spec:
  group: source.toolkit.fluxcd.io
  scope: Namespaced
  names: {kind: GitRepository, plural: gitrepositories}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]
`

// serve answers on the rack's own network.
func (c *cluster) serve(t *testing.T, name string, port uint16, handler http.Handler) {
	listener, err := c.lab.Fabric.Operator.Listen(netip.AddrPortFrom(c.rack.Operator, port))
	require.NoError(t, err)
	server := &httptest.Server{Listener: listener, Config: &http.Server{Handler: handler, ReadHeaderTimeout: time.Minute}}
	server.Start()
	c.owner.Cleanup(server.Close)
	c.lab.Fabric.DNS.Set(name, c.rack.Operator)
}

func (c *cluster) addPatch(t *testing.T, list, patch string) { c.SetInput(t, list+".+", "%q", patch) }

func logInAndBootstrap(t *testing.T, c *cluster) {
	routes := http.NewServeMux()
	token := issuer.Serve(t, routes, "https://login.example.com")
	authority, err := c.lab.Fabric.ServeHTTPS(c.rack.Operator, []string{"login.example.com"}, routes)
	require.NoError(t, err)
	c.serve(t, "files.example.com", 8000, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, installManifest) }))
	c.Set(t, "variables.fluxInstallUrl", "http://files.example.com:8000/install.yaml")
	for _, patch := range []string{oidcPatch, fmt.Sprintf(ownAuthorityPatch, authority), gitOpsPatch} {
		c.addPatch(t, "controlPlanes.0.configPatches", patch)
	}
	c.Up(t, "--skip-preview")

	c.clients.MustKubectl(t, "config", "set-credentials", "oidc", "--token", token)
	var source string
	lab.Eventually(t, 2*time.Minute, "a user of the issuer to read the GitOps tool's source", func() (err error) {
		source, err = c.clients.Kubectl("--user=oidc", "-n", "flux-system", "get", "gitrepository", "fleet", "-o", "jsonpath={.spec.url}")
		return err
	})
	assert.Equal(t, "https://git.example.com/fleet", source)
}

func airGap(t *testing.T, c *cluster) {
	var pulls atomic.Int64
	c.serve(t, "mirror.example.com", 5000, &httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			pulls.Add(1)
			r.SetURL(&url.URL{Scheme: "https", Host: talos.RegistryAddress.String()})
			r.Out.Host = r.In.URL.Query().Get("ns")
		},
		Transport: &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}, //nolint:gosec // It is the lab's own registry.
	})
	require.NoError(t, c.lab.Fabric.Operator.SetTable("inet airgap", fmt.Sprintf(
		"chain input { type filter hook input priority 0; ip saddr 192.168.10.%d ip daddr %s drop; }", hosts["w3"], talos.RegistryAddress)))

	c.addPatch(t, "configPatches", mirrorPatch)
	c.setWorkers(t, "w1", "w2", "w3")
	c.Up(t, "--skip-preview")
	c.requireWhole(t)
	assert.Positive(t, pulls.Load())
}
