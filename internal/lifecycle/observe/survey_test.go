package observe_test

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/blang/semver"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hatalos/pulumi-hatalos/internal/dev/scene"
	"github.com/hatalos/pulumi-hatalos/internal/kube"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/nodeobject"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/observe"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/planner"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/probe"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
)

// age lets time pass after a survey.
func age(s *scene.Scene, by time.Duration) {
	next(s)
	<-time.After(by)
}

// next returns the planner's step and its first node's trouble, or else the refusal.
func next(s *scene.Scene) string {
	found, err := s.Survey()
	if err != nil {
		return err.Error()
	}
	step := planner.Next(found.State)
	switch step.Action {
	case planner.Upgrade:
		if err := s.CheckUpgrades(found); err != nil {
			return err.Error()
		}
	case planner.Stop:
		return s.DriftError(found, step).Error()
	case planner.Wait:
		return "wait: " + found.Troubles(step).Error()
	}
	return fmt.Sprintf("%s %s", step.Action, observe.Names(found.Of(step)))
}

// shutMetadata gives the worker the pod that does so.
func shutMetadata(s *scene.Scene) {
	worker := s.Nodes[3]
	worker.Desired = s.Parse(scene.ConfigText(plan.Worker, "1.33.4", "pods: [{metadata: {name: shut-metadata}}]"))
	worker.Report.Config = worker.Desired
}

