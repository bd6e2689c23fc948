package octavia_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/tests/lab/openstack"
	"github.com/hatalos/pulumi-hatalos/tests/lab/openstack/api"
	"github.com/hatalos/pulumi-hatalos/tests/lab/stack"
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
	// loseReplyTo ends a path, at which Octavia makes the next object and never answers. It is nil again once it has.
	loseReplyTo atomic.Pointer[string]
	// old has Octavia say that it is of 2023.1.
	old atomic.Bool
	// throttled has Octavia answer every third call with 429.
	throttled atomic.Bool
	calls     atomic.Int32
	// posts counts the objects that Octavia was asked to make, and tokens says of each that it has seen whether it is valid.
	posts  atomic.Int32
	tokens sync.Map
}

// troubled returns a new project, which must end as it began.
func (c *cloud) troubled(t *testing.T) *troubledCloud {
	own, project := *c, c.fabric.NewProject(t, clusterName(t))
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
	if valid, _ := c.tokens.LoadOrStore(r.Header.Get("X-Auth-Token"), true); !valid.(bool) {
		http.Error(w, "Unauthorized", http.StatusUnauthorized)
		return
	}
	if c.throttled.Load() && c.calls.Add(1)%3 == 0 {
		w.Header().Set("Retry-After", "1")
		http.Error(w, "Too Many Requests", http.StatusTooManyRequests)
		return
	}
	if c.old.Load() && r.URL.Path == "/" {
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, `{"versions": [{"id": "v2.26", "status": "CURRENT"}]}`)
		return
	}
	if r.Method == http.MethodPost {
		c.posts.Add(1)
	}
	if lost := c.loseReplyTo.Load(); lost == nil || r.Method != http.MethodPost || !strings.HasSuffix(r.URL.Path, *lost) {
		octavia.ServeHTTP(w, r)
		return
	}
	octavia.ServeHTTP(httptest.NewRecorder(), r)
	c.loseReplyTo.Store(nil)
	<-r.Context().Done()
}

// killAt kills `pulumi up` once Octavia has made an object of a collection, which nobody has heard of.
func (c *troubledCloud) killAt(t *testing.T, d *deployment, collection string) {
	c.loseReplyTo.Store(&collection)
	d.KillUpWhen(t, func(stack.Events) bool { return c.loseReplyTo.Load() == nil })
}

func (c *troubledCloud) seenTokens() (tokens []string) {
	for token := range c.tokens.Range {
		tokens = append(tokens, token.(string))
	}
	return slices.DeleteFunc(tokens, func(token string) bool { return token == "" })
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

func (c *troubledCloud) expireTokens() {
	for _, token := range c.seenTokens() {
		c.tokens.Store(token, false)
	}
}
