// Package steps defines the custom resources that the components are built from.
//
// The JSON names of their inputs and outputs are a stored format. Fields may be added, as long as
// state without them still reads right; none may be renamed.
package steps

import "github.com/hatalos/pulumi-hatalos/internal/plugin"

// All returns every custom resource.
func All() []plugin.Custom {
	return []plugin.Custom{
		Guard, Bootstrap, Rollout, EndpointCheck, Credentials, Readiness, LeftoverCheck, AuthorityKeys, ServerCertificate,
		Roster, KeyCheck, Salt, Sweep,
	}
}
