package lab

import (
	"encoding/json"
	"fmt"

	"github.com/stretchr/testify/require"
)

// Pod is one that runs a command once, on a node of real Talos. OnHost puts it in the node's own network.
type Pod struct {
	Name, Node, Image string
	OnHost            bool
}

// RunPod returns the log of a pod that must succeed. The pod may configure the network that it is in.
func (c *Cluster) RunPod(t T, pod Pod, command ...string) string {
	t.Helper()
	words, err := json.Marshal(command)
	require.NoError(t, err)
	c.MustKubectl(t, "-n", "kube-system", "run", pod.Name, "--image", pod.Image, "--restart=Never", "--overrides", fmt.Sprintf(
		`{"spec": {"nodeName": %q, "hostNetwork": %t, "containers": [{"name": "main", "image": %q, "command": %s,
		"securityContext": {"capabilities": {"add": ["NET_ADMIN"]}}}]}}`, pod.Node, pod.OnHost, pod.Image, words))
	c.MustKubectl(t, "-n", "kube-system", "--request-timeout=0", "wait", "--timeout=2m", "--for=jsonpath={.status.phase}=Succeeded", "pod/"+pod.Name)
	return c.MustKubectl(t, "-n", "kube-system", "logs", pod.Name)
}
