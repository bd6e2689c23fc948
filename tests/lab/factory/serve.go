package factory

import (
	"net/netip"

	"github.com/hatalos/pulumi-hatalos/tests/lab/fabric"
)

// Host is the real factory's name, which the stand-in takes inside the lab.
const Host = "factory.talos.dev"

// Serve answers at https://factory.talos.dev in the operator's namespace until the process ends. It returns the
// certificate that clients must trust, in PEM.
func Serve(f *fabric.Fabric) ([]byte, error) {
	return f.ServeHTTPS(netip.MustParseAddr("127.0.0.80"), []string{Host}, Handler())
}
