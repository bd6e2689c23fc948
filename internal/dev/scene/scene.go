// Package scene holds a made-up cluster, which the tests of a rollout spoil in one way each.
package scene

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/hatalos/pulumi-hatalos/internal/dev/pkitest"
	"github.com/hatalos/pulumi-hatalos/internal/kube"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/desired"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/liveconfig"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/nodeobject"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/observe"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/planner"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/probe"
	"github.com/hatalos/pulumi-hatalos/internal/machineconfig"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
)

// Warnings is a reporter that keeps its warnings.
type Warnings []string

func (*Warnings) Status(string)         {}
func (w *Warnings) Warn(message string) { *w = append(*w, message) }

// Scene is a healthy cluster of three control planes and a worker, as an observer would have read it.
type Scene struct {
	*observe.Observer
	T        testing.TB
	View     observe.View
	Warnings Warnings
}

// New returns the scene.
func New(t testing.TB) *Scene { return WithWorkers(t, 1) }

// WithWorkers returns the scene with any number of workers.
func WithWorkers(t testing.TB, workers int) *Scene {
	want := Cluster(workers)
	want.Access.Authorities, want.Installer.Schematic, want.Author = pkitest.Authorities(t), machineconfig.EmptySchematic, desired.Author{Stack: "ours", Revision: 5}
	s := &Scene{T: t, View: observe.View{Mirrors: map[string]*corev1.Pod{}}}
	var err error
	s.Observer, err = observe.New(want, observe.Past{Last: &want}, &s.Warnings)
	require.NoError(t, err)

	started := time.Now().Add(-time.Hour).UTC()
	for i, n := range s.Nodes {
		n.Desired = s.Parse(n.Config)
		n.Report = &probe.Report{BootID: "boot", Booted: true, Name: n.Name, Talos: s.TalosVersion, Config: n.Desired}
		n.Looked, n.Report.Kubelet = time.Now(), probe.Kubelet{Up: true, Started: started, Signed: true}
		s.AddNode(n.Name, n.Address.String(), true)
		if !n.ControlPlane() {
			continue
		}
		n.Report.Etcd = probe.Etcd{HasData: true, ID: uint64(i + 1)}
		mirror := decode[corev1.Pod](t, fmt.Sprintf(`{"metadata": {"name": "kube-apiserver-%s", "annotations": {"version": "2"}}, "status": {
			"conditions": [{"type": "Ready", "status": "True"}], "containerStatuses": [{"state": {"running": {"startedAt": %q}}}]}}`,
			n.Name, started.Format(time.RFC3339)))
		s.View.Servers = append(s.View.Servers, n.Address)
		s.View.Mirrors[mirror.Name] = &mirror
		n.Report.Pods = []probe.StaticPod{{
			Component: liveconfig.APIServer, Current: true, Annotations: map[string]string{"version": "2"}, Written: started, Status: mirror.Status,
		}}
	}
	for i, n := range s.Nodes[:3] {
		s.AddMember(uint64(i+1), n.Address.String())
	}
	return s
}

// Parse reads a config.
func (s *Scene) Parse(text string) *liveconfig.Config {
	config, err := liveconfig.Parse(text)
	require.NoError(s.T, err)
	return config
}

// AddNode adds a Ready Kubernetes Node.
func (s *Scene) AddNode(name, address string, labelled bool) {
	octets := netip.MustParseAddr(address).As4()
	object := decode[corev1.Node](s.T, fmt.Sprintf(`{"metadata": {"name": %q, "labels": {}, "annotations": {%q: "id-%d"}}, "status": {
		"addresses": [{"type": "InternalIP", "address": %q}], "conditions": [{"type": "Ready", "status": "True"}],
		"nodeInfo": {"bootID": "boot", "kubeletVersion": "v1.33.4"}}}`, name, nodeobject.MachineAnnotation, int(octets[2])<<8|int(octets[3]), address))
	if labelled {
		object.Labels[machineconfig.PoolLabel] = "pool"
	}
	s.View.Nodes = append(s.View.Nodes, object)
}

// AddLeavingWorker adds a healthy w-9, which the program no longer has.
func (s *Scene) AddLeavingWorker() {
	leaving, report := new(*s.Nodes[3]), *s.Nodes[3].Report
	leaving.Name, leaving.Address, leaving.MachineID, leaving.Last = "w-9", netip.MustParseAddr("10.0.0.9"), "id-9", nil
	leaving.Intent = planner.Departing
	report.Name, report.BootID, leaving.Report = leaving.Name, "other", &report
	s.Nodes = append(s.Nodes, leaving)
	s.AddNode(leaving.Name, leaving.Address.String(), true)
	s.View.Nodes[len(s.View.Nodes)-1].Status.NodeInfo.BootID = report.BootID
}

// AddMember adds an etcd member.
func (s *Scene) AddMember(id uint64, address string) {
	for _, n := range s.Nodes[:3] {
		n.Report.Etcd.Members = append(n.Report.Etcd.Members, probe.Member{ID: id, Addresses: []netip.Addr{netip.MustParseAddr(address)}})
	}
}

// Survey returns what the observer makes of the scene.
func (s *Scene) Survey() (*observe.Survey, error) {
	found, err := observe.NewSurvey(s.Nodes)
	if err != nil {
		return nil, err
	}
	found.View = s.View
	s.Discover(found)
	return found, s.Conclude(found)
}

// MustSurvey is Survey for a scene that is not refused.
func (s *Scene) MustSurvey() *observe.Survey {
	found, err := s.Survey()
	require.NoError(s.T, err)
	return found
}

// Serve gives the scene a Kubernetes API.
func (s *Scene) Serve(api http.Handler) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		api.ServeHTTP(w, r)
	}))
	server.TLS = pkitest.Server(s.T, s.Access.Authorities.Kubernetes, []string{"kubernetes"})
	server.StartTLS()
	s.T.Cleanup(server.Close)
	var err error
	s.Kube, err = kube.New(s.Access.Authorities, []string{server.URL})
	require.NoError(s.T, err)
}

func decode[T any](t testing.TB, text string) (value T) {
	require.NoError(t, json.Unmarshal([]byte(text), &value))
	return value
}

// ConfigText returns a small config, with more settings in its machine section.
func ConfigText(role plan.Role, kubernetes, more string) string {
	section := "clusterName: test"
	if role == plan.ControlPlane {
		section = "apiServer: {image: 'api:v" + kubernetes + "'}"
	}
	return fmt.Sprintf("version: v1alpha1\nmachine: {type: %s, nodeLabels: {%s: pool}, kubelet: {image: 'kubelet:v%s'}, %s}\ncluster: {%s}\n",
		role, machineconfig.PoolLabel, kubernetes, more, section)
}

// Cluster has the control planes cp-1 to cp-3, and workers from w-4 on. Node n is at 10.0.0.0 plus n.
func Cluster(workers int) desired.Cluster {
	r := desired.Cluster{TalosVersion: "1.11.6", KubernetesVersion: "1.33.4", Disposal: desired.ShutDown, WorkerBatchSize: 2}
	for n := 1; n <= 3+workers; n++ {
		node := desired.Node{Name: fmt.Sprintf("cp-%d", n), Role: plan.ControlPlane, MachineID: fmt.Sprintf("id-%d", n)}
		if n > 3 {
			node.Name, node.Role = fmt.Sprintf("w-%d", n), plan.Worker
		}
		node.Address, node.Config = netip.AddrFrom4([4]byte{10, 0, byte(n >> 8), byte(n)}), ConfigText(node.Role, "1.33.4", "")
		r.Nodes = append(r.Nodes, node)
	}
	return r
}
