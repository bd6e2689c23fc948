package readiness

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	appsclient "k8s.io/client-go/kubernetes/typed/apps/v1"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"

	"github.com/hatalos/pulumi-hatalos/internal/kube"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/desired"
)

// lists answers with the items under a path's last word.
type lists map[string]string

func (l lists) RoundTrip(request *http.Request) (*http.Response, error) {
	answer := httptest.NewRecorder()
	answer.Header().Set("Content-Type", "application/json")
	fmt.Fprintf(answer, `{"items": [%s]}`, l[path.Base(request.URL.Path)])
	return answer.Result(), nil
}

func (l lists) client() *kube.Client {
	config := &rest.Config{Transport: l, QPS: -1}
	return &kube.Client{Core: coreclient.NewForConfigOrDie(config), Apps: appsclient.NewForConfigOrDie(config)}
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
			"daemonsets": whole, "nodes": `{"metadata": {"name": "n1"}, "spec": {"taints": [{"key": "` + kube.UninitializedTaint + `"}]}}`,
		},
		"pod p: ImagePullBackOff: no such tag": {"daemonsets": short, "pods": `{"metadata": {"name": "p"},
			"status": {"containerStatuses": [{"state": {"waiting": {"reason": "ImagePullBackOff", "message": "no such tag"}}}]}}`},
		"see `kubectl logs --previous -n ns p -c main`": {"daemonsets": short, "pods": `{"metadata": {"name": "p", "namespace": "ns"},
			"status": {"containerStatuses": [{"name": "main", "lastState": {"terminated": {"exitCode": 1}}}]}}`},
	} {
		synctest.Test(t, func(t *testing.T) {
			request := Request{Nodes: []desired.Node{{Name: "n1"}}, Workloads: []Workload{{"ns", "cni"}}, Timeout: desired.Duration(time.Minute + time.Second)}
			if err := wait(t.Context(), api.client(), request, api); want == "" {
				assert.NoError(t, err)
			} else {
				assert.ErrorContains(t, err, want)
			}
		})
	}
}
