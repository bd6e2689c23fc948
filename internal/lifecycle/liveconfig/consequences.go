package liveconfig

import (
	"slices"
	"strings"

	"github.com/hatalos/pulumi-hatalos/internal/problem"
)

// Consequences says what a change really does, where taking the config is not the whole story.
func Consequences(live, next *Config) (said []string) {
	changes := Changes(live, next)
	say := func(holds bool, text string) {
		if holds {
			said = append(said, text)
		}
	}
	before, after := live.provider.Cluster(), next.provider.Cluster()
	if next.ControlPlane() {
		say(before.Network().CNI().Name() != after.Network().CNI().Name(),
			"Talos removes no pod network and moves no pod, so pods can lose their network until you have deleted the old CNI and restarted them")
		say(before.Proxy().Enabled() && !after.Proxy().Enabled(), "kube-proxy keeps running until you delete it, and is no longer upgraded")
		say(before.CoreDNS().Enabled() && !after.CoreDNS().Enabled(), "CoreDNS keeps running until you delete it, and is no longer upgraded")
		say(slices.ContainsFunc(changes, func(path string) bool { return path == "cluster.inlineManifests" || path == "cluster.extraManifests" }),
			"Talos creates a manifest's missing objects, and neither changes nor deletes the others")
	}
	say(live.SecureBoot() != next.SecureBoot() || slices.ContainsFunc(changes, func(path string) bool {
		return problem.Within(path, "machine.install") && path != "machine.install.image"
	}), "machine.install has no effect before the next install or upgrade")
	say(slices.ContainsFunc(changes, func(path string) bool {
		return strings.HasPrefix(path, "VolumeConfig[") || strings.Contains(path, "VolumeConfig[") && strings.Contains(path, "].provisioning")
	}), "a volume that exists stays on its disk, and never shrinks")
	return said
}
