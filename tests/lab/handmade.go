package lab

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/tests/lab/tools"
)

// Handmade is a cluster as talosctl's own guide makes it.
type Handmade struct {
	// Endpoint is a URL, and Flags are further ones of `talosctl gen config`.
	Endpoint               string
	Flags                  []string
	ControlPlanes, Workers []*MetalMachine
}

// BootNamed racks a machine that gets its host name from the network, and returns once it waits in maintenance mode.
func (r *Metal) BootNamed(t T, name, address string, changes ...func(*Hardware)) *MetalMachine {
	t.Helper()
	m := r.Add(address, append(changes, func(h *Hardware) { h.Spec.Hostname = name })...)
	require.NoError(t, m.Start())
	m.WaitForTalosAPI(t)
	return m
}

// Build configures machines that wait in maintenance mode, and returns once every Node is Ready.
func (h Handmade) Build(t T, l *Lab) *Cluster {
	t.Helper()
	dir, err := os.MkdirTemp(l.Dir, "handmade-")
	require.NoError(t, err)
	c := &Cluster{Kubeconfig: filepath.Join(dir, "kubeconfig"), Talosconfig: filepath.Join(dir, "talosconfig")}
	c.MustTalosctl(t, append([]string{"gen", "config", "Hand_Made", h.Endpoint, "--output", dir, "--force", "--kubernetes-version", tools.KubernetesVersion}, h.Flags...)...)
	endpoints := []string{"config", "endpoint"}
	for i, m := range slices.Concat(h.ControlPlanes, h.Workers) {
		role := "worker"
		if i < len(h.ControlPlanes) {
			role, endpoints = "controlplane", append(endpoints, m.Address.String())
		}
		c.MustTalosctl(t, "apply-config", "--insecure", "--nodes", m.Address.String(), "--file", filepath.Join(dir, role+".yaml"))
	}
	c.MustTalosctl(t, endpoints...)
	first := h.ControlPlanes[0].Address.String()
	for _, command := range [][]string{{"bootstrap"}, {"kubeconfig", c.Kubeconfig}} {
		Eventually(t, clientLimit, "talosctl "+command[0], func() error {
			_, err := c.Talosctl(append([]string{"--endpoints", first, "--nodes", first}, command...)...)
			return err
		})
	}
	Eventually(t, 2*clientLimit, "every Node to be Ready", func() error {
		nodes, err := c.Kubectl("get", "nodes")
		if strings.Count(nodes, " Ready ") != len(h.ControlPlanes)+len(h.Workers) {
			return errors.Join(err, errors.New(nodes))
		}
		return nil
	})
	return c
}
