package octavia_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/tests/lab/openstack"
	"github.com/hatalos/pulumi-hatalos/tests/lab/openstack/api"
)

// hugeFlavor fits no hypervisor.
const hugeFlavor = "m1.huge"

// troubledCloud is a project whose faults reach no other test.
type troubledCloud struct {
	*cloud
	project *openstack.Project

	// endpoints is the provider's setting that leads its calls past the switches below.
	endpoints string
	// uploadsFail has Glance answer uploads with 503.
	uploadsFail atomic.Bool
	// loseMemberReply has Octavia make the next member and never answer. lostMember then says that it has.
	loseMemberReply atomic.Bool
	lostMember      atomic.Bool
}

// troubled returns a new project, which must end as it began.
func (c *cloud) troubled(t *testing.T) *troubledCloud {
	own, project := *c, c.fabric.NewProject(t, "troubled")
	own.Client, own.env = project.API, project.Env
	before := own.contents(t)
	t.Cleanup(func() { own.requireContents(t, before) })

	tc := &troubledCloud{cloud: &own, project: project}
	tc.endpoints = fmt.Sprintf(`{"image": %q, "load-balancer": %q}`, front(t, own.Glance, tc.serveGlance), front(t, own.Octavia, tc.serveOctavia))
	return tc
}

// front returns a URL at which serve stands before a service.
func front(t *testing.T, service api.Service, serve func(http.ResponseWriter, *http.Request, http.Handler)) string {
	behind, err := url.Parse(service.URL())
	require.NoError(t, err)
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: behind.Scheme, Host: behind.Host})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { serve(w, r, proxy) }))
	t.Cleanup(server.Close)
	return server.URL + behind.Path
}

func (c *troubledCloud) serveGlance(w http.ResponseWriter, r *http.Request, glance http.Handler) {
	if c.uploadsFail.Load() && r.Method == http.MethodPut && strings.HasSuffix(r.URL.Path, "/file") {
		http.Error(w, "Service Unavailable", http.StatusServiceUnavailable)
		return
	}
	glance.ServeHTTP(w, r)
}

func (c *troubledCloud) serveOctavia(w http.ResponseWriter, r *http.Request, octavia http.Handler) {
	if r.Method != http.MethodPost || !strings.HasSuffix(r.URL.Path, "/members") || !c.loseMemberReply.Swap(false) {
		octavia.ServeHTTP(w, r)
		return
	}
	octavia.ServeHTTP(httptest.NewRecorder(), r)
	c.lostMember.Store(true)
	<-r.Context().Done()
}

func (c *troubledCloud) setServerQuota(t *testing.T, servers int) {
	require.NoError(t, c.project.Admin.Nova.Put(t.Context(), "os-quota-sets/"+c.project.ID, api.Fields{"quota_set": api.Fields{"instances": servers}}))
}

// addHugeFlavors makes hugeFlavor, and returns the id of an Octavia flavor whose amphorae have it.
func (c *troubledCloud) addHugeFlavors(t *testing.T) string {
	admin := c.project.Admin
	require.NoError(t, admin.Nova.Post(t.Context(), "flavors",
		api.Fields{"flavor": api.Fields{"id": hugeFlavor, "name": hugeFlavor, "vcpus": 1 << 20, "ram": 4096, "disk": 40}}, nil))
	var made struct{ FlavorProfile, Flavor api.Ref }
	require.NoError(t, admin.Octavia.Post(t.Context(), "lbaas/flavorprofiles", api.Fields{"flavorprofile": api.Fields{
		"name": "huge", "provider_name": "amphora", "flavor_data": `{"compute_flavor": "` + hugeFlavor + `"}`,
	}}, &made))
	require.NoError(t, admin.Octavia.Post(t.Context(), "lbaas/flavors",
		api.Fields{"flavor": api.Fields{"name": "huge", "flavor_profile_id": made.FlavorProfile.ID}}, &made))
	return made.Flavor.ID
}
