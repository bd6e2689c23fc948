package plan

import (
	"cmp"
	"net/url"

	"strings"

	"github.com/hatalos/pulumi-hatalos/internal/problem"
)

// DefaultImageFactory is Sidero Labs' public Image Factory.
const DefaultImageFactory = "https://factory.talos.dev"

// Build checks a request. It always returns a cluster, so that later checks can add their own
// problems; a field that had one is zero or left out.
func Build(problems *problem.List, req Request, platform Platform) *Cluster {
	c := &Cluster{
		Name:       ClusterName(problems, req.ClusterName, req.ResourceName),
		Platform:   platform,
		Talos:      ParseTalosVersion(problems, "talosVersion", req.TalosVersion),
		Kubernetes: parseKubernetesVersion(problems, req.KubernetesVersion),
		Endpoint:   BuildEndpoint(problems, req.Endpoint, platform),
		Patches:    ParsePatches(problems, "configPatches", req.Patches),

		ImageFactory: ParseImageFactory(problems, "imageFactoryUrl", req.ImageFactory),
	}
	checkVersionPair(problems, c.Talos, c.Kubernetes)
	c.Schematic = c.extend(problems, "", Schematic{}, req.Schematic)
	c.addPools(problems, req)
	c.buildNetwork(problems, req)
	if platform.Place != nil {
		for pool, placement := range platform.Place(problems, c) {
			pool.Region, pool.Placement = placement.Region, &placement
		}
	}
	c.buildAddons(problems, req.Addons)
	c.buildOpenings(problems, req.Rules)
	c.buildLifecycle(problems, req.Lifecycle)
	return c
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
