// Package steps defines the custom resources that the components are built from.
//
// The JSON names of their inputs and outputs are a stored format. Fields may be added, as long as
// state without them still reads right; none may be renamed.
package steps

import (
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/leftovers"
	"github.com/hatalos/pulumi-hatalos/internal/plugin"
)

// All returns every custom resource. A destroy asks a cloud for the load balancers of Services through askCloud.
func All(askCloud leftovers.Finder) []plugin.Custom {
	return []plugin.Custom{
		Guard, Bootstrap, Rollout, EndpointCheck, Credentials, Readiness, leftoverCheck(askCloud), AuthorityKeys, ServerCertificate,
		Roster, KeyCheck, Salt, Sweep, ExtensionCheck, BackupSchedule, Rebuild, Milestone,
	}
}
