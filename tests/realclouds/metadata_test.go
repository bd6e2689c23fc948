package realclouds

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hatalos/pulumi-hatalos/tests/lab"
	"github.com/hatalos/pulumi-hatalos/tests/lab/openstack"
	"github.com/hatalos/pulumi-hatalos/tests/lab/talos"
	"github.com/hatalos/pulumi-hatalos/tests/lab/tools"
)

// userDataIsShut asks the lab's own metadata service from a control plane's pods, and then takes the rule away to show
// that nothing else stood between them.
func userDataIsShut(t *testing.T, cluster *lab.Cluster) {
	const userData, silence = `^\d{4,} bytes; error: <nil>`, `^0 bytes; error: .*(Timeout|timeout|deadline)`
	node := cluster.NodeNames(t)[0]
	fetch := func(name string, onHost bool) string {
		return cluster.RunPod(t, lab.Pod{Name: name, Node: node, OnHost: onHost, Image: talos.WebImage}, "/web", "-fetch", openstack.UserDataURL)
	}
	assert.Regexp(t, silence, fetch("ordinary", false))
	assert.Regexp(t, userData, fetch("host", true), "the host's network keeps its way")

	undo := lab.Pod{Name: "undo", Node: node, OnHost: true, Image: "registry.k8s.io/kube-proxy:v" + tools.KubernetesVersion}
	cluster.RunPod(t, undo, "nft", "delete table inet hatalos")
	assert.Regexp(t, userData, fetch("control", false))
}
