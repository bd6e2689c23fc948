package liveconfig

import (
	"slices"

	"github.com/siderolabs/talos/pkg/machinery/config/types/network"

	"github.com/hatalos/pulumi-hatalos/internal/problem"
	"github.com/hatalos/pulumi-hatalos/internal/talosversion"
)

// PatchedAndFrozen are the frozen settings that only a patch can change.
var PatchedAndFrozen = []string{issuerFlag, "cluster.network.dnsDomain"}

const issuerFlag = "cluster.apiServer.extraArgs.service-account-issuer"

// frozenSettings are those on which a cluster's addresses, certificates, tokens or stored Secrets rest.
var frozenSettings = append([]string{
	"machine.ca.crt", "cluster.ca.crt", "cluster.aggregatorCA.crt", "cluster.etcd.ca.crt", "cluster.serviceAccount.key",
	"cluster.secretboxEncryptionSecret", "cluster.aescbcEncryptionSecret", "cluster.network.podSubnets", "cluster.network.serviceSubnets",
}, PatchedAndFrozen...)

// FrozenChanges returns the paths that differ and that a live node must keep.
func FrozenChanges(live, next *Config) []string {
	return slices.DeleteFunc(slices.Clone(frozenSettings), func(path string) bool {
		if path == issuerFlag {
			return !live.ControlPlane() || live.issuer() == next.issuer()
		}
		return live.values[path] == "" || live.values[path] == next.values[path]
	})
}

// issuer is that of service-account tokens. Without the flag, it is the endpoint.
func (c *Config) issuer() string {
	if flag := c.Flags(APIServer)["service-account-issuer"]; flag != "" || c.values["cluster.controlPlane.endpoint"] == "" {
		return flag
	}
	return c.provider.Cluster().Endpoint().String()
}

// Frozen reports whether a live node must keep a path, or a part of it.
func Frozen(path string) bool {
	return slices.ContainsFunc(frozenSettings, func(setting string) bool { return problem.Within(setting, path) })
}

// Contract returns the newest one that renders a metal machine's config in this form. Those before 1.12 are alike,
// and have no document for the host name.
func (c *Config) Contract() talosversion.Contract {
	if c.values[network.HostnameKind] == "" {
		return talosversion.LastSingleDocument
	}
	return talosversion.NewestContract
}
