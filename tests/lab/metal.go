package lab

import (
	"fmt"
	"net"
	"net/netip"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/tests/lab/fabric"
	"github.com/hatalos/pulumi-hatalos/tests/lab/machine"
	"github.com/hatalos/pulumi-hatalos/tests/lab/tools"
)

// Metal is a rack: one switch, with the operator on the subnet's first address.
type Metal struct {
	Switch   *fabric.Switch
	Subnet   netip.Prefix
	Operator netip.Addr

	// ipv6 is the second subnet of a dual-stack rack.
	ipv6 netip.Prefix
	lab  *Lab
}

// Metal makes an empty rack on a subnet, such as 192.168.10.0/24.
func (l *Lab) Metal(subnet string) *Metal {
	l.t.Helper()
	return l.newRack(netip.MustParsePrefix(subnet), netip.Prefix{})
}

// DualStackMetal makes a rack whose hosts also have an IPv6 address, as from SLAAC. See [Metal.IPv6].
func (l *Lab) DualStackMetal(ipv4, ipv6 string) *Metal {
	l.t.Helper()
	return l.newRack(netip.MustParsePrefix(ipv4), netip.MustParsePrefix(ipv6))
}

// IPv6 returns the other address of a host in a dual-stack rack, which ends in the same byte.
func (r *Metal) IPv6(ipv4 netip.Addr) netip.Addr {
	address := r.ipv6.Addr().As16()
	address[15] = ipv4.As4()[3]
	return netip.AddrFrom16(address)
}

func (l *Lab) newRack(subnet, ipv6 netip.Prefix) *Metal {
	l.t.Helper()
	network, err := l.Fabric.NewSwitch("rack " + subnet.String())
	require.NoError(l.t, err)
	rack := &Metal{Switch: network, Subnet: subnet, Operator: subnet.Addr().Next(), ipv6: ipv6, lab: l}
	port := network.NewPort()
	uplink := rack.NIC(fmt.Sprintf("rack%x", []byte(port.MAC()[3:])), rack.Operator.String())
	require.NoError(l.t, l.Fabric.Operator.Plug(uplink))
	l.t.Cleanup(func() {
		require.NoError(l.t, uplink.Port.Unplug())
		require.NoError(l.t, network.Close())
	})
	return rack
}

// NIC returns a card in a new port of the rack's switch.
func (r *Metal) NIC(name, address string) fabric.NIC {
	own := netip.MustParseAddr(address)
	nic := fabric.NIC{Port: r.Switch.NewPort(), Name: name, Addresses: []netip.Prefix{netip.PrefixFrom(own, r.Subnet.Bits())}}
	if r.ipv6.IsValid() {
		nic.Addresses = append(nic.Addresses, netip.PrefixFrom(r.IPv6(own), r.ipv6.Bits()))
	}
	return nic
}

// MetalMachine is a machine in a rack.
type MetalMachine struct {
	*fabric.Machine
	Address netip.Addr
	// Port is where its card on the rack's subnet is plugged in.
	Port *fabric.Port
}

// Hardware is what a machine in a rack is made of.
type Hardware struct {
	Spec machine.Spec
	// NICs starts with the card on the rack's subnet, enp1s0.
	NICs []fabric.NIC
}

// Add racks a machine that is powered off, with an empty disk and the lab's version of Talos to boot from.
func (r *Metal) Add(address string, changes ...func(*Hardware)) *MetalMachine {
	nic := r.NIC("enp1s0", address)
	nic.Routes = []fabric.Route{fabric.DefaultRoute(r.Operator)}
	hardware := Hardware{
		Spec: machine.Spec{Platform: machine.Metal, Image: machine.Image{Version: "v" + tools.TalosVersion}},
		NICs: []fabric.NIC{nic},
	}
	for _, change := range changes {
		change(&hardware)
	}
	return &MetalMachine{
		Machine: r.lab.NewMachine(address, hardware.Spec, hardware.NICs...),
		Address: netip.MustParseAddr(address),
		Port:    nic.Port,
	}
}

// Boot racks a machine for each address, and returns once all wait in maintenance mode.
func (r *Metal) Boot(t T, addresses ...string) []*MetalMachine {
	t.Helper()
	machines := make([]*MetalMachine, len(addresses))
	for i, address := range addresses {
		machines[i] = r.Add(address)
		require.NoError(t, machines[i].Start())
	}
	for _, m := range machines {
		m.WaitForTalosAPI(t)
	}
	return machines
}

// WaitForTalosAPI returns once the machine listens on port 50000.
func (m *MetalMachine) WaitForTalosAPI(t T) {
	t.Helper()
	Eventually(t, 2*time.Minute, "the Talos API of "+m.Name(), func() error {
		conn, err := net.DialTimeout("tcp", netip.AddrPortFrom(m.Address, 50000).String(), time.Second)
		if err != nil {
			return err
		}
		return conn.Close()
	})
}

// HolderOf returns the one machine that has an address, such as a VIP, on one of its links.
func HolderOf(t T, address netip.Addr, machines []*MetalMachine) *MetalMachine {
	t.Helper()
	var holders []*MetalMachine
	for _, m := range machines {
		if ns := m.Namespace(); ns != nil {
			out, err := ns.Command(t.Context(), "ip", "-oneline", "address", "show", "to", address.String()).Output()
			require.NoError(t, err)
			if len(out) > 0 {
				holders = append(holders, m)
			}
		}
	}
	require.Len(t, holders, 1, "machines that hold %s", address)
	return holders[0]
}
