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
	"github.com/hatalos/pulumi-hatalos/tests/lab/openstack/api"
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

// testDetachedPort leaves the cluster without a network, so it comes last.
func (d *deployment) testDetachedPort(t *testing.T, clients *lab.Cluster) {
	d.cloud.needsFabric(t, "a Nova that is known to leave an edited port alone")
	node := strings.TrimPrefix(clients.NodeNames(t)[0], "daytwo-")
	server := d.id(t, serverType, node)
	// A destroy uses the provider that is in the state, so that must stop calling the gateway.
	defer d.Import(t, d.Export(t))
	// This is what Nova writes to a port that it detaches, which the lab's hypervisor cannot do.
	require.NoError(t, d.cloud.Neutron.Put(t.Context(), "ports/"+d.id(t, portType, node+"-port"),
		api.Fields{"port": api.Fields{"device_id": "", "device_owner": ""}}))

	// The port would then go DOWN. The lab's Neutron has no agent to say so.
	gateway := front(t, d.cloud.Neutron, func(w http.ResponseWriter, r *http.Request, neutron http.Handler) {
		if r.URL.Query().Get("status") == "ACTIVE" {
			r.URL.RawQuery += "&device_owner=compute:nova"
		}
		neutron.ServeHTTP(w, r)
	})
	d.Pulumi(t, "config", "set", "openstack:endpointOverrides", fmt.Sprintf(`{"network": %q}`, gateway))

	// The first run only notes that the port is free. The second would rebuild a server that never joined.
	assert.Empty(t, cloudChanges(d.Up(t, "--skip-preview")))
	assert.Contains(t, d.Fails(t, "up", "--refresh", "--skip-preview").Errors(), "the machine of "+node+" would be deleted and made anew")
	d.Refresh(t)
	assert.Equal(t, server, d.id(t, serverType, node))
	d.Pulumi(t, "config", "rm", "openstack:endpointOverrides")
}
