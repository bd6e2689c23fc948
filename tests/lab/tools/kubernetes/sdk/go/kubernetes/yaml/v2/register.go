// Package v2 stands in for the SDK's package of YAML components.
package v2

import (
	"errors"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes"
)

// RegisterResource always fails.
func RegisterResource(*pulumi.Context, string, string, string, kubernetes.UntypedArgs, ...pulumi.ResourceOption) (pulumi.CustomResource, error) {
	return nil, errors.New("the lab's Kubernetes provider has no ConfigFile, ConfigGroup or Chart")
}
