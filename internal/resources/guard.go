package resources

import (
	"context"
	"maps"
	"net/netip"
	"slices"

	"github.com/hatalos/pulumi-hatalos/internal/plan"
	"github.com/hatalos/pulumi-hatalos/internal/plugin"
	"github.com/hatalos/pulumi-hatalos/internal/problem"
)

// Guard refuses, before anything else is touched, a change that would break a live cluster.
var Guard = plugin.Resource[GuardInputs, GuardOutputs]{
	Token: "hatalos:index:Guard",
	Check: checkGuard,
	Apply: func(_ context.Context, change *guardChange) (GuardOutputs, error) {
		memory := change.New.Memory
		return GuardOutputs{Contract: memory.Contract, Revision: memory.Revision, BootKubernetes: memory.BootKubernetes}, nil
	},
}

type guardChange = plugin.Change[GuardInputs, GuardOutputs]

// GuardInputs describe what a live cluster must keep, or may change only in steps.
type GuardInputs struct {
	// Frozen holds the settings that never change, by property path.
	Frozen map[string]FrozenSetting `json:"frozen"`
	// Versions are those that the program asks for.
	Versions plan.Versions `json:"versions"`
	// Secrets identifies the cluster's secrets without holding them.
	Secrets SecretsIdentity `json:"secrets"`
	// Endpoint holds the settings that may change only in some ways.
	Endpoint GuardedEndpoint `json:"endpoint"`
	// Nodes are the control planes, and the workers that have an address of the user's choice.
	Nodes []GuardedNode `json:"nodes"`
	// Protected is the cluster's deletionProtection.
	Protected bool `json:"protected"`
	// Digest changes with anything that the program asks of the nodes.
	Digest string `json:"digest"`
	// PatchProblems holds the faults that the patches have under some contracts but not all.
	PatchProblems map[plan.Contract][]problem.Problem `json:"patchProblems,omitempty"`
	// Memory is set by Guard itself.
	Memory GuardMemory `json:"memory,omitzero"`
}

// FrozenSetting is one setting that never changes.
type FrozenSetting struct {
	// Value is nil while unknown.
	Value  *string `json:"value"`
	Secret bool    `json:"secret,omitempty"`
	Why    string  `json:"why"`
}

// SecretsIdentity tells one secrets bundle from another.
type SecretsIdentity struct {
	// Fingerprint is empty while unknown.
	Fingerprint string `json:"fingerprint"`
	Supplied    bool   `json:"supplied"`
}

// GuardedEndpoint is the part of the endpoint that is not frozen, but not free either.
type GuardedEndpoint struct {
	Kind   plan.Kind `json:"kind"`
	Public bool      `json:"public"`
}

// GuardedNode is a node whose identity must hold.
type GuardedNode struct {
	Name string    `json:"name"`
	Role plan.Role `json:"role"`
	// Path and Address are set for a metal machine. The address is invalid while unknown.
	Path    string     `json:"path,omitempty"`
	Address netip.Addr `json:"address,omitzero"`
}

// GuardMemory is what Guard carries from one deployment to the next.
type GuardMemory struct {
	Contract plan.Contract `json:"contract"`
	Revision int           `json:"revision"`
	// EarlierVersions were asked for before the current minor versions, and may still be what the nodes run.
	EarlierVersions plan.Versions `json:"earlierVersions"`
	// BootKubernetes lasts from a minor upgrade to the next edit, so that a rerun still has it.
	BootKubernetes string `json:"bootKubernetes,omitempty"`
}

// GuardOutputs tell the rest of the cluster what Guard remembers.
type GuardOutputs struct {
	// Contract is the Talos config format, fixed when the cluster was created.
	Contract plan.Contract `json:"contract"`
	// Revision counts the edits that concern the nodes. Undoing an edit counts too, so that
	// Rollout also runs to repair a change that failed halfway.
	Revision int `json:"revision"`
	// BootKubernetes is the version that an upgrade is leaving, for new machines to boot with. It is usually empty.
	BootKubernetes string `json:"bootKubernetes"`
}

func checkGuard(change *guardChange, problems *problem.List) {
	old, next := change.Old, &change.New
	next.Memory = GuardMemory{Contract: plan.ContractFor(next.Versions.Talos), Revision: 1, EarlierVersions: next.Versions}
	if old != nil {
		next.Memory = remember(old, next)
		checkFrozen(problems, old, next)
		checkVersions(problems, old, next)
		checkSecrets(problems, old.Secrets, next.Secrets)
		checkEndpoint(problems, old, next)
		checkNodes(problems, old, next)
	}
	problems.Problems = append(problems.Problems, next.PatchProblems[next.Memory.Contract]...)
}

