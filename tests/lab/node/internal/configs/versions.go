package configs

import (
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/blang/semver/v4"
	machineapi "github.com/siderolabs/talos/pkg/machinery/api/machine"
	"github.com/siderolabs/talos/pkg/machinery/compatibility"
	"github.com/siderolabs/talos/pkg/machinery/config"
	"github.com/siderolabs/talos/pkg/machinery/config/types/v1alpha1"

	"github.com/hatalos/pulumi-hatalos/tests/lab/machine"
	"github.com/hatalos/pulumi-hatalos/tests/lab/node/internal/host"
)

// kindsSince lists the documents that each minor version of Talos 1 introduced.
var kindsSince = map[uint64][]string{
	10: {"EthernetConfig", "PCIDriverRebindConfig", "UserVolumeConfig"},
	11: {"ExistingVolumeConfig", "RawVolumeConfig", "SwapVolumeConfig", "ZswapConfig"},
	12: {
		"BondConfig", "BridgeConfig", "DHCPv4Config", "DHCPv6Config", "DummyLinkConfig", "HCloudVIPConfig", "HostnameConfig",
		"Layer2VIPConfig", "LinkAliasConfig", "LinkConfig", "OOMConfig", "RegistryAuthConfig", "RegistryMirrorConfig",
		"RegistryTLSConfig", "ResolverConfig", "StaticHostConfig", "TimeSyncConfig", "VLANConfig", "WireguardConfig",
	},
	13: {
		"BlackholeRouteConfig", "EnvironmentConfig", "ExternalVolumeConfig", "ImageVerificationConfig", "KubeSpanConfig",
		"RoutingRuleConfig", "TCPProbeConfig", "VRFConfig",
	},
}

// kubernetesMinors is the range of Kubernetes that a minor version of Talos 1 insists on. Before 1.11 there was no
// check, and machinery's own check always speaks for its own version.
var kubernetesMinors = map[uint64]struct{ oldest, newest uint64 }{11: {29, 34}, 12: {30, 35}, 13: {31, 36}, 14: {32, 37}}

// newestKnownToMachinery is the last minor version of Talos 1 in machinery's compatibility tables.
const newestKnownToMachinery = 13

// Minor returns the minor version of Talos or Kubernetes, or zero if the text is no version.
func Minor(version string) uint64 {
	parsed, _ := semver.ParseTolerant(version)
	return parsed.Minor
}

// etcFile is a whole document of a kind from 1.14, which machinery cannot read. The stand-in keeps it, and does not act on it.
var etcFile = regexp.MustCompile(`(?m)^---\napiVersion: v1alpha1\nkind: EtcFileConfig\n(?:[^-].*\n)*`)

func checkKnownTo(image machine.Image, cfg config.Provider) error {
	running := Minor(image.Version)
	for _, document := range cfg.Documents() {
		for since, kinds := range kindsSince {
			if running < since && slices.Contains(kinds, document.Kind()) {
				return fmt.Errorf("%q %q: not registered", document.Kind(), document.APIVersion())
			}
		}
	}
	if raw := cfg.RawV1Alpha1(); running < 12 && raw != nil && raw.MachineConfig != nil {
		if install := raw.MachineConfig.MachineInstall; install != nil && install.InstallGrubUseUKICmdline != nil {
			return errors.New("unknown keys found during decoding:\nmachine:\n    install:\n        grubUseUKICmdline")
		}
	}
	return nil
}

func checkKubernetesVersions(image machine.Image, cfg config.Provider) error {
	supported, checks := kubernetesMinors[Minor(image.Version)]
	if !checks {
		return nil
	}
	check := func(component, reference string) error {
		version, err := v1alpha1.KubernetesVersionFromImageRef(reference)
		switch {
		case err != nil:
		case Minor(version.String()) < supported.oldest:
			err = fmt.Errorf("version of Kubernetes %s is too old to be used with Talos %s", version, image.Version[1:])
		case Minor(version.String()) > supported.newest:
			err = fmt.Errorf("version of Kubernetes %s is too new to be used with Talos %s", version, image.Version[1:])
		default:
			return nil
		}
		return fmt.Errorf("%s image is not valid: %w", component, err)
	}
	err := check("kubelet", cfg.Machine().Kubelet().Image())
	if cluster := cfg.Cluster(); cfg.Machine().Type().IsControlPlane() {
		err = errors.Join(err,
			check("kube-apiserver", cluster.APIServer().Image()),
			check("kube-controller-manager", cluster.ControllerManager().Image()),
			check("kube-scheduler", cluster.Scheduler().Image()))
	}
	return err
}

var installerReference = regexp.MustCompile(`/(?:[a-z]+-)?installer(?:-secureboot)?(?:/([0-9a-f]{64}))?:(v1\.\d+\.\d+[^@]*)(?:@.*)?$`)

// PullInstaller identifies the Talos that an installer image holds. One that is not from the Image Factory has no
// schematic, so installing it drops the machine's extensions.
func PullInstaller(state host.State, reference string) (machine.Image, error) {
	match := installerReference.FindStringSubmatch(reference)
	if match == nil {
		return machine.Image{}, host.ImageNotFound(reference)
	}
	return machine.Image{Schematic: match[1], Version: match[2]}, state.Pull(reference)
}

// CheckUpgradePath is the installer's own check, which runs only after the node has accepted the upgrade.
func CheckUpgradePath(from, to machine.Image) error {
	if max(Minor(from.Version), Minor(to.Version)) > newestKnownToMachinery {
		return nil
	}
	running, runningErr := compatibility.ParseTalosVersion(&machineapi.VersionInfo{Tag: from.Version})
	target, targetErr := compatibility.ParseTalosVersion(&machineapi.VersionInfo{Tag: to.Version})
	if err := errors.Join(runningErr, targetErr); err != nil {
		return err
	}
	return target.UpgradeableFrom(running)
}

// Among reports whether a version, such as v1.12.6, is in a range of releases.
func Among(version, releases string) bool {
	parsed, err := semver.ParseTolerant(version)
	return err == nil && semver.MustParseRange(releases)(parsed)
}
