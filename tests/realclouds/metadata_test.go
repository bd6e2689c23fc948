package realclouds

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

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
	fetch := []string{"/web", "-fetch", openstack.UserDataURL}
	assert.Regexp(t, silence, runPod(t, cluster, "ordinary", node, false, talos.WebImage, fetch...))
	assert.Regexp(t, userData, runPod(t, cluster, "host", node, true, talos.WebImage, fetch...), "the host's network keeps its way")

	runPod(t, cluster, "undo", node, true, "registry.k8s.io/kube-proxy:v"+tools.KubernetesVersion, "nft", "delete table inet hatalos")
	assert.Regexp(t, userData, runPod(t, cluster, "control", node, false, talos.WebImage, fetch...))
}

// runPod returns the log of a pod that must succeed.
func runPod(t *testing.T, cluster *lab.Cluster, name, node string, onHost bool, image string, command ...string) string {
	words, err := json.Marshal(command)
	require.NoError(t, err)
	cluster.MustKubectl(t, "-n", "kube-system", "run", name, "--image", image, "--restart=Never", "--overrides", fmt.Sprintf(
		`{"spec": {"nodeName": %q, "hostNetwork": %t, "containers": [{"name": "main", "image": %q, "command": %s,
		"securityContext": {"capabilities": {"add": ["NET_ADMIN"]}}}]}}`, node, onHost, image, words))
	cluster.MustKubectl(t, "-n", "kube-system", "--request-timeout=0", "wait", "--timeout=2m", "--for=jsonpath={.status.phase}=Succeeded", "pod/"+name)
	return cluster.MustKubectl(t, "-n", "kube-system", "logs", name)
}
