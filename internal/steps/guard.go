package steps

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"k8s.io/utils/ptr"

	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/bucket"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/desired"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/observe"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/snapshot"
	"github.com/hatalos/pulumi-hatalos/internal/pki"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
	"github.com/hatalos/pulumi-hatalos/internal/plugin"
	"github.com/hatalos/pulumi-hatalos/internal/problem"
	"github.com/hatalos/pulumi-hatalos/internal/talosversion"
)

// Guard refuses, before a cloud is touched, a change that would break a live cluster. It knows only what was asked
// for, so all that can wait is left to [Rollout], which knows what was built.
var Guard = plugin.Resource[GuardInputs, GuardOutputs]{
	Token:  "hatalos:index:Guard",
	Check:  checkGuard,
	Refuse: keepSecrets,
	Apply:  applyGuard,
	Read:   readGuard,

	Incidental: []string{"obstacles"},
}

type guardChange = plugin.Change[GuardInputs, GuardOutputs]

// GuardInputs describe what a live cluster must keep, or may change only in steps.
type GuardInputs struct {
	Facts
	// Metal says that nothing is built before the nodes are called.
	Metal bool `json:"metal,omitempty"`
	// Authorities are those of the bundle. They are set for a rotation, and on metal with the user's secrets, where the
	// machines may belong to the cluster already.
	Authorities *pki.Authorities `json:"authorities,omitempty" schema:"secret"`
	// Rotate has the program's texts of that name.
	Rotate plan.Rotate `json:"rotate"`
	// Restore is set while the program has recovery.snapshot.
	Restore *Restore `json:"restore,omitempty"`
	// Digest changes with anything that the program asks of the nodes.
	Digest string `json:"digest"`
	// PatchProblems holds the faults that the patches have under some contracts but not all.
	PatchProblems map[talosversion.Contract][]problem.Problem `json:"patchProblems,omitempty"`
	// Shapes are those of the machines on a cloud, by their nodes' keys.
	Shapes map[string]plan.Shape `json:"shapes,omitempty"`
	// Obstacles are what the cloud cannot make today.
	Obstacles plan.Obstacles `json:"obstacles,omitempty"`
	// Memory is set by Guard itself.
	Memory GuardMemory `json:"memory,omitzero"`
}

// Restore is a snapshot, and what it must have of the cluster's secrets.
type Restore struct {
	Snapshot string `json:"snapshot"`
	// TokenID is empty while unknown.
	TokenID string `json:"tokenId"`
	// Bucket has the snapshot, unless that is a local file.
	Bucket bucket.Bucket `json:"bucket,omitzero"`
}

// GuardMemory is what Guard carries from one deployment to the next.
type GuardMemory struct {
	Revision int `json:"revision"`
	// EarlierVersions were asked for before the current minor versions, and may still be what the nodes run.
	EarlierVersions plan.Versions `json:"earlierVersions"`
	// BootKubernetes lasts from a minor upgrade to the next edit, so that a rerun still has it.
	BootKubernetes string  `json:"bootKubernetes,omitempty"`
	Resizes        Resizes `json:"resizes,omitzero"`
}

// GuardOutputs tell the rest of the cluster what Guard remembers. What is nil is unknown.
type GuardOutputs struct {
	// Contract is the Talos config format, fixed when the cluster was created.
	Contract *talosversion.Contract `json:"contract"`
	// Stack tells this stack from another with the same secrets.
	Stack *string `json:"stack"`
	// Revision counts the edits that concern the nodes. Undoing an edit counts too, so that
	// Rollout also runs to repair a change that failed halfway.
	Revision int `json:"revision"`
	// BootKubernetes is the version that an upgrade is leaving, for new machines to boot with. It is usually empty.
	BootKubernetes string `json:"bootKubernetes"`
	// FirstFingerprint is the start of the secrets' fingerprint before their first rotation. It is empty until then.
	FirstFingerprint string `json:"firstFingerprint"`
	// Rotations hold the new keys of a rotation, so that the state has them before any node does.
	Rotations *pki.Rotations `json:"rotations" schema:"secret"`
	// Resizes say which nodes need a step before their machines.
	Resizes Resizes `json:"resizes"`
}

// ShortFingerprint is how much of a fingerprint goes into names.
const ShortFingerprint = 8

func checkGuard(change *guardChange, problems *problem.List) {
	old, next := change.Old, &change.New
	checkRestore(problems, old, next)
	checkObstacles(change, problems)
	if old == nil {
		next.Memory = GuardMemory{Revision: 1, EarlierVersions: next.Versions}
		return
	}
	next.Memory = remember(old, next, !slices.Contains(change.Unknown, "shapes"))
	if len(old.Shapes) > 0 && slices.Contains(change.Unknown, "shapes") {
		change.Warn("a pool's size is not known yet; if it turns out to be another, the deployment rebuilds that pool's machines, one at a time")
	}
	// The state of 0.1 has no lineage, and its Rollout no facts.
	rolloutKnows := old.Secrets.Lineage != ""
	if !rolloutKnows || !old.Metal || !next.Metal {
		early := next.Facts
		early.Frozen = maps.Clone(early.Frozen)
		maps.DeleteFunc(early.Frozen, func(_ string, setting FrozenSetting) bool { return setting.OnceBuilt })
		checkSettings(problems, &old.Facts, &early)
		checkVersions(problems, old, next)
	}
	if !rolloutKnows {
		checkNodes(problems, &old.Facts, &next.Facts)
	}
	if old.Protected && (!next.Protected || !rolloutKnows) {
		checkProtection(problems, &old.Facts, &next.Facts)
	}
}

