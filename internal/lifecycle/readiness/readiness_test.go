package readiness

import (
	"context"
	"encoding/json"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/cluster"
)

// lists answers with the items under a path's last word.
type lists map[string]string

func (l lists) Get(_ context.Context, path string, out any) error {
	path, _, _ = strings.Cut(path, "?")
	return json.Unmarshal([]byte(`{"items": [`+l[path[strings.LastIndex(path, "/")+1:]]+`]}`), out)
}

func (lists) Status(string) {}
func (lists) Warn(string)   {}

func daemonSet(status string) string {
	return `{"metadata": {"name": "agent", "namespace": "ns", "generation": 2, "annotations": {"meta.helm.sh/release-name": "cni"}},
		"status": {"desiredNumberScheduled": 2, ` + status + `}}`
}

func TestWait(t *testing.T) {
	const ready = `{"metadata": {"name": "n1"}, "status": {"conditions": [{"type": "Ready", "status": "True"}]}}`
	whole := daemonSet(`"observedGeneration": 2, "updatedNumberScheduled": 2, "numberAvailable": 2`)
	short := daemonSet(`"observedGeneration": 2, "updatedNumberScheduled": 2, "numberAvailable": 1`)
	for want, api := range map[string]lists{
		"":                                      {"daemonsets": whole, "nodes": ready},
		"ns/cni has no Deployment or DaemonSet": {"nodes": ready},
		"the Node n1 does not exist":            {"daemonsets": whole},
		"has not been taken up":                 {"daemonsets": daemonSet(`"observedGeneration": 1, "updatedNumberScheduled": 2, "numberAvailable": 2`)},
		"has 1 of 2 pods in their new version":  {"daemonsets": daemonSet(`"observedGeneration": 2, "updatedNumberScheduled": 1, "numberAvailable": 2`)},
		"no cloud controller has adopted the Node n1": {
			"daemonsets": whole, "nodes": `{"metadata": {"name": "n1"}, "spec": {"taints": [{"key": "` + cluster.UninitializedTaint + `"}]}}`,
		},
		"pod p: ImagePullBackOff: no such tag": {"daemonsets": short, "pods": `{"metadata": {"name": "p"},
			"status": {"containerStatuses": [{"state": {"waiting": {"reason": "ImagePullBackOff", "message": "no such tag"}}}]}}`},
		"see `kubectl logs --previous -n ns p -c main`": {"daemonsets": short, "pods": `{"metadata": {"name": "p", "namespace": "ns"},
			"status": {"containerStatuses": [{"name": "main", "lastState": {"terminated": {"exitCode": 1}}}]}}`},
	} {
		synctest.Test(t, func(t *testing.T) {
			request := Request{Nodes: []cluster.Node{{Name: "n1"}}, Workloads: []Workload{{"ns", "cni"}}, Timeout: cluster.Duration(time.Minute + time.Second)}
			if err := wait(t.Context(), api, request, api); want == "" {
				assert.NoError(t, err)
			} else {
				assert.ErrorContains(t, err, want)
			}
		})
	}
}
