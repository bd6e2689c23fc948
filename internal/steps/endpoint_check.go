package steps

import (
	"context"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/desired"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/endpointcheck"
	"github.com/hatalos/pulumi-hatalos/internal/plugin"
)

// EndpointCheck runs when it is created, and whenever one of its inputs changes.
var EndpointCheck = plugin.Resource[EndpointCheckInputs, NoOutputs]{
	Token: "hatalos:index:EndpointCheck",
	Apply: func(ctx context.Context, change *plugin.Change[EndpointCheckInputs, NoOutputs]) (NoOutputs, error) {
		if change.Preview {
			return NoOutputs{}, nil
		}
		return finishStep(change.Reporter, "both APIs answer", endpointcheck.Run(ctx, change.New.Request, change.Reporter))
	},
}

// EndpointCheckInputs prove that both APIs answer at the endpoint, with the right certificates.
type EndpointCheckInputs struct {
	endpointcheck.Request
	// Revision is Guard's count of edits, so that the check runs again after each.
	Revision int `json:"revision,omitempty"`
	// AllowLists are the endpoint's, so that the check runs again when they change.
	AllowLists [][]string `json:"allowLists,omitempty"`
}

// EndpointCheckArgs mirror [EndpointCheckInputs].
type EndpointCheckArgs struct {
	Access         AccessArgs           `json:"access"`
	Nodes          []NodeArgs           `json:"nodes"`
	KubernetesURLs pulumi.StringArray   `json:"kubernetesUrls"`
	TalosHosts     pulumi.StringArray   `json:"talosHosts"`
	PendingName    pulumi.StringInput   `json:"pendingName,omitempty"`
	Timeout        desired.Duration     `json:"timeout"`
	Revision       pulumi.IntInput      `json:"revision,omitempty"`
	AllowLists     []pulumi.StringArray `json:"allowLists,omitempty"`
}

// NewEndpointCheck registers the step.
func NewEndpointCheck(ctx *pulumi.Context, name string, args EndpointCheckArgs, opts ...pulumi.ResourceOption) (pulumi.Resource, error) {
	return registerPlain(ctx, EndpointCheck.Token, name, args, opts)
}
