package plan

import (
	"cmp"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/hatalos/pulumi-hatalos/internal/problem"
)

// DefaultImageFactory is Sidero Labs' public Image Factory.
const DefaultImageFactory = "https://factory.talos.dev"

// Build checks a request. It always returns a cluster, so that later checks can add their own
// problems; a field that had one is zero or left out.
func Build(problems *problem.List, req Request, platform Platform) *Cluster {
	c := &Cluster{
		Name:         ClusterName(problems, req.ClusterName, req.ResourceName),
		Platform:     platform,
		Talos:        ParseTalosVersion(problems, "talosVersion", req.TalosVersion),
		Kubernetes:   parseKubernetesVersion(problems, req.KubernetesVersion),
		Endpoint:     BuildEndpoint(problems, req.Endpoint, platform),
		Patches:      parsePatches(problems, "configPatches", req.Patches),
		Extensions:   ParseExtensions(problems, "extensions", req.Extensions),
		ImageFactory: ParseImageFactory(problems, "imageFactoryUrl", req.ImageFactory),
		Lifecycle:    buildLifecycle(problems, req.Lifecycle),
	}
	checkVersionPair(problems, c.Talos, c.Kubernetes)
	c.addPools(problems, req)
	c.buildNetwork(problems, req)
	if platform.Place != nil {
		for pool, placement := range platform.Place(problems, c) {
			pool.Region, pool.Placement = placement.Region, &placement
		}
	}
	c.buildAddons(problems, req.Addons)
	return c
}

var extensionName = regexp.MustCompile(`^[a-z0-9][a-z0-9._-]*(/[a-z0-9][a-z0-9._-]*)+$`)

// ParseExtensions returns system extension names, sorted and without repeats. A bare name is Sidero Labs'.
func ParseExtensions(problems *problem.List, path string, typed []string) []string {
	var names []string
	for i, text := range typed {
		name := strings.ToLower(strings.TrimSpace(text))
		if !strings.Contains(name, "/") {
			name = "siderolabs/" + name
		}
		if !extensionName.MatchString(name) {
			problems.Addf(problem.Index(path, i), "%q is not an extension's name; write one like siderolabs/iscsi-tools, with no version", text)
			continue
		}
		names = append(names, name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// ParseImageFactory returns the factory's URL without a trailing slash.
func ParseImageFactory(problems *problem.List, path, text string) string {
	text = cmp.Or(strings.TrimRight(strings.TrimSpace(text), "/"), DefaultImageFactory)
	if !strings.Contains(text, "://") {
		text = "https://" + text
	}
	u, err := url.Parse(text)
	if err != nil || u.Host == "" || (u.Scheme != "https" && u.Scheme != "http") || u.User != nil || u.RawQuery != "" || u.Fragment != "" {
		// The text is not quoted back, since it may hold a password.
		problems.Addf(path, "write an http or https URL with no credentials and no query, like %s", DefaultImageFactory)
		return DefaultImageFactory
	}
	return u.String()
}
