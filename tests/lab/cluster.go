package lab

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/tests/lab/fabric"
)

const clientLimit = 5 * time.Minute

// Cluster runs the real kubectl and talosctl. An error holds what the client printed.
type Cluster struct {
	// Kubeconfig and Talosconfig are paths.
	Kubeconfig, Talosconfig string

	from *fabric.Namespace
}

// From returns clients that run on another host than the operator's.
func (c Cluster) From(host *fabric.Namespace) *Cluster {
	c.from = host
	return &c
}

// Kubectl returns kubectl's standard output. Requests time out after 10 s, unless args say otherwise.
func (c Cluster) Kubectl(args ...string) (string, error) {
	return c.run(clientLimit, "kubectl", append([]string{"--request-timeout=10s"}, args...))
}

// Talosctl returns talosctl's standard output.
func (c Cluster) Talosctl(args ...string) (string, error) {
	return c.TalosctlWithin(clientLimit, args...)
}

// TalosctlWithin is [Cluster.Talosctl] for a call that may meet silence.
func (c Cluster) TalosctlWithin(limit time.Duration, args ...string) (string, error) {
	return c.run(limit, "talosctl", args)
}

// MustKubectl is [Cluster.Kubectl] for a call that must succeed.
func (c Cluster) MustKubectl(t T, args ...string) string {
	t.Helper()
	out, err := c.Kubectl(args...)
	require.NoError(t, err)
	return out
}

// MustTalosctl is [Cluster.Talosctl] for a call that must succeed.
func (c Cluster) MustTalosctl(t T, args ...string) string {
	t.Helper()
	out, err := c.Talosctl(args...)
	require.NoError(t, err)
	return out
}

// NodeNames returns the names of the Kubernetes nodes, sorted.
func (c Cluster) NodeNames(t T) []string {
	t.Helper()
	return strings.Fields(c.MustKubectl(t, "get", "nodes", "-o", "jsonpath={.items[*].metadata.name}"))
}

// AwaitPods returns `kubectl get pods -A` once every pod is Running and ready.
func (c Cluster) AwaitPods(t T) (listing string) {
	t.Helper()
	const readyColumn, statusColumn = 2, 3
	Eventually(t, clientLimit, "every pod to run", func() (err error) {
		listing, err = c.Kubectl("get", "pods", "--all-namespaces")
		_, rows, _ := strings.Cut(listing, "\n")
		for row := range strings.Lines(rows) {
			fields := strings.Fields(row)
			if ready, all, _ := strings.Cut(fields[readyColumn], "/"); ready != all || fields[statusColumn] != "Running" {
				return errors.New(listing)
			}
		}
		return err
	})
	return listing
}

// EtcdMembers returns the hostnames of etcd's members as one control plane sees them, sorted.
func (c Cluster) EtcdMembers(t T, node string) []string {
	t.Helper()
	const hostnameColumn = 2
	var listing string
	// A control plane that proxies the call may still hold a connection from before the node lost power.
	Eventually(t, 30*time.Second, "etcd's members", func() (err error) {
		listing, err = c.Talosctl("-n", node, "etcd", "members")
		return err
	})
	var names []string
	for _, row := range strings.Split(strings.TrimSpace(listing), "\n")[1:] {
		names = append(names, strings.Fields(row)[hostnameColumn])
	}
	slices.Sort(names)
	return names
}

// KubePrismHosts returns where a node's KubePrism sends calls: the node's cluster endpoint, then localhost on a control
// plane, then every address of each control plane that it has discovered.
func (c Cluster) KubePrismHosts(t T, node string) []string {
	t.Helper()
	var resource struct {
		Spec struct{ Endpoints []struct{ Host string } }
	}
	require.NoError(t, json.Unmarshal([]byte(c.MustTalosctl(t, "-n", node, "get", "kubeprismendpoints", "-o", "json")), &resource))
	var hosts []string
	for _, endpoint := range resource.Spec.Endpoints {
		hosts = append(hosts, endpoint.Host)
	}
	return hosts
}

func (c Cluster) run(limit time.Duration, name string, args []string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), limit)
	defer cancel()
	cmd := exec.CommandContext(ctx, name, args...)
	if c.from != nil {
		cmd = c.from.Command(ctx, name, args...)
	}
	cmd.Env = append(os.Environ(), "KUBECONFIG="+c.Kubeconfig, "TALOSCONFIG="+c.Talosconfig)
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("%s %s: %w\n%s%s", name, strings.Join(args, " "), err, out, &stderr)
	}
	return string(out), err
}
