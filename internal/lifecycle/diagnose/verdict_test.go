package diagnose

import (
	"errors"
	"io"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/hatalos/pulumi-hatalos/internal/kube"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/probe"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
	"github.com/hatalos/pulumi-hatalos/internal/talosclient"
)

type verdictCase struct {
	name  string
	spoil func(*facts)
	// link is zero when nothing should be blamed.
	link        Stage
	says, never []string
	permanent   bool
}

func runVerdicts(t *testing.T, cases []verdictCase) {
	t.Helper()
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			f := healthy()
			c.spoil(f)
			findings := verdict(*f)
			if c.link == 0 {
				require.Empty(t, findings)
				return
			}
			require.NotEmpty(t, findings)
			assert.Equal(t, c.link, findings[0].Stage, findings[0])
			for _, phrase := range c.says {
				assert.ErrorContains(t, findings[0], phrase)
			}
			for _, phrase := range c.never {
				assert.NotContains(t, findings[0].Error(), phrase)
			}
			var persistence Persistence
			assert.Nil(t, persistence.Observe(f.at, findings), "one look never proves a fault permanent")
			assert.Equal(t, c.permanent, persistence.Observe(f.at.Add(time.Hour), findings) != nil, "permanent")
		})
	}
}

func TestVerdictOnReachingNodes(t *testing.T) {
	runVerdicts(t, []verdictCase{
		{name: "a healthy cluster", spoil: func(*facts) {}},
		{
			name:  "one node is silent, so the allow-list is innocent",
			spoil: func(f *facts) { f.access.Filtered = true; f.silence(status.Error(codes.DeadlineExceeded, "late"), 1) },
			link:  TalosAPI, says: []string{"no answer on the Talos API from cp-2 (10.0.0.2)", "cp-2: late", "boot order"}, never: []string{"allow-list", "cp-1"},
		},
		{
			name:  "nothing answers behind an allow-list",
			spoil: func(f *facts) { f.access.Filtered = true; f.silence(errSilent, 0, 1, 2, 3) },
			link:  TalosAPI, says: []string{"203.0.113.9", "cp-1", "Fix: suspect the allow-list", "access.talosCidrs"},
		},
		{
			name:  "nothing answers on a private endpoint",
			spoil: func(f *facts) { f.silence(errSilent, 0, 1, 2, 3) },
			link:  TalosAPI, says: []string{"route"}, never: []string{"allow-list"},
		},
		{
			name:  "a balancer without members",
			spoil: func(f *facts) { f.access.Filtered = true; f.silence(dialFailed(io.EOF), 0, 1, 2, 3) },
			link:  TalosAPI, says: []string{"Fix: check that the control planes are running"},
		},
		{
			name:  "the endpoint is another cluster's",
			spoil: func(f *facts) { f.silence(dialFailed(talosclient.ErrForeign), 0, 1, 2, 3) },
			link:  TalosAPI, says: []string{"another cluster's certificate"}, permanent: true,
		},
		{
			name:  "a machine is another cluster's",
			spoil: func(f *facts) { f.access.Metal = true; f.silence(dialFailed(talosclient.ErrForeign), 3) },
			link:  TalosAPI, says: []string{"another cluster's certificate answers at worker-1 (10.0.0.4)", "talosctl reset"}, permanent: true,
		},
		{
			name:  "a machine is back in maintenance mode",
			spoil: func(f *facts) { f.access.Metal = true; f.silence(dialFailed(talosclient.ErrMaintenance), 2) },
			link:  TalosAPI, says: []string{"cp-3", "maintenance mode", "boot order"},
		},
		{
			name:  "a certificate from the future",
			spoil: func(f *facts) { f.silence(errors.New("x509: certificate has expired or is not yet valid"), 2) },
			link:  TalosAPI, says: []string{"time is not in sync on cp-3"},
		},
		{
			name:  "a worker that has got no certificate",
			spoil: func(f *facts) { f.silence(errRefused, 3) },
			link:  TalosAPI, says: []string{"worker-1", "cannot reach the endpoint", "https://10.0.0.9:6443", "50001"},
		},
		{name: "a dead control plane that the goal is not about", spoil: func(f *facts) { f.concernOnly(3); f.silence(errSilent, 0) }},
		{
			name: "time comes before the etcd that it holds back",
			spoil: func(f *facts) {
				n := f.nodes[0]
				n.clockUnsynced, n.timeServers, n.etcd = true, []string{"time.example"}, probe.Service{State: "Waiting"}
			},
			link: Clock, says: []string{"time is not in sync on cp-1", "time.example", "123", "4460"},
		},
	})
}

