package plan

import (
	"fmt"
	"strings"

	"github.com/blang/semver"

	"github.com/hatalos/pulumi-hatalos/internal/problem"
)

// The Talos 1.x releases that the package knows.
const (
	OldestTalosMinor = 9
	// NewestContractMinor is the newest config format that machinery renders. Later releases accept it.
	NewestContractMinor = 12
	newestTalosMinor    = 15
	// upgradeRemovedMinor drops the call by which the package upgrades a node.
	upgradeRemovedMinor = 18
)

type minorRange struct{ oldest, newest uint64 }

// kubernetesSupport maps a Talos minor version to the Kubernetes minor versions that it runs.
var kubernetesSupport = map[uint64]minorRange{
	9: {27, 32}, 10: {28, 33}, 11: {29, 34}, 12: {30, 35}, 13: {31, 36}, 14: {32, 37}, 15: {33, 38},
}

// Contract is the minor version of Talos 1.x whose config format a cluster uses. It is fixed at
// creation: a newer format would reboot every node, and can rename the key that encrypts Secrets.
type Contract uint64

// ContractFor returns the contract of a cluster created on a Talos version.
func ContractFor(talos semver.Version) Contract {
	return Contract(min(talos.Minor, NewestContractMinor))
}

func (c Contract) String() string { return fmt.Sprintf("v1.%d", uint64(c)) }

// MarshalText implements encoding.TextMarshaler.
func (c Contract) MarshalText() ([]byte, error) { return []byte(c.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (c *Contract) UnmarshalText(text []byte) error {
	if _, err := fmt.Sscanf(string(text), "v1.%d", (*uint64)(c)); err != nil {
		return fmt.Errorf("reading the contract %q: %w", text, err)
	}
	return nil
}

// ParseTalosVersion returns an exact, supported Talos version, or the zero version after a problem.
func ParseTalosVersion(problems *problem.List, path, text string) semver.Version {
	version, ok := parseVersion(problems, path, text, "v1.12.6")
	switch {
	case !ok:
	case version.Minor < OldestTalosMinor:
		problems.Addf(path, "Talos %s is too old; use 1.%d or later", version, OldestTalosMinor)
		return semver.Version{}
	case version.Minor >= upgradeRemovedMinor:
		problems.Addf(path, "Talos %s lacks the call by which this package upgrades a node; use 1.%d or earlier, or a later release of the package",
			version, upgradeRemovedMinor-1)
		return semver.Version{}
	case version.Minor > newestTalosMinor:
		problems.Warnf(path, "Talos %s is newer than this package knows (1.%d); it gets the %s config contract, "+
			"and its Kubernetes range is not checked", version, newestTalosMinor, Contract(NewestContractMinor))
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
	supported, known := kubernetesSupport[talos.Minor]
	if known && (kubernetes.Minor < supported.oldest || kubernetes.Minor > supported.newest) {
		problems.Addf("kubernetesVersion", "Talos %s supports Kubernetes 1.%d to 1.%d, not %s; pick a version in that range, or change talosVersion",
			talos, supported.oldest, supported.newest, kubernetes)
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
		if supported, known := kubernetesSupport[to.Talos.Minor]; known && from.Kubernetes.Minor < supported.oldest {
			problems.Addf("talosVersion", "Talos %s does not run the cluster's Kubernetes %s; upgrade Kubernetes to 1.%d first, in a deployment of its own",
				to.Talos, from.Kubernetes, supported.oldest)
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
