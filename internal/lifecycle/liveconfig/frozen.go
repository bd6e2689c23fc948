package liveconfig

import (
	"slices"

	"github.com/hatalos/pulumi-hatalos/internal/problem"
	"github.com/hatalos/pulumi-hatalos/internal/talosversion"
)

// PatchedAndFrozen are the frozen settings that only a patch can change.
var PatchedAndFrozen = []string{"cluster.apiServer.extraArgs.service-account-issuer", "cluster.network.dnsDomain"}

// frozenSettings are those on which a cluster's addresses, certificates, tokens or stored Secrets rest.
var frozenSettings = append([]string{
	"machine.ca.crt", "cluster.ca.crt", "cluster.aggregatorCA.crt", "cluster.etcd.ca.crt", "cluster.serviceAccount.key",
	"cluster.secretboxEncryptionSecret", "cluster.aescbcEncryptionSecret", "cluster.network.podSubnets", "cluster.network.serviceSubnets",
}, PatchedAndFrozen...)

// FrozenChanges returns the paths that differ and that a live node must keep.
func FrozenChanges(live, next *Config) []string {
	return slices.DeleteFunc(slices.Clone(frozenSettings), func(path string) bool {
		return live.values[path] == "" || live.values[path] == next.values[path]
	})
}

// Frozen reports whether a live node must keep a path, or a part of it.
func Frozen(path string) bool {
	return slices.ContainsFunc(frozenSettings, func(setting string) bool { return problem.Within(setting, path) })
}

// Contract returns the newest one that renders a metal machine's config in this form. Those before 1.12 are alike,
// and have the host name in the main document.
func (c *Config) Contract() talosversion.Contract {
	if c.values["machine.network.hostname"] != "" {
		return talosversion.LastSingleDocument
	}
	return talosversion.NewestContract
}
