package components

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"

	"github.com/hatalos/pulumi-hatalos/internal/input"
	"github.com/hatalos/pulumi-hatalos/internal/machineconfig"
	"github.com/hatalos/pulumi-hatalos/internal/pki"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
	"github.com/hatalos/pulumi-hatalos/internal/plugin"
	"github.com/hatalos/pulumi-hatalos/internal/problem"
	"github.com/hatalos/pulumi-hatalos/internal/talosversion"
	"github.com/hatalos/pulumi-hatalos/providers"
)

// clusterSpec is a cluster's inputs, checked.
type clusterSpec struct {
	plan    *plan.Cluster
	backend providers.Backend
	// frozen are the backend's settings that must never change.
	frozen []providers.Frozen
	// suppliedSecrets is the text of the user's own bundle, if there is one.
	suppliedSecrets input.Value[string]
	protect         bool
	metal           MetalArgs
	// diskPicked marks the metal pools whose patches choose the install disk.
	diskPicked map[*plan.Pool]bool
	// digest and patchProblems are for Guard.
	digest        string
	patchProblems map[talosversion.Contract][]problem.Problem
}

// checkCluster adds every problem that can be found before anything exists.
func checkCluster(in *providers.Inputs, name string, args HATalosClusterArgs) *clusterSpec {
	if plugin.Oversized(&in.List, &args) {
		return nil
	}
	in.Tags = args.Tags
	backend, platform := platforms{openstack: args.OpenStack, aws: args.AWS, metal: args.Metal}.choose(in)
	spec := &clusterSpec{
		plan:            plan.Build(&in.List, args.request(in, name), platform),
		backend:         backend,
		suppliedSecrets: in.Text("secrets", args.Secrets),
		protect:         args.DeletionProtection,
		metal:           orZero(args.Metal),
	}
	if backend != nil {
		spec.frozen = backend.CheckCluster(in, spec.plan)
	}
	spec.checkAddons(in)
	if input.Given(spec.suppliedSecrets) && !spec.suppliedSecrets.Unknown {
		if _, err := pki.ParseBundle(spec.suppliedSecrets.V); err != nil {
			in.Addf("secrets", "%v", err)
		}
	} else if args.Secrets != nil && !spec.suppliedSecrets.Unknown {
		in.Warnf("secrets", "it is empty, so the cluster makes secrets of its own; if you meant to give a bundle, check its file or setting")
	}
	spec.tryConfigs(in)
	return spec
}

// tryConfigs renders trial configs. An upgraded cluster keeps an older contract, which only Guard
// knows; so patches that fail under the newest contract but pass under an older one are left to Guard.
func (s *clusterSpec) tryConfigs(in *providers.Inputs) {
	newest := talosversion.NewestContract
	if s.plan.Talos.Major != 0 {
		newest = talosversion.ContractFor(s.plan.Talos)
	}
	if in.Err() != nil || len(in.Undecoded) > 0 {
		machineconfig.Trial(&in.List, s.plan, newest)
		return
	}

	s.patchProblems = map[talosversion.Contract][]problem.Problem{}
	for contract := newest; contract >= talosversion.Oldest; contract-- {
		var found problem.List
		configs := machineconfig.Trial(&found, s.plan, contract)
		if found.Err() == nil {
			in.Warnings = append(in.Warnings, found.Warnings...)
			s.checkUserData(in, configs)
			s.findPickedDisks(contract)
			s.digest = digest(s.plan, configs)
			return
		}
		s.patchProblems[contract] = found.Problems
	}
	in.Problems = slices.Concat(in.Problems, s.patchProblems[newest])
}

func (s *clusterSpec) findPickedDisks(contract talosversion.Contract) {
	s.diskPicked = map[*plan.Pool]bool{}
	for _, node := range s.plan.Nodes {
		if _, tried := s.diskPicked[node.Pool]; !tried && node.Machine != nil {
			s.diskPicked[node.Pool] = machineconfig.PatchesPickDisk(s.plan, contract, node)
		}
	}
}

func (s *clusterSpec) checkUserData(in *providers.Inputs, configs map[*plan.Pool]string) {
	limit := s.plan.Platform.UserDataLimit
	for _, pool := range s.plan.Pools {
		if _, err := providers.UserData("pool "+pool.Name, configs[pool], limit); limit > 0 && err != nil {
			in.Addf(pool.Path, "%v", err)
		}
	}
}

// digest sums up what the program asks of the nodes, and nothing of how it was typed.
func digest(cluster *plan.Cluster, configs map[*plan.Pool]string) string {
	e, l := cluster.Endpoint, cluster.Lifecycle
	text := fmt.Appendln(nil, cluster.Extensions, e.Public, e.BootstrapVia, e.DNSName.V, e.ExtraSANs.Known())
	// After a recovery the other nodes must be brought back too.
	text = fmt.Appendln(text, l.Trigger, l.RestoreSnapshot, l.StartEmpty)
	for _, pool := range cluster.Pools {
		text = fmt.Appendln(text, configs[pool], pool.Labels, pool.Taints)
	}
	for _, node := range cluster.Nodes {
		text = fmt.Appendln(text, node.Hostname)
		if m := node.Machine; m != nil {
			text = fmt.Appendln(text, m.Address.V, m.InstallDisk, m.MAC, m.Link)
		}
	}
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:])
}
