package components

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/hatalos/pulumi-hatalos/internal/chart"
	"github.com/hatalos/pulumi-hatalos/providers"
)

// ChartArgs are changes to how a Helm chart is installed.
type ChartArgs struct {
	// Version is an exact version of the chart, in place of the one that the package pins.
	Version string `pulumi:"version"`
	// Repository is the URL of a mirror: a chart repository, or an oci:// path under which the chart lies.
	Repository string `pulumi:"repository"`
	// Values are Helm values, as a mapping or as YAML text. They are merged over the package's own. A null removes a
	// value of the package's, but not a default of the chart's.
	Values pulumi.Input `pulumi:"values"`
}

// overrides awaits and checks the settings at a property path. Nil changes nothing.
func (args *ChartArgs) overrides(in *providers.Inputs, path string) chart.Overrides {
	typed := orZero(args)
	return chart.Parse(&in.List, path, chart.Request{
		Version: typed.Version, Repository: typed.Repository, Values: in.Document(path+".values", typed.Values),
	})
}
