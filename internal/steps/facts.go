package steps

import (
	"maps"
	"net/netip"
	"slices"
	"strconv"

	"github.com/hatalos/pulumi-hatalos/internal/plan"
	"github.com/hatalos/pulumi-hatalos/internal/problem"
)

// Facts are what a live cluster must keep, or may change only in steps.
type Facts struct {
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
}

// FrozenSetting is one setting that never changes.
type FrozenSetting struct {
	// Value is nil while unknown.
	Value  *string `json:"value"`
	Secret bool    `json:"secret,omitempty"`
	Why    string  `json:"why"`
	// OnceBuilt leaves the refusal to Rollout, since the platform keeps what it has built by itself.
	OnceBuilt bool `json:"onceBuilt,omitempty"`
	// Grows marks a number that may rise.
	Grows bool `json:"grows,omitempty"`
}

func (s FrozenSetting) follows(old string) bool {
	was, _ := strconv.Atoi(old) // These count only if the setting grows, and then they are numbers.
	is, _ := strconv.Atoi(*s.Value)
	return *s.Value == old || s.Grows && is > was
}

// SecretsIdentity tells one secrets bundle from another.
type SecretsIdentity struct {
	// Fingerprint is empty while unknown.
	Fingerprint string `json:"fingerprint"`
	// Lineage stays when the authorities are rotated.
	Lineage string `json:"lineage,omitempty"`
	// Supplied and Generated are both false only while the whole identity is unknown, or in the state of 0.1.
	Supplied  bool `json:"supplied"`
	Generated bool `json:"generated,omitempty"`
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

func (n GuardedNode) identity() string {
	if n.Address.IsValid() {
		return n.Address.String()
	}
	return n.Name
}

func (f *Facts) awaitsAddresses() bool {
	return slices.ContainsFunc(f.Nodes, func(node GuardedNode) bool { return node.Path != "" && !node.Address.IsValid() })
}

func checkSettings(problems *problem.List, old, next *Facts) {
	checkFrozen(problems, old, next)
	checkSecrets(problems, old.Secrets, next.Secrets)
	checkEndpoint(problems, old, next)
}

func checkFrozen(problems *problem.List, old, next *Facts) {
	for _, path := range slices.Sorted(maps.Keys(next.Frozen)) {
		was, is := old.Frozen[path], next.Frozen[path]
		if was.Value == nil || is.Value == nil || is.follows(*was.Value) {
			continue
		}
		fix := "set it back to " + *was.Value
		switch {
		case was.Secret:
			fix = "set it back"
		case *was.Value == "":
			fix = "remove it again"
		}
		problems.Addf(path, "it cannot change, because %s; %s, or build a new cluster (if this one never came up, run `pulumi destroy`)", is.Why, fix)
	}
}

func checkSecrets(problems *problem.List, old, next SecretsIdentity) {
	switch {
	case old.Supplied && !next.Supplied:
		problems.Addf("secrets", "without it the cluster would get new secrets, and its nodes would trust nobody; put the bundle back")
	case next.Fingerprint == "" || next.Fingerprint == old.Fingerprint:
	case next.Supplied && next.Lineage == old.Lineage:
		// The rollout goes on only if the nodes hold the new authorities.
	case old.Supplied:
		problems.Addf("secrets", "this is not the bundle that the cluster was built with, and its nodes would trust nobody; put that bundle back")
	default:
		problems.Addf("secrets", "these are not the secrets that were generated for the cluster, and its nodes would trust nobody; "+
			"remove the input, or pass the cluster's own secrets output")
	}
}

func checkEndpoint(problems *problem.List, old, next *Facts) {
	if old.Endpoint.Public && !next.Endpoint.Public {
		problems.Addf("endpoint.public", "turning it off would release the address in every kubeconfig and talosconfig; set it back, and narrow access instead")
	}
}

func checkNodes(problems *problem.List, old, next *Facts) {
	if next.awaitsAddresses() {
		return
	}
	wanted := map[string]GuardedNode{}
	for _, node := range next.Nodes {
		wanted[node.identity()] = node
	}

	controlPlaneStays := false
	for _, was := range old.Nodes {
		is, stays := wanted[was.identity()]
		switch {
		case stays && is.Role != was.Role:
			problems.Addf(is.Path, "%s is a %s, and a machine cannot change its role; remove it with metal.resetOnRemoval, then add it again", was.Name, was.Role)
		case stays && is.Name != was.Name:
			problems.Addf(is.Path+".hostname", "etcd and Kubernetes know this machine as %s; set hostname to that", was.Name)
		}
		controlPlaneStays = controlPlaneStays || stays && was.Role == plan.ControlPlane
	}
	if next.Endpoint.Kind.Named && !controlPlaneStays && len(old.Nodes) > 1 {
		problems.Addf("controlPlanes", "replacing them all at once would leave endpoint.dnsName pointing at none; keep one, update the record, then replace the last")
	}
}

// checkProtection refuses to lose a control plane.
func checkProtection(problems *problem.List, old, next *Facts) {
	for _, was := range old.Nodes {
		if was.Role == plan.ControlPlane && !next.awaitsAddresses() &&
			!slices.ContainsFunc(next.Nodes, func(is GuardedNode) bool { return is.identity() == was.identity() }) {
			problems.Addf("deletionProtection", "it guards the control plane %s, which this change removes; turn it off in a deployment of its own first", was.Name)
		}
	}
}
