package liveconfig

import (
	"slices"
	"strings"

	"github.com/hatalos/pulumi-hatalos/internal/problem"
)

// liveSettings are the parts of the machine section that Talos 1.12 changes without a reboot.
var liveSettings = []string{
	"acceptedCAs", "ca", "certSANs", "controlPlane", "install", "kernel", "kubelet", "logging", "network",
	"nodeAnnotations", "nodeLabels", "nodeTaints", "pods", "registries", "seccompProfiles", "sysctls", "sysfs", "time",
	"features.hostDNS", "features.imageCache", "features.kubePrism", "features.kubernetesTalosAPIAccess",
	"features.nodeAddressSortAlgorithm",
}

// NeedsReboot predicts whether changes to the paths take effect only after a reboot. The node has
// the last word, in a dry run.
func NeedsReboot(paths []string) bool {
	return ChangesEtcd(paths) || slices.ContainsFunc(paths, func(path string) bool {
		setting, ofMachine := strings.CutPrefix(path, "machine.")
		return ofMachine && !slices.ContainsFunc(liveSettings, func(live string) bool { return problem.Within(setting, live) })
	})
}

// ChangesEtcd reports whether the paths include a setting of etcd. Talos accepts those without a
// reboot, but a running etcd ignores them, so a bad one would show only at some later restart.
func ChangesEtcd(paths []string) bool {
	return slices.ContainsFunc(paths, func(path string) bool { return problem.Within(path, "cluster.etcd") })
}

// apiServerSettings are those from which Talos writes kube-apiserver's pod, its secrets or its files. The scheduler's
// config is one of those files.
var apiServerSettings = []string{
	"cluster.apiServer", "cluster.scheduler", "machine.controlPlane", "machine.features.kubePrism",
	"cluster.controlPlane", "cluster.clusterName", "cluster.network.dnsDomain", "cluster.network.serviceSubnets",
	"cluster.externalCloudProvider", "cluster.ca", "cluster.acceptedCAs", "cluster.aggregatorCA", "cluster.serviceAccount",
	"cluster.token", "cluster.secretboxEncryptionSecret", "cluster.aescbcEncryptionSecret",
}

// RestartsAPIServer reports whether changes to the paths restart kube-apiserver.
func RestartsAPIServer(paths []string) bool {
	return slices.ContainsFunc(paths, func(path string) bool {
		return slices.ContainsFunc(apiServerSettings, func(setting string) bool {
			return problem.Within(path, setting) || problem.Within(setting, path)
		})
	})
}

// RestartsKubelet reports whether changes to the paths restart the kubelet.
func RestartsKubelet(paths []string) bool {
	return slices.ContainsFunc(paths, func(path string) bool {
		return problem.Within(path, "machine.kubelet") || problem.Within(path, "cluster.ca") || problem.Within(path, "cluster.acceptedCAs")
	})
}
