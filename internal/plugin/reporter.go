package plugin

import (
	"context"

	"github.com/pulumi/pulumi/sdk/v3/go/common/diag"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/provider"
)

// Reporter writes to a resource's row in the deployment's display.
type Reporter interface {
	// Status replaces the status line.
	Status(message string)
	// Info and Warn stay in the diagnostics.
	Info(message string)
	Warn(message string)
}

func (s *server) reporter(ctx context.Context, urn string) Reporter {
	return hostReporter{ctx: ctx, host: s.host, urn: resource.URN(urn)}
}

// hostReporter drops errors: a message that the engine cannot take is no reason to stop a rollout halfway.
type hostReporter struct {
	ctx  context.Context
	host *provider.HostClient
	urn  resource.URN
}

func (r hostReporter) Status(message string) { _ = r.host.LogStatus(r.ctx, diag.Info, r.urn, message) }
func (r hostReporter) Info(message string)   { _ = r.host.Log(r.ctx, diag.Info, r.urn, message) }
func (r hostReporter) Warn(message string)   { _ = r.host.Log(r.ctx, diag.Warning, r.urn, message) }
