package failover_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hatalos/pulumi-hatalos/tests/lab"
	"github.com/hatalos/pulumi-hatalos/tests/lab/tools"
)

// kubelet runs MetalLB's pods as processes in the nodes' network namespaces, each with the arguments, the environment
// and the service account that the chart gives it.
type kubelet struct {
	lab     *lab.Lab
	clients *lab.Cluster
}

func (k *kubelet) kubectl(b *testing.B, args ...string) (out string) {
	lab.Eventually(b, patience, "kubectl "+args[0], func() (err error) {
		out, err = k.clients.Kubectl(append(args, "-n", namespace)...)
		return err
	})
	return out
}

func (k *kubelet) write(b *testing.B, name string, content []byte) string {
	dir, err := os.MkdirTemp(k.lab.Dir, "pod-")
	require.NoError(b, err)
	path := filepath.Join(dir, name)
	require.NoError(b, os.WriteFile(path, content, 0o600))
	return path
}

func (k *kubelet) apply(b *testing.B, object metav1.Object) {
	manifest, err := json.Marshal(object)
	require.NoError(b, err)
	k.kubectl(b, "apply", "-f", k.write(b, "object.json", manifest))
}

func nodeName(node *lab.MetalMachine) string {
	return "cluster-cp-" + strings.ReplaceAll(node.Address.String(), ".", "-")
}

// publishEndpoints says where the ingress's replicas run.
func (k *kubelet) publishEndpoints(b *testing.B, nodes []*lab.MetalMachine) {
	slice := &discoveryv1.EndpointSlice{
		TypeMeta:    metav1.TypeMeta{APIVersion: "discovery.k8s.io/v1", Kind: "EndpointSlice"},
		ObjectMeta:  metav1.ObjectMeta{Name: namespace, Labels: map[string]string{discoveryv1.LabelServiceName: namespace}},
		AddressType: discoveryv1.AddressTypeIPv4,
	}
	for _, node := range nodes {
		slice.Endpoints = append(slice.Endpoints, discoveryv1.Endpoint{
			Addresses: []string{node.Address.String()}, NodeName: new(nodeName(node)), Conditions: discoveryv1.EndpointConditions{Ready: new(true)},
		})
	}
	k.apply(b, slice)
}

// runController returns once the controller has accepted the pool, and has given the Service its address.
func (k *kubelet) runController(b *testing.B, node *lab.MetalMachine) {
	// It shares the node's ports with a speaker here, and nothing routes to its webhook.
	k.run(b, node, "deployment/metallb-controller", controllerProgram, "--port=9130", "--health-probe-port=17473", "--webhook-mode=disabled")
	lab.Eventually(b, patience, "the controller to assign the VIP", func() error {
		if k.kubectl(b, "get", "service", namespace, "-o", `jsonpath={.metadata.annotations.metallb\.io/ip-allocated-from-pool}`) != namespace {
			return errors.New("the Service names no pool")
		}
		return nil
	})
}

func (k *kubelet) runSpeaker(b *testing.B, node *lab.MetalMachine, moreArgs ...string) (kill func()) {
	var secret corev1.Secret
	require.NoError(b, json.Unmarshal([]byte(k.kubectl(b, "get", "secret", "metallb-memberlist", "-o", "json")), &secret))
	mount := filepath.Dir(k.write(b, "secretkey", secret.Data["secretkey"]))
	return k.run(b, node, "daemonset/metallb-speaker", speakerProgram, append(moreArgs, "--ml-secret-key-path="+mount)...)
}

// run returns once the program has read the pool.
func (k *kubelet) run(b *testing.B, node *lab.MetalMachine, workload string, program tools.Tool, moreArgs ...string) (kill func()) {
	pod := &corev1.Pod{}
	require.NoError(b, json.Unmarshal([]byte(k.kubectl(b, "get", workload, "-o", "jsonpath={.spec.template}")), pod))
	pod.APIVersion, pod.Kind, pod.Name = "v1", "Pod", program.Command()+"-"+nodeName(node)
	k.apply(b, pod)
	k.kubectl(b, "patch", "pod", pod.Name, "--subresource=status", "--type=merge", "-p", fmt.Sprintf(`{"status": {"podIP": %q}}`, node.Address))

	container := pod.Spec.Containers[0]
	ctx, cancel := context.WithCancel(context.Background())
	cmd := node.Namespace().Command(ctx, k.lab.Path(program), slices.Concat(container.Args, moreArgs)...)
	cmd.Env = []string{"METALLB_NAMESPACE=" + namespace, "KUBECONFIG=" + k.kubeconfig(b, node, pod.Spec.ServiceAccountName)}
	fields := map[string]string{
		"metadata.name": pod.Name, "spec.nodeName": nodeName(node), "status.hostIP": node.Address.String(), "status.podIP": node.Address.String(),
	}
	for _, variable := range container.Env {
		if variable.ValueFrom != nil {
			variable.Value = fields[variable.ValueFrom.FieldRef.FieldPath]
		}
		cmd.Env = append(cmd.Env, variable.Name+"="+variable.Value)
	}
	log, err := os.Create(k.lab.LogPath(pod.Name))
	require.NoError(b, err)
	defer log.Close()
	cmd.Stdout, cmd.Stderr = log, log
	require.NoError(b, cmd.Start())
	kill = sync.OnceFunc(func() {
		cancel()
		require.EqualError(b, cmd.Wait(), "signal: killed", "%s ended by itself", pod.Name)
	})
	b.Cleanup(kill)
	lab.Eventually(b, patience, pod.Name+" to read its config", func() error {
		text, err := os.ReadFile(log.Name())
		if err == nil && !strings.Contains(string(text), "config reloaded") {
			return errors.New("its log does not say so")
		}
		return err
	})
	return kill
}

// kubeconfig names the node's own API server, and returns once that answers.
func (k *kubelet) kubeconfig(b *testing.B, node *lab.MetalMachine, account string) string {
	server := "https://" + netip.AddrPortFrom(node.Address, 6443).String()
	token := k.kubectl(b, "create", "token", account, "--server", server)
	authority := k.kubectl(b, "config", "view", "--raw", "-o", "jsonpath={.clusters[0].cluster.certificate-authority-data}")
	return k.write(b, "kubeconfig", fmt.Appendf(nil, `{"current-context": "pod",
		"contexts": [{"name": "pod", "context": {"cluster": "lab", "user": "pod"}}],
		"clusters": [{"name": "lab", "cluster": {"server": %q, "certificate-authority-data": %q}}],
		"users": [{"name": "pod", "user": {"token": %q}}]}`, server, authority, strings.TrimSpace(token)))
}
