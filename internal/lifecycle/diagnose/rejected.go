package diagnose

import (
	"fmt"
	"regexp"
	"strings"

	"google.golang.org/grpc/status"

	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/cluster"
)

var (
	// configDiff is the start of the diff, secrets included, that Talos appends to some refusals.
	configDiff = regexp.MustCompile(`(?is)\n\s*(config )?diff:.*`)
	yamlKey    = regexp.MustCompile(`^[\s-]*[\w./-]+:( |$)`)
)

// ConfigRejected explains a node's refusal of its config. The error is [cluster.Permanent], and holds
// none of the config's secrets.
func ConfigRejected(node cluster.Node, cause error) error {
	message := configDiff.ReplaceAllString(status.Convert(cause).Message(), "")
	finding := &Finding{
		Link:    TalosAPI,
		Summary: fmt.Sprintf("%s rejected its config", &nodeFacts{Node: node}),
		Fix:     "correct the config patch or the setting that the message names, and run `pulumi up` again. The node is unchanged.",
	}
	message, unknown, hasUnknown := strings.Cut(message, "unknown keys found during decoding:")
	for line := range strings.Lines(message) {
		if line = strings.TrimSpace(line); line != "" {
			finding.Evidence = append(finding.Evidence, line)
		}
	}
	if hasUnknown {
		finding.Evidence = append(finding.Evidence, "unknown keys:")
		finding.Evidence = append(finding.Evidence, keysOnly(unknown)...)
		finding.Fix = "the node runs a Talos that is older than these keys. Boot it from an image of talosVersion, or remove " +
			"the config patch that sets them. The node is unchanged."
	}
	return cluster.Permanent(newRedactor([]cluster.Node{node}).finding(finding))
}

// keysOnly drops the values from YAML, down to its first block of text, whose lines may look like keys.
func keysOnly(text string) []string {
	var keys []string
	for line := range strings.Lines(text) {
		key := yamlKey.FindString(strings.TrimRight(line, "\n"))
		if key == "" {
			continue
		}
		keys = append(keys, strings.TrimRight(key, " "))
		if strings.HasPrefix(line[len(key):], "|") || strings.HasPrefix(line[len(key):], ">") {
			break
		}
	}
	return keys
}
