// Package talosversion holds all that the package knows of the differences between the releases of Talos 1.x.
package talosversion

import (
	"slices"

	"github.com/blang/semver"
)

// The minor versions of the first and the last row of the table.
const (
	Oldest = 9
	Newest = 15
)

// Release is one minor version of Talos.
type Release struct {
	// OldestKubernetes and NewestKubernetes are the minor versions of Kubernetes 1.x that it runs.
	OldestKubernetes, NewestKubernetes uint64
	// Etcd is the minor version of the etcd 3.x that it comes with.
	Etcd uint64
	// NewKinds are the config documents that it added, as far as machinery knows them.
	NewKinds []string
}

var releases = map[uint64]Release{
	9:  {27, 32, 5, nil},
	10: {28, 33, 5, []string{"EthernetConfig", "PCIDriverRebindConfig", "UserVolumeConfig"}},
	11: {29, 34, 6, []string{"ExistingVolumeConfig", "RawVolumeConfig", "SwapVolumeConfig", "ZswapConfig"}},
	12: {30, 35, 6, []string{
		"BondConfig", "BridgeConfig", "DHCPv4Config", "DHCPv6Config", "DummyLinkConfig", "HCloudVIPConfig", "HostnameConfig",
		"Layer2VIPConfig", "LinkAliasConfig", "LinkConfig", "OOMConfig", "RegistryAuthConfig", "RegistryMirrorConfig",
		"RegistryTLSConfig", "ResolverConfig", "StaticHostConfig", "TimeSyncConfig", "VLANConfig", "WireguardConfig",
	}},
	13: {31, 36, 6, []string{
		"BlackholeRouteConfig", "EnvironmentConfig", "ExternalVolumeConfig", "ImageVerificationConfig", "KubeSpanConfig",
		"RoutingRuleConfig", "TCPProbeConfig", "VRFConfig",
	}},
	14: {32, 37, 7, nil},
	15: {33, 38, 7, nil},
}

// Change is something new in Talos. Its value is the minor version that brought it.
type Change uint64

const (
	// UKICmdline is the setting machine.install.grubUseUKICmdline.
	UKICmdline Change = 12
	// FlannelPolicies is the setting cluster.network.cni.flannel.kubeNetworkPoliciesEnabled.
	FlannelPolicies Change = 13
	// RepeatedFlags means that a flag in extraArgs may have a list of values.
	RepeatedFlags Change = 13
	// UnknownKinds means that a release may read documents that machinery does not.
	UnknownKinds Change = 14
	// UEFIOnlyAMIs means that the official AMIs no longer boot with a BIOS.
	UEFIOnlyAMIs Change = 13
	// AppliesWithoutReboot means that a node takes every config without a reboot, even one that has no effect until then.
	AppliesWithoutReboot Change = 14
	// FinalPodSettings means that a static pod is written from a second resource, which is derived from the first.
	FinalPodSettings Change = 14
	// MoreOwnFlags means that Talos keeps kube-apiserver's tls-min-version and kube-proxy's config to itself.
	MoreOwnFlags Change = 14
	// NoUpgradeCall means that the call by which the package upgrades a node is gone.
	NoUpgradeCall Change = 18
)

// In reports whether a version of Talos has the change.
func (c Change) In(talos semver.Version) bool { return talos.Minor >= uint64(c) }

// KeepsPlaceInVIPQueue holds for the releases on which a node that waits for the VIP stays in the queue after it has
// given up. The VIP would pass to it, and be nobody's until its lease ran out.
var KeepsPlaceInVIPQueue = semver.MustParseRange("<1.12.11 || >=1.13.0-0 <1.13.8")

// Of returns a version's row. A version outside the table gets the nearest row, and is not known.
func Of(talos semver.Version) (release Release, known bool) {
	minor := min(max(talos.Minor, Oldest), Newest)
	return releases[minor], minor == talos.Minor
}

// KindAdded returns the change that brought a kind of config document. It is zero for one that every release knows.
func KindAdded(kind string) Change {
	for minor, release := range releases {
		if slices.Contains(release.NewKinds, kind) {
			return Change(minor)
		}
	}
	return 0
}
