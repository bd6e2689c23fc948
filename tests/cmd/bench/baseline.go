package main

import (
	_ "embed"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/tests/lab"
	"github.com/hatalos/pulumi-hatalos/tests/lab/openstack"
	"github.com/hatalos/pulumi-hatalos/tests/lab/tools"
)

var (
	openTofu = tools.Conda{
		Name:     "tofu",
		Packages: []string{"opentofu=1.11.5"},
		OnPath:   tools.Probe{Args: []string{"version"}, Want: "OpenTofu v1.11."},
	}
	// tofuProvider is the code inside the lab's Pulumi plugin, built from the same module.
	tofuProvider = tools.Module{
		Name:    "terraform-provider-openstack",
		Dir:     openstack.Plugin.Dir,
		Package: "github.com/terraform-provider-openstack/terraform-provider-openstack/v3",
	}
)

//go:embed baseline/main.tf
var baselineProgram []byte

// baseline is a copy of the OpenTofu project.
type baseline struct {
	dir, log string
	env      []string
}

func newBaseline(t lab.T, l *lab.Lab, cloud *openstack.Cloud) *baseline {
	dir, err := os.MkdirTemp(l.Dir, "baseline-")
	require.NoError(t, err)
	// With an override, OpenTofu needs no `init` and no registry.
	settings := filepath.Join(dir, "tofurc")
	require.NoError(t, os.WriteFile(settings, fmt.Appendf(nil,
		"provider_installation {\n  dev_overrides {\n    %q = %q\n  }\n}\n",
		"terraform-provider-openstack/openstack", filepath.Dir(l.Path(tofuProvider))), 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "main.tf"), baselineProgram, 0o600))
	return &baseline{dir: dir, log: l.LogPath("tofu"), env: append(cloud.Env(),
		"PATH="+os.Getenv("PATH"), "SSL_CERT_FILE="+os.Getenv("SSL_CERT_FILE"), "HOME="+dir, "TF_CLI_CONFIG_FILE="+settings,
		"TF_VAR_talos_version=v"+tools.TalosVersion, "TF_VAR_kubernetes_version="+tools.KubernetesVersion)}
}

// apply plans and applies, and returns how long that took.
func (b *baseline) apply(t lab.T, flags ...string) time.Duration {
	log, err := os.OpenFile(b.log, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	require.NoError(t, err)
	defer log.Close()
	cmd := exec.CommandContext(t.Context(), openTofu.Name, append([]string{"apply", "-auto-approve", "-input=false", "-no-color"}, flags...)...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = b.dir, b.env, log, log
	start := time.Now()
	require.NoError(t, cmd.Run(), "tofu apply")
	return time.Since(start)
}

func (b *baseline) clients() *lab.Cluster {
	return &lab.Cluster{Kubeconfig: filepath.Join(b.dir, "kubeconfig"), Talosconfig: filepath.Join(b.dir, "talosconfig")}
}
