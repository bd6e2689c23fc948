package plan

import (
	"strings"

	"github.com/blang/semver"

	"github.com/hatalos/pulumi-hatalos/internal/problem"
	"github.com/hatalos/pulumi-hatalos/internal/talosversion"
)

// ParseTalosVersion returns an exact, supported Talos version, or the zero version after a problem.
func ParseTalosVersion(problems *problem.List, path, text string) semver.Version {
	version, ok := parseVersion(problems, path, text, "v1.12.6")
	switch {
	case !ok:
	case version.Minor < talosversion.Oldest:
		problems.Addf(path, "Talos %s is too old; use 1.%d or later", version, talosversion.Oldest)
		return semver.Version{}
	case talosversion.NoUpgradeCall.In(version):
		problems.Addf(path, "Talos %s lacks the call by which this package upgrades a node; use 1.%d or earlier, or a later release of the package",
			version, talosversion.NoUpgradeCall-1)
		return semver.Version{}
	case version.Minor > talosversion.Newest:
		problems.Warnf(path, "Talos %s is newer than this package knows (1.%d); it gets the %s config contract, "+
			"and its Kubernetes range is not checked", version, talosversion.Newest, talosversion.NewestContract)
	}
	return version
}

func parseKubernetesVersion(problems *problem.List, text string) semver.Version {
	version, _ := parseVersion(problems, "kubernetesVersion", text, "1.34.3")
	return version
}

func parseVersion(problems *problem.List, path, text, example string) (semver.Version, bool) {
	bare := strings.TrimPrefix(strings.ToLower(strings.TrimSpace(text)), "v")
	if bare == "" {
		problems.Addf(path, "it is required; write an exact version like %s", example)
		return semver.Version{}, false
	}
	version, err := semver.Parse(bare)
	if err != nil || version.Major != 1 || len(version.Build) > 0 {
		problems.Addf(path, "%q is not an exact version; write all three numbers, like %s", text, example)
		return semver.Version{}, false
	}
	return version, true
}

func checkVersionPair(problems *problem.List, talos, kubernetes semver.Version) {
	if talos.Major == 0 || kubernetes.Major == 0 {
		return
	}
	supported, known := talosversion.Of(talos)
	if known && (kubernetes.Minor < supported.OldestKubernetes || kubernetes.Minor > supported.NewestKubernetes) {
		problems.Addf("kubernetesVersion", "Talos %s supports Kubernetes 1.%d to 1.%d, not %s; pick a version in that range, or change talosVersion",
			talos, supported.OldestKubernetes, supported.NewestKubernetes, kubernetes)
	}
}

// Versions are what a cluster runs.
type Versions struct {
	Talos      semver.Version `json:"talos"`
	Kubernetes semver.Version `json:"kubernetes"`
}

// CheckVersionStep refuses a change of versions that one rollout cannot make safely.
func CheckVersionStep(problems *problem.List, from, to Versions) {
	switch {
	case to.Talos.Minor > from.Talos.Minor+1:
		problems.Addf("talosVersion", "Talos %s to %s skips a minor version; go to 1.%d first", from.Talos, to.Talos, from.Talos.Minor+1)
	case to.Talos.Minor+1 < from.Talos.Minor:
		problems.Addf("talosVersion", "Talos %s to %s skips a minor version; go to 1.%d first", from.Talos, to.Talos, from.Talos.Minor-1)
	default:
		// Talos is upgraded first, so for a while the new Talos runs the old Kubernetes.
		if supported, known := talosversion.Of(to.Talos); known && from.Kubernetes.Minor < supported.OldestKubernetes {
			problems.Addf("talosVersion", "Talos %s does not run the cluster's Kubernetes %s; upgrade Kubernetes to 1.%d first, in a deployment of its own",
				to.Talos, from.Kubernetes, supported.OldestKubernetes)
		}
	}
	switch {
	case to.Kubernetes.Minor < from.Kubernetes.Minor:
		problems.Addf("kubernetesVersion", "Kubernetes %s to %s is a downgrade, which Kubernetes does not support; keep 1.%d or later",
			from.Kubernetes, to.Kubernetes, from.Kubernetes.Minor)
	case to.Kubernetes.Minor > from.Kubernetes.Minor+1:
		problems.Addf("kubernetesVersion", "Kubernetes %s to %s skips a minor version; go to 1.%d first",
			from.Kubernetes, to.Kubernetes, from.Kubernetes.Minor+1)
	}
}
