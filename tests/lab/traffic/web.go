package traffic

import (
	"fmt"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/tests/lab"
	"github.com/hatalos/pulumi-hatalos/tests/lab/talos"
)

// webManifest is an application as a careful user would write it. The pause before a pod stops lets every kube-proxy
// drop it first.
const webManifest = `
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 2
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      topologySpreadConstraints:
        - {maxSkew: 1, topologyKey: kubernetes.io/hostname, whenUnsatisfiable: ScheduleAnyway, labelSelector: {matchLabels: {app: web}}}
      securityContext: {runAsNonRoot: true, runAsUser: 1000, seccompProfile: {type: RuntimeDefault}}
      containers:
        - name: web
          image: %s
          args: [-service, "http://web.default.svc.cluster.local.", -witness, %q]
          securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
          readinessProbe: {httpGet: {port: 8080}, periodSeconds: 2}
          lifecycle: {preStop: {sleep: {seconds: 5}}}
---
apiVersion: v1
kind: Service
metadata: {name: web}
spec: {selector: {app: web}, ports: [{port: 80, targetPort: 8080}]}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: web}
spec: {minAvailable: 1, selector: {matchLabels: {app: web}}}
`

// Web is two pods on real Talos. Each calls their Service by its name five times a second, and reports the outcome
// straight to the operator, so that the figures do not depend on the API.
type Web struct {
	clients *lab.Cluster

	mu      sync.Mutex
	reports []report
}

type report struct {
	at time.Time
	// failure is empty for a call that was answered.
	pod, failure string
}

// StartWeb returns once the Service answers. The pods report to an address of the operator's.
func StartWeb(t lab.T, clients *lab.Cluster, operator netip.Addr) *Web {
	witness, err := net.ListenUDP("udp", net.UDPAddrFromAddrPort(netip.AddrPortFrom(operator, 0)))
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, witness.Close()) })
	w := &Web{clients: clients}
	go w.listen(witness)

	manifest := filepath.Join(filepath.Dir(clients.Kubeconfig), "web.yaml")
	require.NoError(t, os.WriteFile(manifest, fmt.Appendf(nil, webManifest, talos.WebImage, witness.LocalAddr()), 0o600))
	clients.MustKubectl(t, "apply", "--filename", manifest)
	w.Ask(t)
	return w
}

// Use gives it other credentials.
func (w *Web) Use(clients *lab.Cluster) { w.clients = clients }

func (w *Web) listen(witness net.Conn) {
	for message := make([]byte, 1024); ; {
		size, err := witness.Read(message)
		if err != nil {
			return
		}
		pod, failure, _ := strings.Cut(string(message[:size]), " ")
		w.mu.Lock()
		w.reports = append(w.reports, report{at: time.Now(), pod: pod, failure: failure})
		w.mu.Unlock()
	}
}

// Ask waits for both pods to be ready, has one call the Service, and returns its account of that.
func (w *Web) Ask(t lab.T) (answer string) {
	t.Helper()
	lab.Eventually(t, patience, "the Service to answer", func() error {
		ready, err := w.clients.Kubectl("get", "deployment", "web", "-o", "jsonpath={.status.readyReplicas}")
		if err == nil && ready == "2" {
			if answer, err = w.clients.Kubectl("get", "--raw", "/api/v1/namespaces/default/services/web:80/proxy/relay"); err == nil {
				return nil
			}
		}
		state, _ := w.clients.Kubectl("get", "nodes,pods,endpoints", "--all-namespaces", "-o", "wide")
		return fmt.Errorf("%q replicas are ready (%w):\n%s", ready, err, state)
	})
	return answer
}

// Outage is the longest time for which the Service did not answer.
type Outage struct {
	Length time.Duration
	End    time.Time
	// Failure is the last that a pod reported by then.
	Failure string
}

func (o Outage) String() string {
	return fmt.Sprintf("%.1f s, until %s %s", o.Length.Seconds(), o.End.Format(time.TimeOnly), o.Failure)
}

// OutageSince covers both a pod whose calls fail and a time in which no pod reports a success.
func (w *Web) OutageSince(start time.Time) Outage {
	w.mu.Lock()
	defer w.mu.Unlock()
	return outageOf(w.reports, start, time.Now())
}

// outageOf counts a pod from its first success, since a new one calls before its node has the Service's rules.
func outageOf(reports []report, start, end time.Time) (longest Outage) {
	note := func(from, to time.Time, failure string) {
		if from.Before(start) {
			from = start
		}
		if length := to.Sub(from); length > longest.Length {
			longest = Outage{Length: length, End: to, Failure: failure}
		}
	}
	anyServed, served := start, map[string]time.Time{}
	for _, r := range reports {
		if r.failure == "" {
			note(anyServed, r.at, "")
			anyServed, served[r.pod] = r.at, r.at
		} else if since, counts := served[r.pod]; counts {
			note(since, r.at, r.pod+": "+r.failure)
		}
	}
	note(anyServed, end, "")
	return longest
}
