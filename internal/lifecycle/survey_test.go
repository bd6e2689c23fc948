package lifecycle

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/blang/semver"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/cluster"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/liveconfig"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/planner"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/probe"
	"github.com/hatalos/pulumi-hatalos/internal/machineconfig"
	"github.com/hatalos/pulumi-hatalos/internal/pki/pkitest"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
)

type warnings []string

func (*warnings) Status(string)         {}
func (w *warnings) Warn(message string) { *w = append(*w, message) }

// scene is a healthy cluster of three control planes and a worker, as a survey would have read it.
type scene struct {
	*rollout
	t        *testing.T
	view     kubeView
	warnings warnings
}

func newScene(t *testing.T) *scene {
	want := request(1)
	want.Access.Authorities, want.Installer.Schematic, want.Author = pkitest.Authorities(t), machineconfig.EmptySchematic, Author{"ours", 5}
	s := &scene{t: t}
	var err error
	s.rollout, err = newRollout(want, Past{Last: &want}, &s.warnings)
	require.NoError(t, err)

	started := time.Now().Add(-time.Hour).UTC()
	for i, rec := range s.records {
		rec.today = s.parse(rec.Config)
		rec.report = &probe.Report{BootID: "boot", Booted: true, Name: rec.Name, Talos: s.talosVersion, Config: rec.today}
		rec.looked, rec.report.Kubelet = time.Now(), probe.Kubelet{Up: true, Started: started, Signed: true}
		s.addNode(rec.Name, rec.Address.String(), true)
		if !rec.controlPlane() {
			continue
		}
		rec.report.Etcd = probe.Etcd{HasData: true, ID: uint64(i + 1)}
		mirror := decode[kubePod](t, fmt.Sprintf(`{"metadata": {"name": "kube-apiserver-%s", "annotations": {"version": "2"}}, "status": {
			"conditions": [{"type": "Ready", "status": "True"}], "containerStatuses": [{"state": {"running": {"startedAt": %q}}}]}}`,
			rec.Name, started.Format(time.RFC3339)))
		s.view.servers = append(s.view.servers, rec.Address)
		s.view.mirrors = append(s.view.mirrors, mirror)
		rec.report.Pods = []probe.StaticPod{{
			Component: liveconfig.APIServer, Current: true, Annotations: map[string]string{"version": "2"}, Written: started, Status: mirror.Status,
		}}
	}
	for i, rec := range s.records[:3] {
		s.addMember(uint64(i+1), rec.Address.String())
	}
	return s
}

func (s *scene) parse(text string) *liveconfig.Config {
	config, err := liveconfig.Parse(text)
	require.NoError(s.t, err)
	return config
}

func (s *scene) addNode(name, address string, labelled bool) {
	object := decode[cluster.KubeNode](s.t, fmt.Sprintf(`{"metadata": {"name": %q, "labels": {}, "annotations": {%q: "id-%s"}}, "status": {
		"addresses": [{"type": "InternalIP", "address": %q}], "conditions": [{"type": "Ready", "status": "True"}],
		"nodeInfo": {"bootID": "boot", "kubeletVersion": "v1.33.4"}}}`, name, machineAnnotation, strings.TrimPrefix(address, "10.0.0."), address))
	if labelled {
		object.Metadata.Labels[machineconfig.PoolLabel] = "pool"
	}
	s.view.nodes = append(s.view.nodes, object)
}

// addLeavingWorker adds a healthy w-9, which the program no longer has.
func (s *scene) addLeavingWorker() {
	leaving, report := &record{machine: s.records[3].machine, intent: planner.Departing}, *s.records[3].report
	leaving.Name, leaving.Address, leaving.MachineID, leaving.known = "w-9", netip.MustParseAddr("10.0.0.9"), "id-9", nil
	report.Name, report.BootID, leaving.report = leaving.Name, "other", &report
	s.records = append(s.records, leaving)
	s.addNode(leaving.Name, leaving.Address.String(), true)
	s.view.nodes[len(s.view.nodes)-1].Status.NodeInfo.BootID = report.BootID
}