func remember(old, next *GuardInputs) GuardMemory {
	memory := old.Memory
	if next.Digest != old.Digest {
		memory.Revision++
		memory.BootKubernetes = ""
	}
	if next.Versions.Kubernetes.Minor > old.Versions.Kubernetes.Minor {
		memory.BootKubernetes = old.Versions.Kubernetes.String()
	}
	if next.Versions.Talos.Minor != old.Versions.Talos.Minor || next.Versions.Kubernetes.Minor != old.Versions.Kubernetes.Minor {
		memory.EarlierVersions = old.Versions
	}
	return memory
}

func checkFrozen(problems *problem.List, old, next *GuardInputs) {
	for _, path := range slices.Sorted(maps.Keys(next.Frozen)) {
		was, is := old.Frozen[path], next.Frozen[path]
		if was.Value == nil || is.Value == nil || *was.Value == *is.Value {
			continue
		}
		fix := "set it back to " + *was.Value
		switch {
		case was.Secret:
			fix = "set it back"
		case *was.Value == "":
			fix = "remove it again"
		}
		problems.Addf(path, "it cannot change, because %s; %s, or build a new cluster (if this one never came up: reset any metal machines, and run `pulumi destroy`)", is.Why, fix)
	}
}

// checkVersions cannot tell whether the last rollout finished, so it admits a step from the earlier
// versions too. Rollout knows, and has the last word.
func checkVersions(problems *problem.List, old, next *GuardInputs) {
	var fromLatest, fromEarlier problem.List
	plan.CheckVersionStep(&fromLatest, old.Versions, next.Versions)
	plan.CheckVersionStep(&fromEarlier, old.Memory.EarlierVersions, next.Versions)
	if fromEarlier.Err() != nil {
		problems.Problems = append(problems.Problems, fromLatest.Problems...)
	}
	if contract := old.Memory.Contract; plan.ContractFor(next.Versions.Talos) < contract {
		problems.Addf("talosVersion", "the cluster's configs have the %s format, which Talos %s cannot read; use %s or later", contract, next.Versions.Talos, contract)
	}
}

func checkSecrets(problems *problem.List, old, next SecretsIdentity) {
	switch {
	case old.Supplied && !next.Supplied:
		problems.Addf("secrets", "without it the cluster would get new secrets, and its nodes would trust nobody; put the bundle back")
	case next.Fingerprint == "" || next.Fingerprint == old.Fingerprint:
	case old.Supplied:
		problems.Addf("secrets", "this is not the bundle that the cluster was built with, and its nodes would trust nobody; put that bundle back")
	default:
		problems.Addf("secrets", "these are not the secrets that were generated for the cluster, and its nodes would trust nobody; "+
			"remove the input, or pass the cluster's own secrets output")
	}
}

func checkEndpoint(problems *problem.List, old, next *GuardInputs) {
	if old.Endpoint.Public && !next.Endpoint.Public {
		problems.Addf("endpoint.public", "turning it off would release the address in every kubeconfig and talosconfig; set it back, and narrow access instead")
	}
}

func checkNodes(problems *problem.List, old, next *GuardInputs) {
	if slices.ContainsFunc(next.Nodes, func(node GuardedNode) bool { return node.Path != "" && !node.Address.IsValid() }) {
		return // checked once the addresses are known
	}
	identity := func(node GuardedNode) string {
		if node.Address.IsValid() {
			return node.Address.String()
		}
		return node.Name
	}
	wanted := map[string]GuardedNode{}
	for _, node := range next.Nodes {
		wanted[identity(node)] = node
	}

	controlPlaneStays := false
	for _, was := range old.Nodes {
		is, stays := wanted[identity(was)]
		switch {
		case stays && is.Role != was.Role:
			problems.Addf(is.Path, "%s is a %s, and a machine cannot change its role; remove it with metal.resetOnRemoval, then add it again", was.Name, was.Role)
		case stays && is.Name != was.Name:
			problems.Addf(is.Path+".hostname", "etcd and Kubernetes know this machine as %s; set hostname to that", was.Name)
		case !stays && was.Role == plan.ControlPlane && old.Protected:
			problems.Addf("deletionProtection", "it guards the control plane %s, which this change removes; turn it off in a deployment of its own first", was.Name)
		}
		controlPlaneStays = controlPlaneStays || stays && was.Role == plan.ControlPlane
	}
	if next.Endpoint.Kind == plan.DNS && !controlPlaneStays && len(old.Nodes) > 1 {
		problems.Addf("controlPlanes", "replacing them all at once would leave endpoint.dnsName pointing at none; keep one, update the record, then replace the last")
	}
}
