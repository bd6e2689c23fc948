package machineconfig

import (
	"cmp"
	"encoding/pem"
	"errors"
	"math/rand/v2"
	"net/netip"

	talosx509 "github.com/siderolabs/crypto/x509"
	"github.com/siderolabs/talos/pkg/machinery/config/generate/secrets"

	"github.com/hatalos/pulumi-hatalos/internal/plan"
	"github.com/hatalos/pulumi-hatalos/internal/problem"
	"github.com/hatalos/pulumi-hatalos/internal/talosversion"
)

const standInMAC = "02:00:00:00:00:01"

var standInAddress = netip.MustParseAddr("192.0.2.1")

// Trial renders the first node of each pool, and its first that names a disk, with stand-ins for the secrets and
// addresses, which a first preview does not have. That finds the patches' faults before anything is created.
// The configs are the same for the same plan, and about as large as the real ones.
func Trial(problems *problem.List, cluster *plan.Cluster, contract talosversion.Contract) map[*plan.Pool]string {
	trial := trialOf(cluster, contract)
	configs, diskTried := map[*plan.Pool]string{}, map[*plan.Pool]bool{}
	for _, node := range cluster.Nodes {
		_, tried := configs[node.Pool]
		namesDisk := node.Machine != nil && node.Machine.DiskNamed
		if tried && (!namesDisk || diskTried[node.Pool] || problems.Err() != nil) {
			continue
		}
		diskTried[node.Pool] = namesDisk
		facts := Node{Plan: node, Address: standInAddress}
		if node.Pool.Placement != nil {
			facts.Link.MAC = standInMAC
		}
		config, err := trial.Render(facts)
		if refusal, ok := errors.AsType[*problem.Error](err); ok {
			for _, p := range refusal.Problems {
				problems.Addf(p.Path, "%s", p.Reason)
			}
		} else if err != nil && problems.Err() == nil {
			// Otherwise the plan is incomplete, for a reason that is reported already.
			problems.Addf(node.Pool.Path, "%v", err)
		}
		if tried {
			continue
		}
		configs[node.Pool] = config
		if NeedsFallback(cluster, node.Pool) && len(cluster.ControlPlanes()) > 1 && lacksKubePrism(config) {
			problems.Warnf(node.Pool.Path, "a patch turns KubePrism off, so these workers reach the API through the VIP alone; "+
				"if its holder crashes, they turn NotReady and their pods leave their Services for about a minute")
		}
	}
	return configs
}

// StandInSecrets returns a fixed bundle of noise, with parts as long as real ones.
func StandInSecrets() *secrets.Bundle {
	source := rand.NewChaCha8([32]byte{})
	noise := func(size int) []byte {
		bytes := make([]byte, size)
		_, _ = source.Read(bytes) // it never fails
		return pem.EncodeToMemory(&pem.Block{Type: "STAND-IN", Bytes: bytes})
	}
	authority := func() *talosx509.PEMEncodedCertificateAndKey {
		return &talosx509.PEMEncodedCertificateAndKey{Crt: noise(300), Key: noise(120)}
	}
	return &secrets.Bundle{
		Cluster:    &secrets.Cluster{ID: "stand-in", Secret: "stand-in"},
		Secrets:    &secrets.Secrets{BootstrapToken: "standi.nstandinstandins", SecretboxEncryptionSecret: "stand-in"},
		TrustdInfo: &secrets.TrustdInfo{Token: "stand-in"},
		Certs: &secrets.Certs{
			OS: authority(), K8s: authority(), K8sAggregator: authority(), Etcd: authority(),
			K8sServiceAccount: &talosx509.PEMEncodedKey{Key: noise(2350)},
		},
	}
}

// PatchesPickDisk reports whether the patches of a metal node choose its install disk, be it the one that stands in.
func PatchesPickDisk(cluster *plan.Cluster, contract talosversion.Contract, node plan.Node) bool {
	machine := *node.Machine
	machine.InstallDisk, node.Machine = "/dev/stand-in", &machine
	cfg, err := trialOf(cluster, contract).patched(Node{Plan: node, Address: standInAddress})
	return err == nil && overridesDisk(cfg, machine.InstallDisk) // Trial has reported any error.
}

func trialOf(cluster *plan.Cluster, contract talosversion.Contract) Cluster {
	trial := Cluster{
		Plan:      cluster,
		Contract:  contract,
		Secrets:   StandInSecrets(),
		Endpoint:  Endpoint{URL: "https://endpoint.invalid:6443", SANs: []string{"endpoint.invalid"}},
		Schematic: EmptySchematic,
	}
	if cluster.Endpoint.Kind.Shared {
		trial.Endpoint.VIP = cmp.Or(cluster.Endpoint.VIP.V, standInAddress.Next())
	}
	return trial
}
