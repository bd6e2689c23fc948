package diagnose

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"google.golang.org/grpc/status"

	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/desired"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/poll"
	"github.com/hatalos/pulumi-hatalos/internal/machineconfig"
)

// configDiff is the diff, secrets included, that Talos appends to some refusals.
var configDiff = regexp.MustCompile(`(?is)\n\s*(config )?diff:.*`)

// ConfigRejected explains a node's refusal of its config. The error is [poll.Permanent], and holds
// none of the config's secrets.
func ConfigRejected(node desired.Node, cause error) error {
	message := configDiff.ReplaceAllString(status.Convert(cause).Message(), "")
	finding := &Finding{
		Stage:    TalosAPI,
		Summary:  fmt.Sprintf("%s rejected its config", &nodeFacts{Node: node}),
		Evidence: []string{machineconfig.Summarize(errors.New(message))},
		Fix:      "correct the config patch or the setting that the message names, and run `pulumi up` again. The node is unchanged.",
	}
	if strings.Contains(message, "unknown keys found") {
		finding.Fix = "the node runs a Talos that is older than these keys. Boot it from an image of talosVersion, or remove " +
			"the config patch that sets them. The node is unchanged."
	}
	return poll.Permanent(newRedactor([]desired.Node{node}).finding(finding))
}
