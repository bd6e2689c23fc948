package cluster

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/hatalos/pulumi-hatalos/internal/addons"
	"github.com/hatalos/pulumi-hatalos/internal/input"
	"github.com/hatalos/pulumi-hatalos/internal/machineconfig"
	"github.com/hatalos/pulumi-hatalos/internal/pki"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
	"github.com/hatalos/pulumi-hatalos/internal/problem"
	"github.com/hatalos/pulumi-hatalos/internal/talosversion"
	"github.com/hatalos/pulumi-hatalos/providers"
)

// Request is a cluster as the program wrote it.
type Request struct {
	plan.Request
	// Secrets is the text of the user's own bundle, if there is one.
	Secrets pulumi.StringInput
}

// Spec is a cluster's inputs, checked.
type Spec struct {
	Plan            *plan.Cluster
	blueprint       providers.Blueprint
	obstacles       plan.Obstacles
	suppliedSecrets input.Value[string]
	trial           trial
}

// trial is what rendering the configs with stand-in secrets has shown.
type trial struct {
	// diskPicked marks the metal machines whose patches choose the install disk.
	diskPicked map[*plan.Machine]bool
	// digest and patchProblems are for Guard.
	digest        string
	patchProblems map[talosversion.Contract][]problem.Problem
}

// Check adds every problem that can be found before anything exists.
func Check(in *providers.Inputs, backend providers.Backend, request Request) Spec {
	spec := Spec{Plan: plan.Build(&in.List, request.Request, backend.Describe()), suppliedSecrets: in.Text("secrets", request.Secrets)}
	spec.blueprint = backend.CheckCluster(in, spec.Plan)
	spec.obstacles = in.Obstacles
	addons.CheckVersions(&in.List, spec.Plan)

	if input.Given(spec.suppliedSecrets) && !spec.suppliedSecrets.Unknown {
		if _, err := pki.ParseBundle(spec.suppliedSecrets.V); err != nil {
			in.Addf("secrets", "%v", err)
		}
	} else if request.Secrets != nil && !spec.suppliedSecrets.Unknown {
		in.Warnf("secrets", "it is empty, so the cluster makes secrets of its own; if you meant to give a bundle, check its file or setting")
	}
	if spec.Plan.Lifecycle.Adopt && !input.Given(spec.suppliedSecrets) {
		in.Addf("secrets", "adopt requires it; give the cluster's own secrets.yaml, which `pulumi-resource-hatalos adopt` can write")
	}
	spec.trial = tryConfigs(in, spec.Plan)
	return spec
}

// tryConfigs renders trial configs. An upgraded cluster keeps an older contract, which only Guard
// knows; so patches that fail under the newest contract but pass under an older one are left to Guard.
func tryConfigs(in *providers.Inputs, c *plan.Cluster) (t trial) {
	newest := talosversion.NewestContract
	if c.Talos.Major != 0 {
		newest = talosversion.ContractFor(c.Talos)
	}
	if in.Err() != nil || len(in.Undecoded) > 0 {
		machineconfig.Trial(&in.List, c, newest)
		return t
	}

	t.patchProblems = map[talosversion.Contract][]problem.Problem{}
	for contract := newest; contract >= talosversion.Oldest; contract-- {
		var found problem.List
		configs := machineconfig.Trial(&found, c, contract)
		if found.Err() == nil {
			in.Warnings = append(in.Warnings, found.Warnings...)
			checkUserData(in, c, configs.Pools)
			t.diskPicked, t.digest = machineconfig.PatchedDisks(c, contract), digest(c, configs)
			return t
		}
		t.patchProblems[contract] = found.Problems
	}
	in.Problems = slices.Concat(in.Problems, t.patchProblems[newest])
	return t
}

func checkUserData(in *providers.Inputs, c *plan.Cluster, configs map[*plan.Pool]string) {
	limit := c.Platform.UserDataLimit
	for _, pool := range c.Pools {
		if _, err := providers.UserData("pool "+pool.Name, configs[pool], limit); limit > 0 && err != nil {
			in.Addf(pool.Path, "%v", err)
		}
	}
}

// digest sums up what the program asks of the nodes, and nothing of how it was typed. It is stored, so a setting adds
// to it only where the program has that setting.
func digest(cluster *plan.Cluster, configs machineconfig.Tried) string {
	e, l := cluster.Endpoint, cluster.Lifecycle
	text := fmt.Appendln(nil, cluster.Schematic.Contents().Extensions, e.Public, e.BootstrapVia, e.DNSName.V, e.ExtraSANs.Known())
	// After a recovery the other nodes must be brought back too.
	text = fmt.Appendln(text, l.Trigger, l.RestoreSnapshot, l.StartEmpty)
	for _, pool := range cluster.Pools {
		text = fmt.Appendln(text, configs.Pools[pool], pool.Labels, pool.Taints)
		if build := pool.Schematic; pool.OwnSchematic || !build.OnlyExtensions() {
			recipe, _ := build.Text() // Registering the schematic reports the error.
			text = fmt.Appendln(text, build.ID, recipe)
		}
	}
	for _, node := range cluster.Nodes {
		text = fmt.Appendln(text, node.Hostname)
		if m := node.Machine; m != nil {
			text = fmt.Appendln(text, m.Address.V, m.InstallDisk, m.MAC, m.Link)
			text = append(text, configs.Machines[m]...)
		}
	}
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:])
}
