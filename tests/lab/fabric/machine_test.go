package fabric_test

import (
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/tests/lab"
	"github.com/hatalos/pulumi-hatalos/tests/lab/fabric"
	"github.com/hatalos/pulumi-hatalos/tests/lab/machine"
)

// This node notes its process id on its disk at each boot, and powers off when the disk holds a file named halt.
const plainNode = `#!/bin/sh
cd "${1%.json}"
echo $$ >>boots
until [ -e halt ]; do sleep 0.1; done
`

func TestMachine(t *testing.T) {
	l := lab.New(t)
	program, disk := filepath.Join(l.Dir, "node"), filepath.Join(l.Dir, "disk")
	require.NoError(t, os.WriteFile(program, []byte(plainNode), 0o700))
	m := l.Fabric.NewMachine(fabric.MachineConfig{
		Name: "plain", System: fabric.Program(program), Spec: machine.Spec{Dir: disk}, Log: l.LogPath("plain"),
		NICs: []fabric.NIC{l.Metal("10.4.0.0/24").NIC("enp1s0", "10.4.0.2")},
	})
	boot := func(wantBoots string) {
		require.NoError(t, m.Start())
		require.Eventually(t, func() bool {
			boots, _ := os.ReadFile(filepath.Join(disk, "boots"))
			return string(boots) == wantBoots
		}, time.Minute, 20*time.Millisecond)
	}

	boot("1\n")
	listener, err := m.Namespace().Listen(netip.MustParseAddrPort("10.4.0.2:80"))
	require.NoError(t, err)
	conn, err := net.Dial("tcp", "10.4.0.2:80")
	require.NoError(t, err)
	defer conn.Close()
	require.NoError(t, m.PowerOff())
	require.NoError(t, listener.Close())
	require.NoError(t, conn.SetDeadline(time.Now().Add(300*time.Millisecond)))
	_, err = conn.Read(make([]byte, 1))
	assert.ErrorIs(t, err, os.ErrDeadlineExceeded, "a power cut sends no reset")

	boot("1\n1\n")
	require.NoError(t, m.Wipe())
	boot("1\n")
	require.NoError(t, os.WriteFile(filepath.Join(disk, "halt"), nil, 0o600))
	require.Eventually(t, func() bool { return !m.Running() }, time.Minute, 20*time.Millisecond)
}