func (s *scene) addMember(id uint64, address string) {
	for _, rec := range s.records[:3] {
		rec.report.Etcd.Members = append(rec.report.Etcd.Members, probe.Member{ID: id, Addresses: []netip.Addr{netip.MustParseAddr(address)}})
	}
}

// age makes all that has been seen so far older.
func (s *scene) age(by time.Duration) {
	s.next()
	for key, stored := range s.since.Range {
		seen := stored.(observation)
		s.since.Store(key, observation{seen.value, seen.since.Add(-by)})
	}
}

func (s *scene) survey() *survey {
	found := newSurvey()
	require.NoError(s.t, found.findVoter(s.records))
	found.view = s.view
	require.NoError(s.t, s.conclude(found))
	return found
}

// next returns the planner's step and its first node's trouble, or else the refusal.
func (s *scene) next() string {
	found := newSurvey()
	if err := found.findVoter(s.records); err != nil {
		return err.Error()
	}
	found.view = s.view
	s.discover(found)
	if err := s.conclude(found); err != nil {
		return err.Error()
	}
	step := planner.Next(found.state)
	if step.Action == planner.Upgrade {
		if err := s.checkUpgrades(found); err != nil {
			return err.Error()
		}
	}
	if step.Action == planner.Stop {
		return s.driftError(found, step).Error()
	}
	if step.Action == planner.Wait {
		return "wait: " + found.troubles(step).Error()
	}
	return fmt.Sprintf("%s %s", step.Action, names(found.machines(step)))
}