func TestVerdictOnEtcd(t *testing.T) {
	preparing := probe.Service{State: "Preparing", Event: "Running pre state"}
	runVerdicts(t, []verdictCase{
		{
			name: "no quorum, although the health check has not noticed",
			spoil: func(f *facts) {
				f.concernOnly(0)
				f.silence(errSilent, 1, 2)
				f.nodes[0].leaderless = true
			},
			link: Etcd, says: []string{"etcd has no quorum", "1 of 3", "cp-1: etcd is running and has no leader", "cp-2: no answer"},
		},
		{
			name:  "never started",
			spoil: func(f *facts) { f.nodes[0].etcd, f.nodes[1].etcd, f.nodes[2].etcd = preparing, preparing, preparing },
			link:  Etcd, says: []string{"etcd runs on no control plane", "Running pre state"},
		},
		{
			name:  "one has not joined",
			spoil: func(f *facts) { f.nodes[2].etcd = preparing },
			link:  Etcd, says: []string{"not joined by cp-3", "https://10.0.0.9:6443", "2379"},
		},
		{
			name: "one cannot join because no API server runs",
			spoil: func(f *facts) {
				f.concernOnly(2)
				f.upTo, f.nodes[2].etcd, f.nodes[2].pods = Etcd, preparing, map[string]pod{}
				f.setAPIServer(looping(3, 0, unknownFlag), 0, 1)
			},
			link: Etcd, says: []string{unknownFlag},
		},
		{
			name: "a bad flag",
			spoil: func(f *facts) {
				f.nodes[1].etcd = probe.Service{
					State: "Waiting", Event: "Error running Containerd(etcd), going to restart forever: exit code 2",
				}
				f.nodes[1].etcdLog = []string{"flag provided but not defined: -bogus", "Usage:", "", "  etcd [flags]"}
			},
			link: Etcd, says: []string{"etcd fails to start on cp-2", "-bogus"}, never: []string{"Usage"},
		},
		{
			name:  "out of space",
			spoil: func(f *facts) { f.nodes[1].etcdAlarms = []string{"memberID:1 alarm:NOSPACE"} },
			link:  Etcd, says: []string{"alarm:NOSPACE", "defrag"},
		},
		{name: "a link beyond the goal", spoil: func(f *facts) { f.upTo, f.nodes[2].etcd = Clock, preparing }},
	})
}

