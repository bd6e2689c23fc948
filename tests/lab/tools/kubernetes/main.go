// Command pulumi-resource-kubernetes serves the official Kubernetes provider. The provider's own main package embeds
// generated files that its module lacks.
package main

import "github.com/pulumi/pulumi-kubernetes/provider/v4/pkg/provider"

// version is the last release before the commit in go.mod.
const version = "4.24.0"

func main() {
	provider.Serve("kubernetes", version, []byte(`{"name": "kubernetes", "version": "`+version+`"}`), []byte(`{}`))
}
