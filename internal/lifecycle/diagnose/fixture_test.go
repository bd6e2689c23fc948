package diagnose

import (
	"errors"
	"fmt"
	"net/netip"
	"os"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/desired"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/probe"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
	"github.com/hatalos/pulumi-hatalos/internal/talosclient"
)

const unknownFlag = "Error: unknown flag: --cloud-provider"

var errRefused = errors.New("dial tcp 10.0.0.1:50000: connect: connection refused")

// healthy is three control planes and a worker behind a load balancer, all concerned.
func healthy() *facts {
	f := &facts{
		at: time.Now(), upTo: Initialized, kubeListed: true,
		access: desired.Access{
			Kind: plan.Kind{Balanced: true}, TalosHosts: []string{"203.0.113.9"},
			KubernetesURL: "https://203.0.113.9:6443", InternalURL: "https://10.0.0.9:6443",
		},
	}
	up := probe.Service{State: "Running", Healthy: true, Event: "Health check successful"}
	for i, name := range []string{"cp-1", "cp-2", "cp-3", "worker-1"} {
		n := &nodeFacts{concerned: true, kubelet: up, Node: desired.Node{
			Name: name, Role: plan.Worker, Address: netip.MustParseAddr(fmt.Sprintf("10.0.0.%d", i+1)),
		}}
		if i < 3 {
			n.Role, n.etcd, n.pods = plan.ControlPlane, up, map[string]pod{}
			for _, component := range components {
				n.pods[component] = pod{current: true, runningSince: f.at.Add(-time.Hour)}
			}
		}
		var kubeNode corev1.Node
		kubeNode.Name = name
		kubeNode.Status.Conditions = []corev1.NodeCondition{{Type: "Ready", Status: "True"}}
		f.nodes, f.kubeNodes = append(f.nodes, n), append(f.kubeNodes, kubeNode)
	}
	return f
}

func (f *facts) concernOnly(index int) {
	for i, n := range f.nodes {
		n.concerned = i == index
	}
}

func (f *facts) silence(err error, indexes ...int) {
	for _, i := range indexes {
		f.nodes[i] = &nodeFacts{Node: f.nodes[i].Node, concerned: f.nodes[i].concerned, err: err}
	}
}

func (f *facts) breakEndpoint(err error) { f.endpointErr, f.kubeListed, f.kubeNodes = err, false, nil }

func (f *facts) setAPIServer(p pod, indexes ...int) {
	for _, i := range indexes {
		f.nodes[i].pods["kube-apiserver"] = p
	}
}

func looping(restarts int, lasted time.Duration, log ...string) pod {
	return pod{
		current: true, restarts: restarts, waiting: "CrashLoopBackOff: back-off 10s",
		crash: &crash{exitCode: 1, reason: "Error", lasted: lasted, log: log},
	}
}

func dialFailed(err error) error {
	return &talosclient.DialError{Address: "203.0.113.9:50000", Err: err}
}

var errSilent = dialFailed(os.ErrDeadlineExceeded)
