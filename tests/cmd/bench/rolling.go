package main

import (
	"fmt"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/tests/lab"
	"github.com/hatalos/pulumi-hatalos/tests/lab/demo"
	"github.com/hatalos/pulumi-hatalos/tests/lab/stack"
	"github.com/hatalos/pulumi-hatalos/tests/lab/traffic"
)

const (
	rollingTarget  = 2 * time.Second
	nextTalos      = "v1.12.7"
	nextKubernetes = "1.34.4"
)

// rollouts are the gaps during the upgrades of three control planes, and then during the removal of two.
type rollouts struct{ upgrade, kubernetes, scaleDown traffic.Gaps }

func rollOut(t lab.T, s *stack.Stack, c *cluster) (r rollouts) {
	deploy := func() { s.Up(t, "--skip-preview") }

	demo.Sayf("pulumi up of a Talos upgrade")
	s.SetInput(t, "talosVersion", nextTalos)
	s.SetInput(t, "workers.0.count", "0") // They serve no API, so upgrading them would only make the run longer.
	r.upgrade = traffic.GapsDuring(t, c.Cluster, deploy)

	demo.Sayf("pulumi up of a Kubernetes upgrade")
	s.SetInput(t, "kubernetesVersion", nextKubernetes)
	r.kubernetes = traffic.GapsDuring(t, c.Cluster, deploy)

	demo.Sayf("pulumi up from three control planes to one")
	s.SetInput(t, "controlPlanes.0.count", "1")
	r.scaleDown = traffic.GapsDuring(t, c.Cluster, deploy)
	return r
}

// rollOut takes the steps of Talos's manual, one node at a time.
func (b *baseline) rollOut(t lab.T, c *cluster) (r rollouts) {
	demo.Sayf("talosctl upgrade of the baseline")
	r.upgrade = traffic.GapsDuring(t, c.Cluster, func() {
		for _, n := range c.controlPlanes() {
			start := time.Now()
			c.request(t, n, "upgrade", "--image", "ghcr.io/siderolabs/installer:"+nextTalos)
			n.awaitAPIServer(t, start)
		}
	})

	demo.Sayf("talosctl upgrade-k8s of the baseline")
	r.kubernetes = traffic.GapsDuring(t, c.Cluster, func() {
		_, err := c.TalosctlWithin(patience, "upgrade-k8s", "--nodes", c.controlPlanes()[0].address, "--to", nextKubernetes)
		require.NoError(t, err)
	})

	demo.Sayf("talosctl reset and tofu apply, from three control planes to one")
	r.scaleDown = traffic.GapsDuring(t, c.Cluster, func() {
		for _, n := range c.controlPlanes()[1:] {
			c.request(t, n, "reset")
			require.Eventually(t, func() bool { return !n.Running() }, patience, time.Second/10, "%s to power off", n.name)
			lab.Eventually(t, patience, "the deletion of "+n.name, func() error {
				_, err := c.Kubectl("delete", "node", "--ignore-not-found", n.name)
				return err
			})
		}
		b.apply(t, "-var", "control_planes=1")
	})
	return r
}

// request repeats a command of talosctl until the node accepts it, which it does not while a member of etcd is down.
func (c *cluster) request(t lab.T, n node, command ...string) {
	lab.Eventually(t, patience, n.name+" to accept its "+command[0], func() error {
		_, err := c.Talosctl(append(command, "--nodes", n.address, "--wait=false")...)
		return err
	})
}

func (b *bench) reportRollouts(own, baseline rollouts) {
	b.add(rolling, fmt.Sprintf("Longest gap in API service during a rollout, behind Octavia; the target is under %s", rollingTarget),
		target(own.upgrade.Longest < rollingTarget, "Talos upgrade", "%s", own.upgrade),
		figure("baseline: `talosctl upgrade`", "%s", baseline.upgrade),
		target(own.kubernetes.Longest < rollingTarget, "Kubernetes upgrade", "%s", own.kubernetes),
		figure("baseline: `talosctl upgrade-k8s`", "%s", baseline.kubernetes),
		target(own.scaleDown.Longest < rollingTarget, "3 control planes to 1", "%s", own.scaleDown),
		figure("baseline: `talosctl reset`, `tofu apply`", "%s", baseline.scaleDown))
}
