package plugin

import (
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/blang/semver"
	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/pulumi/pulumi/sdk/v3/go/common/diag"
	"github.com/pulumi/pulumi/sdk/v3/go/common/diag/colors"
	"github.com/pulumi/pulumi/sdk/v3/go/common/workspace"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/hatalos/pulumi-hatalos/internal/release"
)

// StepOptions make a Go program's custom resources ask for the plugin of the same release. Inside the plugin they
// have no effect, since Construct gives its own provider to the component's children.
func StepOptions() []pulumi.ResourceOption {
	return []pulumi.ResourceOption{pulumi.Version(release.Version), pulumi.PluginDownloadURL(release.DownloadURL)}
}

// AdviseIfMissing tells a Go program how to build the plugin, if the engine will not find it. The engine's own error
// speaks only of a download, and ends the program before it could add anything.
func AdviseIfMissing(ctx *pulumi.Context, component pulumi.Resource) error {
	if ctx.Value(receivedKey{}) != nil || ctx.RunningWithMocks() || isInstalled(ctx) || isSupplied(ctx.RootDirectory()) {
		return nil
	}
	file := "pulumi-resource-" + release.Name
	if runtime.GOOS == "windows" {
		file += ".exe"
	}
	return ctx.Log.Warn(fmt.Sprintf("the %[1]s plugin %[2]s is not installed. If Pulumi cannot download it, run this in the program's folder:\n"+
		"    go build -o %[3]s %[4]s\n"+
		"    pulumi plugin install resource %[1]s %[2]s --reinstall --file %[3]s",
		release.Name, release.Version, file, release.Module), &pulumi.LogArgs{Resource: component})
}

// isInstalled looks where the engine does: on PATH and in Pulumi's home.
func isInstalled(ctx *pulumi.Context) bool {
	wanted := workspace.PluginDescriptor{Kind: apitype.ResourcePlugin, Name: release.Name}
	if version, err := semver.Parse(release.Version); err == nil {
		wanted.Version = &version
	}
	silent := diag.DefaultSink(io.Discard, io.Discard, diag.FormatOptions{Color: colors.Never})
	_, err := workspace.GetPluginInfo(ctx.Context(), silent, wanted, nil)
	_, missing := errors.AsType[*workspace.MissingError](err)
	return !missing
}

// isSupplied reports whether the user runs the plugin in a debugger, or names its folder in Pulumi.yaml.
func isSupplied(projectDir string) bool {
	if strings.Contains(os.Getenv("PULUMI_DEBUG_PROVIDERS"), release.Name+":") {
		return true
	}
	path, err := workspace.DetectProjectPathFrom(projectDir)
	if err != nil {
		return false
	}
	project, err := workspace.LoadProject(path)
	return err == nil && project.Plugins != nil &&
		slices.ContainsFunc(project.Plugins.Providers, func(p workspace.PluginOptions) bool { return p.Name == release.Name })
}