func TestVerdictOnCrashes(t *testing.T) {
	const etcdLate = `F0101 00:00:20.0 1 instance.go:232] Error creating leases: context deadline exceeded`
	const badFile = `E0101 00:00:00.1 1 run.go:72] "command failed" err="open /nowhere: no such file or directory"`
	stale := looping(9, 0, unknownFlag)
	stale.current = false
	runVerdicts(t, []verdictCase{
		{
			name: "an unknown flag comes before the EOF and the worker that it causes",
			spoil: func(f *facts) {
				f.setAPIServer(looping(1, 0, unknownFlag), 0, 1, 2)
				f.breakEndpoint(io.EOF)
				f.silence(errRefused, 3)
			},
			link: APIServer, says: []string{"kube-apiserver is crash-looping on cp-1", "| " + unknownFlag, "cluster.apiServer"},
			never: []string{"EOF"}, permanent: true,
		},
		{
			name:  "any quick exit that repeats",
			spoil: func(f *facts) { f.setAPIServer(looping(2, time.Second, badFile), 1) },
			link:  APIServer, says: []string{"cp-2", "/nowhere"}, permanent: true,
		},
		{name: "a single quick exit", spoil: func(f *facts) { f.setAPIServer(looping(1, time.Second, badFile), 1) }, link: APIServer},
		{name: "a first boot's restarts", spoil: func(f *facts) { f.setAPIServer(looping(3, 20*time.Second, etcdLate), 0) }, link: APIServer},
		{
			name: "a port that the last pod still holds",
			spoil: func(f *facts) {
				f.setAPIServer(looping(3, 0, "Error: listen tcp :6443: bind: address already in use"), 0)
			},
			link: APIServer,
		},
		{
			name: "restarts that never end", spoil: func(f *facts) { f.setAPIServer(looping(6, 20*time.Second, etcdLate), 0) },
			link: APIServer, permanent: true,
		},
		{name: "the previous config's loop", spoil: func(f *facts) { f.setAPIServer(stale, 0, 1, 2) }, link: APIServer},
		{
			name: "the loops of nodes that are next in line for the repair",
			spoil: func(f *facts) {
				f.concernOnly(0)
				f.setAPIServer(stale, 0)
				f.setAPIServer(looping(9, 0, unknownFlag), 1, 2)
			},
			link: APIServer,
		},
		{
			name: "the others wait to join a first control plane that loops on the wanted config",
			spoil: func(f *facts) {
				f.concernOnly(1)
				for _, n := range f.nodes[1:3] {
					n.etcd, n.pods = probe.Service{State: "Preparing"}, map[string]pod{}
				}
				f.setAPIServer(looping(1, 0, unknownFlag), 0)
				f.nodes[0].holdsWantedConfig = true
			},
			link: Etcd, says: []string{unknownFlag}, permanent: true,
		},
		{
			name: "the VIP's holder, while the goal is a worker",
			spoil: func(f *facts) {
				f.concernOnly(3)
				f.breakEndpoint(errRefused)
				f.setAPIServer(looping(1, 0, unknownFlag), 1)
			},
			link: APIServer, says: []string{"cp-2", unknownFlag},
		},
		{name: "restarts that are over", spoil: func(f *facts) {
			recovered := looping(4, time.Second, etcdLate)
			recovered.runningSince = f.at.Add(-time.Minute)
			f.setAPIServer(recovered, 0)
		}},
		{name: "pods that Talos cannot read until a CSR is approved", spoil: func(f *facts) {
			f.nodes[0].pods, f.nodes[0].kubeletUnsigned = map[string]pod{}, true
		}},
		{
			name:  "the scheduler",
			spoil: func(f *facts) { f.nodes[0].pods["kube-scheduler"] = looping(1, 0, "Error: unknown flag: --x") },
			link:  APIServer, says: []string{"kube-scheduler is crash-looping", "cluster.scheduler"}, permanent: true,
		},
		{
			name:  "an image that cannot be pulled",
			spoil: func(f *facts) { f.setAPIServer(pod{waiting: "ImagePullBackOff: kube-apiserver:v1.34.99"}, 0) },
			link:  APIServer, says: []string{"has not started on cp-1", "v1.34.99"},
		},
	})
}