func remember(old, next *GuardInputs, shapesKnown bool) GuardMemory {
	memory := old.Memory
	if shapesKnown {
		memory.Resizes = memory.Resizes.after(old.Shapes, next.Shapes)
	}
	if next.Digest != old.Digest || memory.Resizes.Count != old.Memory.Resizes.Count {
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

// checkVersions cannot tell whether the last rollout finished, so it admits a step from the earlier
// versions too. Rollout knows, and has the last word.
func checkVersions(problems *problem.List, old, next *GuardInputs) {
	var fromLatest, fromEarlier problem.List
	plan.CheckVersionStep(&fromLatest, old.Versions, next.Versions)
	plan.CheckVersionStep(&fromEarlier, old.Memory.EarlierVersions, next.Versions)
	if fromEarlier.Err() != nil {
		problems.Problems = append(problems.Problems, fromLatest.Problems...)
	}
}

// checkRestore comes before any machine is made with secrets that cannot read the snapshot.
func checkRestore(problems *problem.List, old, next *GuardInputs) {
	const fix = "pass the secrets output of the cluster that it was taken from"
	switch restore := next.Restore; {
	case restore == nil || old != nil && old.Restore != nil && *old.Restore == *restore:
	case old == nil && !next.Secrets.Supplied:
		problems.Addf("secrets", "a new cluster makes new secrets, which cannot read recovery.snapshot; "+fix)
	case restore.TokenID != "" && restore.Bucket == (bucket.Bucket{}) && snapshot.IsOfAnotherCluster(restore.Snapshot, restore.TokenID):
		problems.Addf("secrets", "recovery.snapshot is of a cluster with other secrets, so these cannot read it; "+fix)
	}
}

// findSnapshot is checkRestore for a bucket, which takes a call.
func findSnapshot(ctx context.Context, change *guardChange) error {
	restore := change.New.Restore
	asked := restore != nil && (change.Old == nil || change.Old.Restore == nil || change.Old.Restore.Snapshot != restore.Snapshot)
	if !asked || restore.Bucket.URL == "" || slices.Contains(change.Unknown, "restore") {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, 3*time.Minute)
	defer cancel()
	source, err := snapshot.Find(ctx, restore.Snapshot, &restore.Bucket)
	if err != nil {
		return fmt.Errorf("recovery.snapshot: %w", err)
	}
	change.Info("recovery.snapshot is " + source.Name)
	return nil
}

// keepSecrets is asked before the generated secrets are deleted to be replaced.
func keepSecrets(change *guardChange, problems *problem.List) {
	next := change.New.Secrets
	if slices.Contains(change.Unknown, "secrets") && !next.Supplied && !next.Generated && !change.Old.Secrets.Supplied {
		problems.Addf("secrets", "this would replace the cluster's secrets, and its nodes would trust nobody; leave them out of --replace")
	}
}

func applyGuard(ctx context.Context, change *guardChange) (GuardOutputs, error) {
	old, next, outputs := change.Old, change.New, change.State
	outputs.Revision, outputs.BootKubernetes, outputs.Resizes = next.Memory.Revision, next.Memory.BootKubernetes, next.Memory.Resizes
	if outputs.Stack == nil && !change.Preview {
		outputs.Stack = new(rand.Text())
	}
	if old != nil && old.Secrets.Lineage == next.Secrets.Lineage && old.Secrets.Fingerprint != next.Secrets.Fingerprint {
		outputs.FirstFingerprint = cmp.Or(outputs.FirstFingerprint, old.Secrets.Fingerprint[:min(ShortFingerprint, len(old.Secrets.Fingerprint))])
	}
	if outputs.Contract == nil {
		outputs.Contract = new(talosversion.ContractFor(next.Versions.Talos))
	}
	if err := errors.Join(findSnapshot(ctx, change), outputs.rotate(change)); err != nil {
		return outputs, err
	}
	meetsCluster := next.Metal && next.Secrets.Supplied && (old == nil || old.Metal && old.Secrets.Lineage != next.Secrets.Lineage)
	if meetsCluster && change.Preview {
		outputs.Contract = nil
		return outputs, nil
	}
	if meetsCluster {
		if err := outputs.askForContract(ctx, next); err != nil {
			return outputs, err
		}
	}
	contract := *outputs.Contract
	problems := problem.List{Problems: next.PatchProblems[contract]}
	if talosversion.ContractFor(next.Versions.Talos) < contract {
		problems.Addf("talosVersion", "the cluster's configs have the %s format, which Talos %s cannot read; use %s or later", contract, next.Versions.Talos, contract)
	}
	return outputs, problems.Err()
}

// readGuard mends a contract that was guessed while no control plane answered.
func readGuard(ctx context.Context, change *guardChange) (GuardOutputs, error) {
	outputs := change.State
	err := outputs.askForContract(ctx, change.New)
	return outputs, err
}

// askForContract takes the nodes' contract, if they answer and it renders otherwise than the one in hand.
func (o *GuardOutputs) askForContract(ctx context.Context, in GuardInputs) error {
	if in.Authorities == nil || !in.Metal || !in.Secrets.Supplied {
		return nil
	}
	var controlPlanes []desired.Node
	for _, node := range in.Nodes {
		if node.Role == plan.ControlPlane {
			controlPlanes = append(controlPlanes, desired.Node{Address: node.Address})
		}
	}
	live, err := observe.LiveContract(ctx, ptr.Deref(o.Rotations, pki.Rotations{}).Of(*in.Authorities), controlPlanes)
	if live != 0 && (live == talosversion.NewestContract) != (*o.Contract == talosversion.NewestContract) {
		o.Contract = &live
	}
	return err
}
