// Package v4 declares what the provider's Chart component needs in order to compile.
package v4

import "github.com/pulumi/pulumi/sdk/v3/go/pulumi"

// RepositoryOpts say where a chart comes from.
type RepositoryOpts struct {
	Repo, Username, Password  *string
	CaFile, CertFile, KeyFile pulumi.AssetOrArchive
}

// PostRenderer is a command that rewrites a chart's output.
type PostRenderer struct {
	Command string
	Args    []string
}

// The two as inputs.
type (
	RepositoryOptsInput pulumi.Input
	PostRendererInput   pulumi.Input
)
