package kubernetes

import (
	"strings"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
)

// keptRevisions bounds the Secrets that Helm keeps for one release, as the helm command does.
const keptRevisions = 10

// Release is an installation of a Helm chart.
type Release struct {
	Namespace, Name string
	// Repository is the URL of a chart repository, or an oci:// path under which the chart lies.
	Repository, Chart, Version string
	// Values is a map[string]any, in which any value may be an output, or an output of such a map.
	Values any
	// Wait is how long the release's workloads may take to be ready. Zero does not wait for them.
	Wait time.Duration
	// SkipCRDs leaves out the chart's crds folder.
	SkipCRDs bool
}

// NewRelease registers a release.
func NewRelease(ctx *pulumi.Context, name string, release Release, opts ...pulumi.ResourceOption) (*Resource, error) {
	inputs := pulumi.Map{
		"namespace":  pulumi.String(release.Namespace),
		"name":       pulumi.String(release.Name),
		"chart":      pulumi.String(release.Chart),
		"version":    pulumi.String(release.Version),
		"values":     tree(release.Values),
		"maxHistory": pulumi.Int(keptRevisions),
		// Without it the provider also drops empty lists, by which a chart's default list is cleared.
		"allowNullValues": pulumi.Bool(true),
		// Otherwise Helm keeps the last values when there are no new ones.
		"resetValues": pulumi.Bool(true),
	}
	if strings.HasPrefix(release.Repository, "oci://") {
		inputs["chart"] = pulumi.String(release.Repository + "/" + release.Chart)
	} else {
		inputs["repositoryOpts"] = pulumi.Map{"repo": pulumi.String(release.Repository)}
	}
	if release.SkipCRDs {
		inputs["skipCrds"] = pulumi.Bool(true)
	}
	if release.Wait > 0 {
		inputs["timeout"] = pulumi.Int(int(max(release.Wait, time.Second).Seconds()))
	} else {
		inputs["skipAwait"] = pulumi.Bool(true)
	}
	resource := &Resource{}
	return resource, register(ctx, "kubernetes:helm.sh/v3:Release", name, inputs, resource, opts)
}
