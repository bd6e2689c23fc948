package diagnose

import (
	"slices"
	"strings"
)

// endpointsOf names the endpoint as some nodes reach it, which differs from region to region.
func (f facts) endpointsOf(nodes nodeSet) string {
	var urls []string
	for _, n := range nodes {
		urls = append(urls, f.access.InternalURLOf(n.Node))
	}
	slices.Sort(urls)
	return strings.Join(slices.Compact(urls), " or ")
}

// regionsHint follows a fix for nodes that do not find the control planes. It is empty unless the cluster lists its regions.
func (f facts) regionsHint() string {
	if !f.nodes.any(func(n *nodeFacts) bool { return n.InternalURL != "" }) {
		return ""
	}
	return " Between regions, check that the shared network is one layer 2 segment in all of them, and that nodes reach the " +
		"discovery service: `talosctl get members` must list the other regions' control planes."
}
