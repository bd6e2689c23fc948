package lab

import (
	"net/netip"
	"slices"

	"github.com/hatalos/pulumi-hatalos/tests/lab/fabric"
	"github.com/hatalos/pulumi-hatalos/tests/lab/talos"
)

// registryCertificate is what real Talos must trust to pull its images.
var registryCertificate []byte

func hasRealTalos() bool { return current.Tools[talos.Files.Command()] != "" }

func serveRegistries() (err error) {
	if hasRealTalos() {
		registryCertificate, err = talos.ServeRegistries(currentFabric, current.Tools[talos.Files.Command()])
	}
	return err
}

func (l *Lab) realTalos() fabric.System {
	return talos.System{Files: l.Path(talos.Files), Cgroups: current.Cgroups, Trusted: registryCertificate}
}

// withLeases hands cards the addresses that DHCPv6 would give them, since the lab has no server for real Talos to ask.
func withLeases(nics []fabric.NIC) []fabric.NIC {
	nics = slices.Clone(nics)
	for i, nic := range nics {
		for _, address := range nic.DHCPv6 {
			nics[i].Addresses = append(slices.Clip(nics[i].Addresses), netip.PrefixFrom(address, address.BitLen()))
		}
	}
	return nics
}
