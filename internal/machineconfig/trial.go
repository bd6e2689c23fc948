package machineconfig

import (
	"cmp"
	"encoding/pem"
	"errors"
	"math/rand/v2"
	"net/netip"
	"slices"
	"strings"

	talosx509 "github.com/siderolabs/crypto/x509"
	"github.com/siderolabs/talos/pkg/machinery/config"
	"github.com/siderolabs/talos/pkg/machinery/config/generate/secrets"

	"github.com/hatalos/pulumi-hatalos/internal/input"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
	"github.com/hatalos/pulumi-hatalos/internal/problem"
	"github.com/hatalos/pulumi-hatalos/internal/talosversion"
)

const standInMAC = "02:00:00:00:00:01"

var standInAddress = netip.MustParseAddr("192.0.2.1")

// Tried holds configs with stand-ins, which are the same for the same plan, and about as large as the real ones.
type Tried struct {
	// Pools has the config of each pool's first node, and Machines that of each machine with settings of its own.
	Pools    map[*plan.Pool]string
	Machines map[*plan.Machine]string
}

// Trial renders configs with stand-ins for the secrets and addresses, which a first preview does not have. That finds
// the patches' faults before anything is created.
func Trial(problems *problem.List, cluster *plan.Cluster, contract talosversion.Contract) Tried {
	trial, book := trialOf(cluster, contract), addressBook{}
	trial.warnings = problems
	tried := Tried{Pools: map[*plan.Pool]string{}, Machines: map[*plan.Machine]string{}}
	for _, node := range worthTrying(cluster) {
		_, seen := tried.Pools[node.Pool]
		if problems.Full() || seen && problems.Has(node.Pool.Path+".configPatches") || seen && problems.Has("configPatches") {
			continue
		}
		facts := Node{Plan: node, Address: standInAddress}
		if node.Pool.Placement != nil {
			facts.Link.MAC = standInMAC
		}
		text, err := trial.render(facts, func(c Cluster, facts Node) (config.Provider, error) {
			cfg, err := c.patched(facts)
			if err == nil {
				book.enter(problems, cfg, node)
				warnWithoutKubePrism(problems, cluster, node.Pool, cfg)
				warnOfShutPorts(problems, cluster, node.Pool, cfg)
			}
			return cfg, err
		})
		if refusal, ok := errors.AsType[*problem.Error](err); ok {
			for _, p := range refusal.Problems {
				problems.Addf(p.Path, "%s", p.Reason)
			}
		} else if err != nil && problems.Err() == nil {
			// Otherwise the plan is incomplete, for a reason that is reported already.
			problems.Addf(node.Pool.Path, "%v", err)
		}
		if !seen {
			tried.Pools[node.Pool] = text
		}
		if hasOwnSettings(node) {
			tried.Machines[node.Machine] = text
		}
	}
	return tried
}

// worthTrying returns the machines with settings of their own, and two of each other sort of node in a pool. The second
// shows a patch that suits only one.
func worthTrying(cluster *plan.Cluster) (nodes []plan.Node) {
	type sort struct {
		pool      *plan.Pool
		namesDisk bool
	}
	counts := map[sort]int{}
	for _, node := range cluster.Nodes {
		if hasOwnSettings(node) {
			nodes = append(nodes, node)
			continue
		}
		own := sort{node.Pool, orZero(node.Machine).DiskNamed}
		if counts[own]++; counts[own] == 1 || counts[own] == 2 && len(cluster.PatchesOf(node)) > 0 {
			nodes = append(nodes, node)
		}
	}
	return nodes
}

func hasOwnSettings(node plan.Node) bool {
	m := orZero(node.Machine)
	return len(m.Patches) > 0 || input.Given(m.MaintenanceAddress) || m.DiskSelector != nil
}

func warnWithoutKubePrism(problems *problem.List, cluster *plan.Cluster, pool *plan.Pool, cfg config.Provider) {
	if NeedsFallback(cluster, pool) && len(cluster.ControlPlanes()) > 1 && !cfg.Machine().Features().KubePrism().Enabled() {
		problems.Warnf(pool.Path, "a patch turns KubePrism off, so these workers reach the API through the VIP alone; "+
			"if its holder crashes, they turn NotReady and their pods leave their Services for about a minute")
	}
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

// PatchedDisks returns the metal machines whose patches choose the install disk, be it the one that stands in.
func PatchedDisks(cluster *plan.Cluster, contract talosversion.Contract) map[*plan.Machine]bool {
	mayPick := func(patch plan.Patch) bool { return strings.Contains(patch.Text.V, "install") }
	picks := func(node plan.Node) bool {
		node.Machine = new(*node.Machine)
		node.Machine.InstallDisk = "/dev/stand-in"
		cfg, err := trialOf(cluster, contract).patched(Node{Plan: node, Address: standInAddress})
		return err == nil && overridesDisk(cfg, node.Machine) // Trial has reported any error.
	}
	picked, byPool := map[*plan.Machine]bool{}, map[*plan.Pool]bool{}
	for _, node := range cluster.Nodes {
		m := node.Machine
		if m == nil || m.DiskNamed {
			continue
		}
		if slices.ContainsFunc(m.Patches, mayPick) {
			picked[m] = picks(node)
			continue
		}
		if _, known := byPool[node.Pool]; !known {
			byPool[node.Pool] = slices.ContainsFunc(cluster.PatchesOf(node), mayPick) && picks(node)
		}
		picked[m] = byPool[node.Pool]
	}
	return picked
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