func TestVerdictOnKubernetes(t *testing.T) {
	runVerdicts(t, []verdictCase{
		{
			name: "the balancer", spoil: func(f *facts) { f.breakEndpoint(io.EOF) },
			link: Endpoint, says: []string{"API servers are healthy, but the load balancer at https://203.0.113.9:6443 is not passing traffic", "TCP"},
		},
		{
			name: "the VIP", spoil: func(f *facts) { f.access.Kind = plan.VIP; f.breakEndpoint(os.ErrDeadlineExceeded) },
			link: Endpoint, says: []string{"the VIP at", "layer 2"}, never: []string{"allow-list"},
		},
		{
			name: "the name", spoil: func(f *facts) { f.access.Kind = plan.DNS; f.breakEndpoint(errors.New("lookup x: no such host")) },
			link: Endpoint, says: []string{"create the DNS record"},
		},
		{
			name: "the allow-list", spoil: func(f *facts) { f.access.Filtered = true; f.breakEndpoint(os.ErrDeadlineExceeded) },
			link: Endpoint, says: []string{"Fix: suspect the allow-list", "access.kubernetesCidrs"},
		},
		{
			name: "an API server has a new manifest",
			spoil: func(f *facts) {
				f.access.Kind = plan.VIP
				f.breakEndpoint(errRefused)
				f.setAPIServer(pod{runningSince: f.at.Add(-time.Hour)}, 1)
			},
			link: Endpoint, says: []string{"kube-apiserver is restarting on cp-2"}, never: []string{"VIP", "healthy"},
		},
		{
			name: "an API server has only just started",
			spoil: func(f *facts) {
				f.breakEndpoint(io.EOF)
				f.setAPIServer(pod{current: true, runningSince: f.at.Add(-time.Second)}, 0)
			},
			link: Endpoint, says: []string{"kube-apiserver is restarting on cp-1"}, never: []string{"balancer"},
		},
		{
			name: "an extension's service waits",
			spoil: func(f *facts) {
				f.nodes[3].stuckExtensions = []string{"ext-qemu-guest-agent is Waiting (Waiting for file)"}
			},
			link: Kubelet, says: []string{"the service ext-qemu-guest-agent has not started on worker-1", "Waiting for file"},
		},
		{
			name: "not ready", spoil: func(f *facts) { f.breakEndpoint(apierrors.NewInternalError(errors.New("[-]etcd failed"))) },
			link: Endpoint, says: []string{"not ready", "[-]etcd failed"}, never: []string{"not passing"},
		},
		{
			name: "a worker is cut off",
			spoil: func(f *facts) {
				f.kubeNodes = f.kubeNodes[:3]
				f.nodes[3].kubeletLog = []string{`E0101 "Unable to register node" err="Post \"https://127.0.0.1:7445/api\": EOF"`, "I0101 idle"}
			},
			link: Kubelet, says: []string{"endpoint cannot be reached from worker-1", "Unable to register node", "https://10.0.0.9:6443"},
		},
		{
			name:  "old complaints in a working kubelet's log",
			spoil: func(f *facts) { f.nodes[3].kubeletLog = []string{`Get "https://127.0.0.1:7445": EOF`} },
		},
		{
			name:  "a kubelet that cannot start",
			spoil: func(f *facts) { f.nodes[3].kubelet = probe.Service{State: "Failed", Event: "failed to pull image"} },
			link:  Kubelet, says: []string{"kubelet is not running on worker-1", "failed to pull image"},
		},
		{
			name: "no CNI",
			spoil: func(f *facts) {
				f.kubeNodes[3].Status.Conditions = []corev1.NodeCondition{{Type: "Ready", Status: "False", Message: "cni plugin not initialized"}}
			},
			link: Kubelet, says: []string{"worker-1", "cni plugin not initialized"},
		},
		{
			name: "no cloud controller",
			spoil: func(f *facts) {
				f.kubeNodes[3].Spec.Taints = []corev1.Taint{{Key: kube.UninitializedTaint}}
			},
			link: Initialized, says: []string{"no cloud controller has adopted worker-1", kube.UninitializedTaint},
		},
	})
}

func TestPersistenceStartsOverWhenAFindingClears(t *testing.T) {
	found, start := []*Finding{{Summary: "x", Patience: time.Minute}}, time.Now()
	var p Persistence
	assert.Nil(t, p.Observe(start, found))
	assert.Nil(t, p.Observe(start.Add(time.Second), nil))
	assert.Nil(t, p.Observe(start.Add(time.Minute), found))
	assert.NotNil(t, p.Observe(start.Add(2*time.Minute), found))
}

func TestListedBoundsItsLength(t *testing.T) {
	assert.Equal(t, "a, b and c", listed([]string{"a", "b", "c"}))
	assert.Equal(t, "a, b, c, d, e, f, g, h and 2 more", listed(strings.Split("abcdefghij", "")))
}
