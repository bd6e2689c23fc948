package plan_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/blang/semver"
	"github.com/siderolabs/talos/pkg/machinery/api/machine"
	"github.com/siderolabs/talos/pkg/machinery/compatibility"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/internal/dev/plantest"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
	"github.com/hatalos/pulumi-hatalos/internal/problem"
	"github.com/hatalos/pulumi-hatalos/internal/talosversion"
)

func TestSupportedKubernetesIsWhatTalosSays(t *testing.T) {
	for talos := talosversion.Oldest; talos <= int(talosversion.NewestContract); talos++ {
		for kubernetes := 24; kubernetes < 40; kubernetes++ {
			req := plantest.CloudRequest()
			req.TalosVersion, req.KubernetesVersion = fmt.Sprintf("v1.%d.2", talos), fmt.Sprintf("1.%d.1", kubernetes)
			var problems problem.List
			plan.Build(&problems, req, plantest.Cloud)

			target, err := compatibility.ParseTalosVersion(&machine.VersionInfo{Tag: req.TalosVersion})
			require.NoError(t, err)
			version, err := compatibility.ParseKubernetesVersion(req.KubernetesVersion)
			require.NoError(t, err)
			assert.Equal(t, version.SupportedWith(target) == nil, problems.Err() == nil, "%s with %s", req.TalosVersion, req.KubernetesVersion)
		}
	}
}

func TestVersionSteps(t *testing.T) {
	versions := func(text string) plan.Versions {
		talos, kubernetes, _ := strings.Cut(text, " ")
		return plan.Versions{Talos: semver.MustParse(talos), Kubernetes: semver.MustParse(kubernetes)}
	}
	for _, step := range []struct{ from, to, refusal string }{
		{"1.11.5 1.33.4", "1.12.6 1.34.3", ""},
		{"1.12.6 1.34.3", "1.11.5 1.34.3", ""},
		{"1.10.0 1.33.4", "1.12.6 1.33.4", "talosVersion: Talos 1.10.0 to 1.12.6 skips a minor version; go to 1.11 first"},
		{"1.12.6 1.33.4", "1.10.0 1.33.4", "skips a minor version; go to 1.11 first"},
		{"1.12.6 1.32.0", "1.12.6 1.34.3", "kubernetesVersion: Kubernetes 1.32.0 to 1.34.3 skips a minor version; go to 1.33 first"},
		{"1.12.6 1.34.30", "1.12.6 1.34.3", ""},
		{"1.12.6 1.34.3", "1.12.6 1.33.9", "kubernetesVersion: Kubernetes 1.34.3 to 1.33.9 is a downgrade"},
		{"1.11.5 1.29.0", "1.12.6 1.30.0", "Talos 1.12.6 does not run the cluster's Kubernetes 1.29.0; upgrade Kubernetes to 1.30 first"},
	} {
		var problems problem.List
		plan.CheckVersionStep(&problems, versions(step.from), versions(step.to))
		if step.refusal == "" {
			assert.NoError(t, problems.Err(), step)
		} else {
			assert.ErrorContains(t, problems.Err(), step.refusal)
		}
	}
}

func TestTalosNewerThanMachinery(t *testing.T) {
	build := func(talos, kubernetes string) error {
		req := plantest.CloudRequest()
		req.TalosVersion, req.KubernetesVersion = talos, kubernetes
		var problems problem.List
		plan.Build(&problems, req, plantest.Cloud)
		return problems.Err()
	}
	require.ErrorContains(t, build("v1.15.0", "1.32.3"), "supports Kubernetes 1.33 to 1.38")
	require.NoError(t, build("v1.17.0", "1.38.0"))
	require.ErrorContains(t, build("v1.18.0", "1.38.0"), "talosVersion: Talos 1.18.0 lacks the call")
}
