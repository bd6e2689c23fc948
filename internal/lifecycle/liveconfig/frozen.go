package liveconfig

import "slices"

// frozenSettings are those on which a cluster's addresses, certificates, tokens or stored Secrets rest.
var frozenSettings = []string{
	"machine.ca.crt", "cluster.ca.crt", "cluster.aggregatorCA.crt", "cluster.etcd.ca.crt", "cluster.serviceAccount.key",
	"cluster.secretboxEncryptionSecret", "cluster.aescbcEncryptionSecret", "cluster.apiServer.extraArgs.service-account-issuer",
	"cluster.network.podSubnets", "cluster.network.serviceSubnets", "cluster.network.dnsDomain",
}

// FrozenChanges returns the paths that differ and that a live node must keep.
func FrozenChanges(live, next *Config) []string {
	return slices.DeleteFunc(slices.Clone(frozenSettings), func(path string) bool {
		return live.values[path] == "" || live.values[path] == next.values[path]
	})
}
