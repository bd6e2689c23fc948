package traffic

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/hatalos/pulumi-hatalos/tests/lab"
)

// justStarted is what a kubelet reports of itself for a moment after a restart.
const justStarted = "container runtime status check may not have completed yet"

// NodeWatch notes each Node that stops being Ready without having been cordoned.
type NodeWatch struct {
	mu       sync.Mutex
	wasReady map[string]bool
	lapses   map[string]string
}

// WatchNodes looks every second until the test ends.
func WatchNodes(t lab.T, clients *lab.Cluster) *NodeWatch {
	w := &NodeWatch{wasReady: map[string]bool{}, lapses: map[string]string{}}
	server, client := connect(t, clients)
	Repeat(t, time.Second, func(ctx context.Context) {
		request, _ := http.NewRequestWithContext(ctx, http.MethodGet, server+"/api/v1/nodes", nil)
		response, err := client.Do(request)
		if err != nil {
			return
		}
		defer response.Body.Close()
		var nodes corev1.NodeList
		if json.NewDecoder(response.Body).Decode(&nodes) == nil {
			w.note(nodes.Items)
		}
	})
	return w
}

func (w *NodeWatch) note(nodes []corev1.Node) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, node := range nodes {
		for _, condition := range node.Status.Conditions {
			if condition.Type != corev1.NodeReady || strings.Contains(condition.Message, justStarted) {
				continue
			}
			ready := condition.Status == corev1.ConditionTrue
			if w.wasReady[string(node.UID)] && !ready && !node.Spec.Unschedulable {
				w.lapses[node.Name] = fmt.Sprintf("%s: %s", time.Now().Format(time.TimeOnly), condition.Message)
			}
			w.wasReady[string(node.UID)] = ready
		}
	}
}

// Lapses returns, by Node, those that were noted since the last call.
func (w *NodeWatch) Lapses() map[string]string {
	w.mu.Lock()
	defer w.mu.Unlock()
	lapses := w.lapses
	w.lapses = map[string]string{}
	return lapses
}
