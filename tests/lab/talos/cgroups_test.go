package talos

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestTheLabsGroupsGoBelowItsOwn(t *testing.T) {
	const hybrid = "3:cpu,cpuacct:/job\n2:memory:/\n1:name=systemd:/job\n0::/job\n"
	assert.Equal(t, Cgroups{"cpu,cpuacct": "/sys/fs/cgroup/cpu,cpuacct/job", "memory": "/sys/fs/cgroup/memory"}, parentsOf(hybrid, ""))
	assert.Equal(t, Cgroups{unified: "/sys/fs/cgroup/user.slice/a:b"}, parentsOf("0::/user.slice/a:b\n", ""))
	assert.Equal(t, Cgroups{unified: "/sys/fs/cgroup/hatalos"}, parentsOf("0::/\n", "/hatalos"))
}
