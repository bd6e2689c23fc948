package octavia_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/tests/lab"
)

// testNoRebuild gives the engine two reasons to delete a live control plane's server.
func (d *deployment) testNoRebuild(t *testing.T, clients *lab.Cluster) {
	const refusal = "the machine of cp-1 would be deleted and made anew"
	server, port := d.id(t, serverType, "cp-1"), d.id(t, portType, "cp-1-port")
	for _, r := range d.Resources(t) {
		if string(r.ID) == server {
			assert.Contains(t, d.Fails(t, "up", "--skip-preview", "--replace", string(r.URN)).Errors(), refusal)
		}
	}
	if realCloud {
		return
	}

	var lied atomic.Bool
	gateway := front(t, d.cloud.Neutron, func(w http.ResponseWriter, r *http.Request, neutron http.Handler) {
		if r.Method == http.MethodGet && strings.HasSuffix(r.URL.Path, "/ports/"+port) && !lied.Swap(true) {
			http.NotFound(w, r)
		} else {
			neutron.ServeHTTP(w, r)
		}
	})
	d.Pulumi(t, "config", "set", "openstack:endpointOverrides", fmt.Sprintf(`{"network": %q}`, gateway))
	d.Up(t, "--skip-preview")
	lied.Store(false)
	before := d.Export(t)
	assert.Contains(t, d.Fails(t, "up", "--refresh", "--skip-preview").Errors(), refusal)
	clients.MustKubectl(t, "get", "configmap", "precious")

	spare := d.id(t, portType, "cp-1-port")
	require.NotEqual(t, port, spare, "the engine believed the gateway")
	remove(t, d.cloud.Neutron, "ports/"+spare)
	d.Import(t, before)
	d.Pulumi(t, "config", "rm", "openstack:endpointOverrides")
	d.Up(t, "--skip-preview")
	assert.Equal(t, server, d.port(t, "cp-1-port").DeviceID)
}
