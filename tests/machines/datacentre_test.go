package machines

import (
	"path"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/tests/lab"
	"github.com/hatalos/pulumi-hatalos/tests/lab/machine"
	"github.com/hatalos/pulumi-hatalos/tests/lab/stack"
)

func dataCentre(t *testing.T) {
	t.Parallel()
	l := lab.New(t)
	first, second := l.Metal("10.20.1.0/24"), l.Metal("10.20.2.0/24")
	// The operator is each rack's gateway.
	require.NoError(t, l.Fabric.Operator.Sysctl("net/ipv4/ip_forward", "1"))
	boot := func(rack *lab.Metal, address string, secure bool) *lab.MetalMachine {
		m := rack.Add(address, func(h *lab.Hardware) {
			h.Spec.SecureBoot = secure
			h.Spec.Disks = []machine.Disk{{Path: "/dev/sda", SizeGiB: 8000, Model: "Archive"}, {Path: "/dev/sdb", SizeGiB: 240, Model: "BOSS-N1"}}
		})
		require.NoError(t, m.Start())
		m.WaitForTalosAPI(t)
		return m
	}
	controlPlane, gpu := boot(first, "10.20.1.201", false), boot(second, "10.20.2.201", true)
	boot(first, "10.20.1.202", false)
	boot(first, "10.20.1.203", false)
	s := stack.FromExample(t, l, "data-centre")
	refuses := func(t *testing.T, command, input, value string, want ...string) {
		t.Helper()
		defer s.Undoable(t)()
		s.SetInput(t, input, "%s", value)
		failure := s.Fails(t, command).Errors()
		for _, part := range want {
			assert.Contains(t, failure, part)
		}
	}

	refuses(t, "preview", "workers.0.extensions", "[nvidia-container-tolkit-production]",
		"workers[0].extensions: the Image Factory has no extension", "did you mean siderolabs/nvidia-container-toolkit-production?")
	refuses(t, "up", "controlPlanes.0.installDiskSelector", `{size: "> 100GB"}`, "installDiskSelector: it fits 2 disks of cp1", "Archive", "BOSS-N1")
	assert.Empty(t, details(t, controlPlane, machine.ConfigApplied))

	s.Up(t)
	clients := s.Cluster(t)
	assert.Equal(t, "10.20.1.11 10.20.1.12 10.20.1.13 10.20.2.21",
		clients.MustKubectl(t, "get", "nodes", "-o", `jsonpath={.items[*].status.addresses[?(@.type=="InternalIP")].address}`))
	for _, address := range []string{"10.20.1.11", "10.20.2.21"} {
		assert.Contains(t, clients.MustTalosctl(t, "--nodes", address, "get", "systemdisk"), "sdb")
	}
	shared, own := details(t, controlPlane, machine.Installed), details(t, gpu, machine.Installed)
	require.Len(t, own, 1)
	assert.Contains(t, own[0], "/metal-installer-secureboot/", "the machine booted with Secure Boot")
	assert.NotEqual(t, path.Base(shared[0]), path.Base(own[0]))
	s.Refresh(t, "--expect-no-changes")

	refuses(t, "preview", "configPatches.1", `"{}"`, "cp1 has formatted VolumeConfig[EPHEMERAL] and VolumeConfig[STATE] already")
	refuses(t, "preview", "configPatches.2", `"cluster: {network: {dnsDomain: other.local}}"`, "cp1 runs with another cluster.network.dnsDomain")

	s.SetInput(t, "workers.0.extensions", "[gvisor, nvidia-container-toolkit-production]")
	s.SetInput(t, "workers.0.kernelArgs", "null")
	assert.Contains(t, s.Up(t).Output, "gpu1: upgrade Talos to gain siderolabs/gvisor and lose siderolabs/nvidia-open-gpu-kernel-modules-production "+
		"and change its kernel arguments (drain and reboot")
	assert.Empty(t, details(t, controlPlane, machine.Upgrade))
	upgrades := details(t, gpu, machine.Upgrade)
	require.Len(t, upgrades, 1)
	assert.Contains(t, upgrades[0], "/metal-installer-secureboot/")

	boots := details(t, controlPlane, machine.Booted)
	for _, own := range []string{"controlPlanes.0.machines.0", "controlPlanes.0.machines.1", "workers.0.machines.0"} {
		s.SetInput(t, own+".maintenanceAddress", "null")
	}
	s.SetInput(t, "network.nodeCidrs.2", "10.20.3.0/24")
	applied := details(t, controlPlane, machine.ConfigApplied)
	s.Up(t, "--skip-preview")
	assert.Equal(t, boots, details(t, controlPlane, machine.Booted), "a third rack concerns no node")
	assert.Equal(t, applied, details(t, controlPlane, machine.ConfigApplied))
	s.RequireNoLeaks(t)
}