func TestSurvey(t *testing.T) {
	unadopted := []corev1.Taint{{Key: kube.UninitializedTaint}}
	wantKubernetes := func(version string) func(*scene.Scene) {
		return func(s *scene.Scene) {
			s.Want.KubernetesVersion = version
			for _, n := range s.Nodes {
				n.Desired = s.Parse(scene.ConfigText(n.Role, version, ""))
			}
		}
	}
	// startJoining leaves cp-3 outside etcd for longer than a join usually takes, and then makes it a learner.
	startJoining := func(s *scene.Scene) {
		s.Timeout = time.Hour
		s.Nodes[2].Report.Etcd = probe.Etcd{Empty: true}
		for _, n := range s.Nodes[:2] {
			n.Report.Etcd.Members = n.Report.Etcd.Members[:2]
		}
		age(s, time.Hour)
		for _, n := range s.Nodes[:2] {
			learner := probe.Member{ID: 7, Learner: true, Addresses: []netip.Addr{s.Nodes[2].Address}}
			n.Report.Etcd.Members = append(n.Report.Etcd.Members, learner)
		}
	}
	for name, test := range map[string]struct {
		edit          func(*scene.Scene)
		want, warning string
	}{
		"as wanted": {edit: func(*scene.Scene) {}, want: "done"},
		"the old API server still runs": {
			edit: func(s *scene.Scene) { s.View.Mirrors["kube-apiserver-cp-2"].Annotations["version"] = "1" },
			want: "wait: cp-2 (10.0.0.2): kube-apiserver has not restarted",
		},
		"an API server in a crash loop is Ready for a moment": {
			edit: func(s *scene.Scene) {
				s.View.Mirrors["kube-apiserver-cp-2"].Status.ContainerStatuses[0].State.Running.StartedAt = metav1.Now()
			},
			want: "wait: cp-2 (10.0.0.2): kube-apiserver has only just started",
		},
		"an API server is slow to start": {
			edit: func(s *scene.Scene) { s.View.Servers = s.View.Servers[:2] },
			want: "wait: cp-3 (10.0.0.3): kube-apiserver runs, but has not joined",
		},
		"a Node is still Ready from before the reboot": {
			edit: func(s *scene.Scene) { s.Nodes[3].Report.BootID = "new" },
			want: "wait: w-4 (10.0.0.4): the kubelet has not reported",
		},
		"a kubelet in a crash loop is healthy for a moment": {
			edit: func(s *scene.Scene) { s.Nodes[3].Report.Kubelet.Started = time.Now() },
			want: "wait: w-4 (10.0.0.4): the kubelet has only just started",
		},
		"a kubelet that waits for its certificate is left alone": {edit: func(s *scene.Scene) {
			s.View.Nodes, s.Nodes[3].Report.Kubelet.Signed = s.View.Nodes[:3], false
			age(s, time.Hour)
		}, want: "wait: w-4 (10.0.0.4): the kubelet waits for the controller manager"},
		"a kubelet that has one and no Node is restarted": {edit: func(s *scene.Scene) {
			s.View.Nodes = s.View.Nodes[:3]
			age(s, time.Minute)
		}, want: "revive w-4"},
		"the metadata service is still open": {edit: shutMetadata, want: "wait: w-4 (10.0.0.4): its pods may still read its user data"},
		"the metadata service is shut": {edit: func(s *scene.Scene) {
			shutMetadata(s)
			mirror := *s.View.Mirrors["kube-apiserver-cp-1"]
			mirror.Name = "shut-metadata-w-4"
			s.View.Mirrors[mirror.Name] = &mirror
		}, want: "done"},
		"a service holds up the boot": {edit: func(s *scene.Scene) {
			s.Nodes[3].Report.Booted, s.Nodes[3].Report.Waiting = false, []string{"ext-agent (Waiting for file)"}
		}, want: "still booting, and waits for ext-agent (Waiting for file)"},
		"a slow joiner that has just become a learner": {edit: startJoining, want: "wait: cp-3"},
		"a learner that stays empty": {edit: func(s *scene.Scene) {
			startJoining(s)
			age(s, time.Minute)
		}, want: "evict cp-3"},
		"a control plane that was left withdrawn comes first": {edit: func(s *scene.Scene) {
			text, err := s.Nodes[1].Desired.Withdrawn()
			require.NoError(s.T, err)
			s.Nodes[1].Report.Config = s.Parse(text)
			s.Nodes[0].Desired = s.Parse(scene.ConfigText(plan.ControlPlane, "1.33.4", "sysctls: {a: b}"))
		}, want: "configure cp-2"},
		"Talos sees no pods until the kubelet's certificate is approved": {edit: func(s *scene.Scene) {
			pod := &s.Nodes[0].Report.Pods[0]
			pod.Status, pod.StatusHidden = corev1.PodStatus{}, true
		}, want: "done"},
		"without a CNI no Node is Ready": {edit: func(s *scene.Scene) {
			worker := s.Nodes[3]
			worker.Desired = s.Parse(strings.Replace(worker.Config, "cluster: {", "cluster: {network: {cni: {name: none}}, ", 1))
			worker.Report.Config, s.View.Nodes[3].Status.Conditions[0].Status = worker.Desired, "False"
		}, want: "done"},
		"a worker stays until its successor is adopted": {edit: func(s *scene.Scene) {
			s.Want.CloudControllerPending = true
			s.View.Nodes[3].Spec.Taints = unadopted
			s.AddLeavingWorker()
		}, want: "wait: w-4 (10.0.0.4): no cloud controller has adopted the Node"},
		"a worker that was never adopted has no pods to wait for": {edit: func(s *scene.Scene) {
			s.Want.CloudControllerPending = true
			s.AddLeavingWorker()
			for i := range s.View.Nodes {
				s.View.Nodes[i].Spec.Taints = unadopted
			}
		}, want: "remove w-9"},
		"a Ready worker whose Talos API is silent leaves in its turn": {edit: func(s *scene.Scene) {
			s.AddLeavingWorker()
			s.Nodes[4].Report, s.Nodes[3].Report.Kubelet.Up = nil, false
		}, want: "wait: w-4"},
		"a blank machine with two disks": {edit: func(s *scene.Scene) {
			worker := s.Nodes[3]
			worker.Report, worker.Blank, worker.Disks = nil, true, []probe.Disk{{Path: "/dev/sda", Size: "8 TB"}, {Path: "/dev/sdb", Size: "1 TB"}}
		}, want: "may overwrite: [/dev/sda (8 TB) /dev/sdb (1 TB)]"},
		"a pod range from an older program": {edit: func(s *scene.Scene) {
			s.Nodes[3].Report.Config = s.Parse(strings.Replace(s.Nodes[3].Config, "cluster: {", "cluster: {network: {podSubnets: [10.1.0.0/16]}, ", 1))
		}, want: "w-4 runs with another cluster.network.podSubnets"},
		"a config in another format": {edit: func(s *scene.Scene) {
			s.Nodes[3].Desired = s.Parse(s.Nodes[3].Config + "---\n{apiVersion: v1alpha1, kind: HostnameConfig, hostname: w-4}")
		}, want: "w-4 has a config in the format of Talos v1.11"},
		"a namesake that cannot be erased": {edit: func(s *scene.Scene) {
			s.AddLeavingWorker()
			s.Nodes[4].Report, s.Nodes[3].Report, s.Nodes[3].Blank, s.Nodes[3].Name = nil, nil, true, "w-9"
			s.View.Nodes = slices.Delete(s.View.Nodes, 3, 4)
		}, want: "give the machine at 10.0.0.4 another hostname"},
		"a Node from a run that failed":   {edit: func(s *scene.Scene) { s.AddNode("w-9", "10.0.0.9", true) }, want: "remove w-9"},
		"somebody else's Node":            {edit: func(s *scene.Scene) { s.AddNode("guest", "10.0.0.9", false) }, want: "done", warning: "the Node guest"},
		"somebody else's member":          {edit: func(s *scene.Scene) { s.AddMember(9, "10.0.0.9") }, want: "done", warning: "remove-member 9"},
		"an earlier name at our address":  {edit: func(s *scene.Scene) { s.AddNode("former", "10.0.0.4", true) }, want: "tidy w-4"},
		"a Node of a machine that's gone": {edit: func(s *scene.Scene) { s.Nodes[3].MachineID = "new" }, want: "tidy w-4"},
		"a dead member from a run that failed": {edit: func(s *scene.Scene) {
			s.AddMember(9, "10.0.0.9")
			s.AddNode("cp-9", "10.0.0.9", true)
		}, want: "evict"},
		"a machine's former address, at which it still answers": {edit: func(s *scene.Scene) {
			former := new(*s.Nodes[3])
			former.Intent, former.Address = planner.Departing, netip.MustParseAddr("10.0.0.9")
			s.Nodes = append(s.Nodes, former)
		}, want: "done"},
		"two etcd clusters": {
			edit: func(s *scene.Scene) { s.Nodes[2].Report.Etcd.Members = []probe.Member{{ID: 9}} },
			want: "cp-1 and cp-3 are in different etcd clusters",
		},
		"the next Kubernetes":             {edit: wantKubernetes("1.34.3"), want: "advance cp-1"},
		"a Kubernetes upgraded by hand":   {edit: wantKubernetes("1.32.9"), want: "does not support going back"},
		"a Kubernetes that was left over": {edit: wantKubernetes("1.35.0"), want: "go to 1.34 first"},
		"a Talos that was left over": {
			edit: func(s *scene.Scene) { s.Nodes[3].Report.Talos = semver.MustParse("1.9.5") },
			want: "w-4 runs Talos 1.9.5, so 1.11.6 skips a minor version",
		},
		"a Talos with an older etcd": {
			edit: func(s *scene.Scene) { s.TalosVersion = semver.MustParse("1.10.7") },
			want: "Talos 1.10.7 has etcd 3.5, which cannot open the data of etcd 3.6",
		},
		"an older etcd that a member still runs": {edit: func(s *scene.Scene) {
			s.TalosVersion = semver.MustParse("1.10.7")
			s.Nodes[2].Report.Talos = s.TalosVersion
		}, want: "upgrade cp-1"},
		"an older Talos with etcd pinned": {edit: func(s *scene.Scene) {
			s.TalosVersion = semver.MustParse("1.10.7")
			for _, n := range s.Nodes[:3] {
				n.Desired = s.Parse(strings.Replace(n.Config, "cluster: {", "cluster: {etcd: {image: 'etcd:v3.6.4'}, ", 1))
				n.Report.Config = n.Desired
			}
		}, want: "upgrade cp-1"},
		"other extensions": {edit: func(s *scene.Scene) { s.Nodes[3].Report.Schematic = "other" }, want: "upgrade w-4"},
		"the user's own extensions": {edit: func(s *scene.Scene) {
			s.Nodes[3].Report.Schematic, s.Want.Installer.KeepSchematic = "other", true
		}, want: "done"},
	} {
		t.Run(name, inFakeTime(func(t *testing.T) {
			s := scene.New(t)
			// These cases are about what follows a preview that has named it all.
			for _, n := range s.Nodes {
				n.Last = nil
			}
			s.Want.Revision += 2
			test.edit(s)
			assert.Contains(t, next(s), test.want)
			if test.warning == "" {
				assert.Empty(t, s.Warnings)
			} else {
				assert.Contains(t, strings.Join(s.Warnings, "\n"), test.warning)
			}
		}))
	}
}

func inFakeTime(test func(*testing.T)) func(*testing.T) {
	return func(t *testing.T) { synctest.Test(t, test) }
}

func TestALabelChangesInTheConfigFirst(t *testing.T) {
	s := scene.New(t)
	worker, labelled := s.Nodes[3], func(tier string) string {
		return strings.Replace(s.Nodes[3].Last.Config, "nodeLabels: {", "nodeLabels: {tier: "+tier+", ", 1)
	}
	worker.Labels = map[string]string{"tier": "old"}
	nodeobject.Tidy(&s.View.Nodes[3], worker.Node, true)
	worker.Labels, worker.Config, worker.Last.Config = map[string]string{"tier": "new"}, labelled("new"), labelled("old")
	worker.Report.Config, worker.Desired = s.Parse(worker.Last.Config), s.Parse(worker.Config)
	assert.Equal(t, "configure w-4", next(s))
	worker.Report.Config = worker.Desired
	assert.Equal(t, "tidy w-4", next(s))
}