func TestSurvey(t *testing.T) {
	unadopted := []cluster.KubeTaint{{Taint: plan.Taint{Key: cluster.UninitializedTaint}}}
	wantKubernetes := func(version string) func(*scene) {
		return func(s *scene) {
			s.want.KubernetesVersion = version
			for _, rec := range s.records {
				rec.today = s.parse(configText(rec.Role, version, ""))
			}
		}
	}
	// startJoining leaves cp-3 outside etcd for longer than a join usually takes, and then makes it a learner.
	startJoining := func(s *scene) {
		s.timeout = time.Hour
		s.records[2].report.Etcd = probe.Etcd{Empty: true}
		for _, rec := range s.records[:2] {
			rec.report.Etcd.Members = rec.report.Etcd.Members[:2]
		}
		s.age(2 * usualJoinTime)
		for _, rec := range s.records[:2] {
			learner := probe.Member{ID: 7, Learner: true, Addresses: []netip.Addr{s.records[2].Address}}
			rec.report.Etcd.Members = append(rec.report.Etcd.Members, learner)
		}
	}
	for name, test := range map[string]struct {
		edit          func(*scene)
		want, warning string
	}{
		"as wanted": {edit: func(*scene) {}, want: "done"},
		"the old API server still runs": {
			edit: func(s *scene) { s.view.mirrors[1].Metadata.Annotations["version"] = "1" },
			want: "wait: cp-2 (10.0.0.2): kube-apiserver has not restarted",
		},
		"an API server in a crash loop is Ready for a moment": {
			edit: func(s *scene) { s.view.mirrors[1].Status.ContainerStatuses[0].State.Running.StartedAt = time.Now() },
			want: "wait: cp-2 (10.0.0.2): kube-apiserver has only just started",
		},
		"an API server is slow to start": {
			edit: func(s *scene) { s.view.servers = s.view.servers[:2] },
			want: "wait: cp-3 (10.0.0.3): kube-apiserver runs, but has not joined",
		},
		"a Node is still Ready from before the reboot": {
			edit: func(s *scene) { s.records[3].report.BootID = "new" },
			want: "wait: w-4 (10.0.0.4): the kubelet has not reported",
		},
		"a kubelet in a crash loop is healthy for a moment": {
			edit: func(s *scene) { s.records[3].report.Kubelet.Started = time.Now() },
			want: "wait: w-4 (10.0.0.4): the kubelet has only just started",
		},
		"a kubelet that waits for its certificate is left alone": {edit: func(s *scene) {
			s.view.nodes, s.records[3].report.Kubelet.Signed = s.view.nodes[:3], false
			s.age(time.Hour)
		}, want: "wait: w-4 (10.0.0.4): the kubelet waits for the controller manager"},
		"a kubelet that has one and no Node is restarted": {edit: func(s *scene) {
			s.view.nodes = s.view.nodes[:3]
			s.age(2 * stallPeriod)
		}, want: "revive w-4"},
		"a service holds up the boot": {edit: func(s *scene) {
			s.records[3].report.Booted, s.records[3].report.Waiting = false, []string{"ext-agent (Waiting for file)"}
		}, want: "still booting, and waits for ext-agent (Waiting for file)"},
		"a slow joiner that has just become a learner": {edit: startJoining, want: "wait: cp-3"},
		"a learner that stays empty": {edit: func(s *scene) {
			startJoining(s)
			s.age(2 * stallPeriod)
		}, want: "evict cp-3"},
		"a control plane that was left withdrawn comes first": {edit: func(s *scene) {
			text, err := s.records[1].today.Withdrawn()
			require.NoError(s.t, err)
			s.records[1].report.Config = s.parse(text)
			s.records[0].today = s.parse(configText(plan.ControlPlane, "1.33.4", "sysctls: {a: b}"))
		}, want: "configure cp-2"},
		"Talos sees no pods until the kubelet's certificate is approved": {edit: func(s *scene) {
			pod := &s.records[0].report.Pods[0]
			pod.Status, pod.StatusHidden = probe.PodStatus{}, true
		}, want: "done"},
		"without a CNI no Node is Ready": {edit: func(s *scene) {
			worker := s.records[3]
			worker.today = s.parse(strings.Replace(worker.Config, "cluster: {", "cluster: {network: {cni: {name: none}}, ", 1))
			worker.report.Config, s.view.nodes[3].Status.Conditions[0].Status = worker.today, "False"
		}, want: "done"},
		"a worker stays until its successor is adopted": {edit: func(s *scene) {
			s.want.CloudControllerPending = true
			s.view.nodes[3].Spec.Taints = unadopted
			s.addLeavingWorker()
		}, want: "wait: w-4 (10.0.0.4): no cloud controller has adopted the Node"},
		"a worker that was never adopted has no pods to wait for": {edit: func(s *scene) {
			s.want.CloudControllerPending = true
			s.addLeavingWorker()
			for i := range s.view.nodes {
				s.view.nodes[i].Spec.Taints = unadopted
			}
		}, want: "remove w-9"},
		"a Ready worker whose Talos API is silent leaves in its turn": {edit: func(s *scene) {
			s.addLeavingWorker()
			s.records[4].report, s.records[3].report.Kubelet.Up = nil, false
		}, want: "wait: w-4"},
		"a blank machine with two disks": {edit: func(s *scene) {
			worker := s.records[3]
			worker.report, worker.blank, worker.disks = nil, true, []probe.Disk{{Path: "/dev/sda", Size: "8 TB"}, {Path: "/dev/sdb", Size: "1 TB"}}
		}, want: "may overwrite: [/dev/sda (8 TB) /dev/sdb (1 TB)]"},
		"a pod range from an older program": {edit: func(s *scene) {
			s.records[3].report.Config = s.parse(strings.Replace(s.records[3].Config, "cluster: {", "cluster: {network: {podSubnets: [10.1.0.0/16]}, ", 1))
		}, want: "w-4 runs with another cluster.network.podSubnets"},
		"a config in another format": {edit: func(s *scene) {
			s.records[3].report.Config = s.parse(configText(plan.Worker, "1.33.4", "network: {hostname: w-4}"))
		}, want: "w-4 has a config in the format of Talos v1.11"},
		"a namesake that cannot be erased": {edit: func(s *scene) {
			s.addLeavingWorker()
			s.records[4].report, s.records[3].report, s.records[3].blank, s.records[3].Name = nil, nil, true, "w-9"
			s.view.nodes = slices.Delete(s.view.nodes, 3, 4)
		}, want: "give the machine at 10.0.0.4 another hostname"},
		"a Node from a run that failed":   {edit: func(s *scene) { s.addNode("w-9", "10.0.0.9", true) }, want: "remove w-9"},
		"somebody else's Node":            {edit: func(s *scene) { s.addNode("guest", "10.0.0.9", false) }, want: "done", warning: "the Node guest"},
		"somebody else's member":          {edit: func(s *scene) { s.addMember(9, "10.0.0.9") }, want: "done", warning: "remove-member 9"},
		"an earlier name at our address":  {edit: func(s *scene) { s.addNode("former", "10.0.0.4", true) }, want: "tidy w-4"},
		"a Node of a machine that's gone": {edit: func(s *scene) { s.records[3].MachineID = "new" }, want: "tidy w-4"},
		"a dead member from a run that failed": {edit: func(s *scene) {
			s.addMember(9, "10.0.0.9")
			s.addNode("cp-9", "10.0.0.9", true)
		}, want: "evict"},
		"a machine's former address, at which it still answers": {edit: func(s *scene) {
			former := &record{machine: s.records[3].machine, intent: planner.Departing}
			former.Address = netip.MustParseAddr("10.0.0.9")
			s.records = append(s.records, former)
		}, want: "done"},
		"two etcd clusters": {
			edit: func(s *scene) { s.records[2].report.Etcd.Members = []probe.Member{{ID: 9}} },
			want: "cp-1 and cp-3 are in different etcd clusters",
		},
		"the next Kubernetes":             {edit: wantKubernetes("1.34.3"), want: "advance cp-1"},
		"a Kubernetes upgraded by hand":   {edit: wantKubernetes("1.32.9"), want: "does not support going back"},
		"a Kubernetes that was left over": {edit: wantKubernetes("1.35.0"), want: "go to 1.34 first"},
		"a Talos that was left over": {
			edit: func(s *scene) { s.records[3].report.Talos = semver.MustParse("1.9.5") },
			want: "w-4 runs Talos 1.9.5, so 1.11.6 skips a minor version",
		},
		"a Talos with an older etcd": {
			edit: func(s *scene) { s.talosVersion = semver.MustParse("1.10.7") },
			want: "Talos 1.10.7 has etcd 3.5, which cannot open the data of etcd 3.6",
		},
		"an older etcd that a member still runs": {edit: func(s *scene) {
			s.talosVersion = semver.MustParse("1.10.7")
			s.records[2].report.Talos = s.talosVersion
		}, want: "upgrade cp-1"},
		"an older Talos with etcd pinned": {edit: func(s *scene) {
			s.talosVersion = semver.MustParse("1.10.7")
			for _, rec := range s.records[:3] {
				rec.today = s.parse(strings.Replace(rec.Config, "cluster: {", "cluster: {etcd: {image: 'etcd:v3.6.4'}, ", 1))
				rec.report.Config = rec.today
			}
		}, want: "upgrade cp-1"},
		"other extensions": {edit: func(s *scene) { s.records[3].report.Schematic = "other" }, want: "upgrade w-4"},
		"the user's own extensions": {edit: func(s *scene) {
			s.records[3].report.Schematic, s.want.Installer.KeepSchematic = "other", true
		}, want: "done"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t)
			// These cases are about what follows a preview that has named it all.
			for _, rec := range s.records {
				rec.known = nil
			}
			s.want.Revision += 2
			test.edit(s)
			assert.Contains(t, s.next(), test.want)
			if test.warning == "" {
				assert.Empty(t, s.warnings)
			} else {
				assert.Contains(t, strings.Join(s.warnings, "\n"), test.warning)
			}
		})
	}
}
