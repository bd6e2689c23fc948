package openstack_test

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

var update = flag.Bool("update", false, "redraw the diagram in docs/architecture.md")

// box stands for the resources whose keys match.
type box struct{ id, label, keys string }

var handoverBoxes = []box{
	{"guard", "Guard", `^Guard `},
	{"network", "network, subnet, router", `^(Network|Subnet|Router|RouterInterface) `},
	{"image", "image", `^Image `},
	{"ports", "ports of the nodes and the VIP", `^Port `},
	{"address", "floating IP", `^FloatingIp `},
	{"servers", "servers, with their configs", `^Instance `},
	{"build", "BalancerBuild", `^BalancerBuild `},
	{"balancer", "imports of the load balancer and its parts", `^(LoadBalancer|Listener|Pool|Monitor|Member|BalancerImported) `},
	{"lent", "floating IP on the first node", "^" + firstAssociation},
	{"credentials", "Credentials", `^Credentials `},
	{"bootstrap", "Bootstrap", `^Bootstrap `},
	{"moved", "floating IP on the load balancer", "^" + finalAssociation},
	{"rollout", "Rollout", `^Rollout `},
	{"roster", "Roster", `^Roster `},
	{"check", "EndpointCheck", `^EndpointCheck `},
}

func TestTheDiagramIsCurrent(t *testing.T) {
	const page = "../../docs/architecture.md"
	text, err := os.ReadFile(page)
	require.NoError(t, err)
	drawn := regexp.MustCompile("(?s)```mermaid\n.*?```").FindString(string(text))
	require.NotEmpty(t, drawn)

	want := cluster(t, unchanged).draw(handoverBoxes)
	if *update {
		require.NoError(t, os.WriteFile(page, []byte(strings.Replace(string(text), drawn, want, 1)), 0o600))
		return
	}
	require.Equal(t, want, drawn, "%s is out of date; run `make generate`", page)
}

// draw puts an arrow where a resource of one box waits for a resource of another, unless other arrows say so already.
func (c *cloud) draw(boxes []box) string {
	members := map[box][]string{}
	for _, b := range boxes {
		pattern := regexp.MustCompile(b.keys)
		members[b] = slices.DeleteFunc(c.Keys(), func(key string) bool { return !pattern.MatchString(key) })
		require.NotEmpty(c.T, members[b], "no resource belongs in the box %q", b.label)
	}
	precedes := func(first, then box) bool {
		return first != then && slices.ContainsFunc(members[then], func(key string) bool {
			return slices.ContainsFunc(members[first], func(other string) bool { return c.WaitsFor(key, other) })
		})
	}

	var diagram strings.Builder
	diagram.WriteString("```mermaid\nflowchart TD\n")
	for _, then := range boxes {
		var sources []string
		for _, first := range boxes {
			if precedes(first, then) && !slices.ContainsFunc(boxes, func(via box) bool { return precedes(first, via) && precedes(via, then) }) {
				sources = append(sources, first.id)
			}
		}
		arrow := ""
		if len(sources) > 0 {
			arrow = strings.Join(sources, " & ") + " --> "
		}
		fmt.Fprintf(&diagram, "  %s%s[%q]\n", arrow, then.id, then.label)
	}
	return diagram.String() + "```"
}
