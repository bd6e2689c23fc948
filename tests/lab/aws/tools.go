package aws

import (
	"path/filepath"
	"runtime"

	"github.com/hatalos/pulumi-hatalos/tests/lab/tools"
)

const (
	// providerVersion is the terraform-provider-aws that pulumi-aws 6.83.4 wraps.
	providerVersion = "5.100.0"
	pluginModule    = "tests/lab/tools/aws"
)

var motoPython = tools.Conda{Name: "moto-python", Packages: []string{"moto=5.1.22"}, File: "bin/python"}

// Tools returns moto and the three programs that make up the AWS plugin.
func Tools() []tools.Tool {
	return []tools.Tool{
		motoPython,
		tools.Conda{
			Name:     "terraform-provider-aws",
			Packages: []string{"terraform-provider-aws=" + providerVersion},
			File: filepath.Join("plugins/registry.terraform.io/hashicorp/aws", providerVersion,
				"linux_"+runtime.GOARCH, "terraform-provider-aws_v"+providerVersion),
		},
		tools.Module{
			Name:    "pulumi-resource-terraform-provider",
			Dir:     pluginModule,
			Package: "github.com/pulumi/pulumi-terraform-bridge/v3/dynamic",
		},
		tools.Module{Name: "pulumi-resource-aws", Dir: pluginModule, Package: "."},
	}
}
