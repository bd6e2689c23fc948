package steps

import (
	"errors"
	"net/netip"
	"testing"

	"github.com/blang/semver"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/desired"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
	"github.com/hatalos/pulumi-hatalos/internal/problem"
	"github.com/hatalos/pulumi-hatalos/internal/talosversion"
)

type edit func(in *GuardInputs)

func program(edits ...edit) GuardInputs {
	machine := func(name, address string) GuardedNode {
		return GuardedNode{Name: name, Role: plan.ControlPlane, Path: "machine", Address: netip.MustParseAddr(address)}
	}
	in := GuardInputs{Digest: "first", Facts: Facts{
		Frozen:   map[string]FrozenSetting{"network.podCidrs": {Value: new("10.244.0.0/16"), Why: "pods use it"}},
		Versions: plan.Versions{Talos: semver.MustParse("1.11.5"), Kubernetes: semver.MustParse("1.33.4")},
		Secrets:  SecretsIdentity{Fingerprint: "first", Lineage: "first"},
		Endpoint: GuardedEndpoint{Kind: plan.DNS, Public: true},
		Nodes:    []GuardedNode{machine("a", "10.5.0.11"), machine("b", "10.5.0.12"), machine("c", "10.5.0.13")},
	}}
	for _, change := range edits {
		change(&in)
	}
	return in
}

// deploy takes Guard through programs whose rollouts never finish, and returns its verdict on the last.
func deploy(t *testing.T, programs ...GuardInputs) (outputs GuardOutputs, err error) {
	var change guardChange
	for _, next := range programs {
		require.NoError(t, err)
		var problems problem.List
		change.New = next
		checkGuard(&change, &problems)
		change.State, err = applyGuard(t.Context(), &change)
		change.Old, err = new(change.New), errors.Join(problems.Err(), err)
	}
	return change.State, err
}

// afterRollout returns the verdict of Guard and Rollout on the program that follows one which was built.
func afterRollout(t *testing.T, built GuardInputs, programs ...GuardInputs) error {
	rolled := func(in GuardInputs) RolloutInputs {
		request := desired.Cluster{TalosVersion: in.Versions.Talos.String(), KubernetesVersion: in.Versions.Kubernetes.String()}
		return RolloutInputs{Cluster: request, Facts: &in.Facts}
	}
	_, err := deploy(t, append([]GuardInputs{built}, programs...)...)
	var problems problem.List
	refuseRollout(&rolloutChange{Old: new(rolled(built)), New: rolled(programs[len(programs)-1])}, &problems)
	return errors.Join(err, problems.Err())
}

func talos(version string) edit {
	return func(in *GuardInputs) { in.Versions.Talos = semver.MustParse(version) }
}

func kubernetes(version string) edit {
	return func(in *GuardInputs) { in.Versions.Kubernetes = semver.MustParse(version) }
}

func otherSecrets(in *GuardInputs) { in.Secrets.Fingerprint, in.Secrets.Lineage = "other", "other" }
func rotated(in *GuardInputs)      { in.Secrets.Fingerprint, in.Secrets.Supplied = "rotated", true }
func metal(in *GuardInputs)        { in.Metal = true }
func supplied(in *GuardInputs)     { in.Secrets.Supplied = true }
func protected(in *GuardInputs)    { in.Protected = true }

func TestGuardRefuses(t *testing.T) {
	for want, c := range map[string]struct{ old, next GuardInputs }{
		"network.podCidrs: it cannot change, because pods use it; set it back to 10.244.0.0/16": {program(), program(func(in *GuardInputs) {
			in.Frozen["network.podCidrs"] = FrozenSetting{Value: new("10.1.0.0/16"), Why: "pods use it"}
		})},
		"; set it back, or": {program(func(in *GuardInputs) {
			in.Frozen["network.podCidrs"] = FrozenSetting{Value: new("10.1.0.0/16"), Secret: true}
		}), program()},
		"talosVersion: Talos 1.11.5 to 1.13.0 skips":            {program(), program(talos("1.13.0"))},
		"talosVersion: the cluster's configs have the v1.11":    {program(), program(talos("1.10.7"))},
		"kubernetesVersion: Kubernetes 1.33.4 to 1.32.0 is a":   {program(), program(kubernetes("1.32.0"))},
		"secrets: these are not the secrets that were":          {program(), program(supplied, otherSecrets)},
		"secrets: this is not the bundle":                       {program(supplied), program(supplied, otherSecrets)},
		"secrets: without it the cluster would get new":         {program(supplied), program(func(in *GuardInputs) { in.Secrets.Fingerprint = "" })},
		"endpoint.public: turning it off":                       {program(), program(func(in *GuardInputs) { in.Endpoint.Public = false })},
		"machine.hostname: etcd and Kubernetes know this":       {program(), program(func(in *GuardInputs) { in.Nodes[0].Name = "renamed" })},
		"machine: a is a controlplane, and a machine cannot":    {program(), program(func(in *GuardInputs) { in.Nodes[0].Role = plan.Worker })},
		"deletionProtection: it guards the control plane a,":    {program(protected), program(func(in *GuardInputs) { in.Nodes = in.Nodes[1:] })},
		"controlPlanes: replacing them all at once would leave": {program(), program(func(in *GuardInputs) { in.Nodes = []GuardedNode{{Name: "d"}} })},
	} {
		for _, platform := range []bool{false, true} {
			c.old.Metal, c.next.Metal = platform, platform
			assert.ErrorContains(t, afterRollout(t, c.old, c.next), want)
		}
		c.old.Secrets.Lineage = ""
		_, err := deploy(t, c.old, c.next)
		assert.ErrorContains(t, err, want, "in a stack of 0.1, whose Rollout has no facts")
	}
}

func TestGuardAdmits(t *testing.T) {
	for name, next := range map[string]GuardInputs{
		"both upgrades":            program(talos("1.12.6"), kubernetes("1.34.3")),
		"the cluster's own bundle": program(supplied),
		"that, rotated":            program(rotated),
		"fewer control planes":     program(func(in *GuardInputs) { in.Nodes = in.Nodes[2:] }),
		"a newly frozen setting":   program(func(in *GuardInputs) { in.Frozen["other"] = FrozenSetting{Value: new("x")} }),
		"what is still unknown": program(func(in *GuardInputs) {
			in.Frozen["network.podCidrs"], in.Secrets.Fingerprint, in.Nodes[0].Address = FrozenSetting{}, "", netip.Addr{}
		}),
	} {
		assert.NoError(t, afterRollout(t, program(), next), name)
	}
}

func TestWhatWasNeverBuiltCanBeCorrected(t *testing.T) {
	added := func(in *GuardInputs) {
		in.Nodes = append(in.Nodes, GuardedNode{Name: "typo", Role: plan.ControlPlane, Address: netip.MustParseAddr("10.5.0.99")})
	}
	assert.NoError(t, afterRollout(t, program(protected), program(protected, added), program(protected)), "a failed scale-out")
	assert.ErrorContains(t, afterRollout(t, program(protected, added), program(protected)), "it guards the control plane typo")

	_, err := deploy(t, program(metal), program(metal, supplied, otherSecrets, kubernetes("1.32.0")))
	assert.NoError(t, err, "forgotten secrets and a wrong version")

	provider := func(name string) GuardInputs {
		return program(func(in *GuardInputs) { in.Frozen["provider"] = FrozenSetting{Value: &name, OnceBuilt: true} })
	}
	_, err = deploy(t, provider("ovn"), provider("amphora"))
	assert.NoError(t, err)
	assert.ErrorContains(t, afterRollout(t, provider("ovn"), provider("amphora")), "provider: it cannot change")
}

func TestARotationKeepsTheNamesThatCameFromTheSecrets(t *testing.T) {
	outputs, err := deploy(t, program(), program(rotated), program(rotated, func(in *GuardInputs) { in.Secrets.Fingerprint = "again" }))
	require.NoError(t, err)
	assert.Equal(t, "first", outputs.FirstFingerprint)
}

func TestTheContractStaysAndDecidesOnPatches(t *testing.T) {
	jsonPatch := func(in *GuardInputs) {
		in.PatchProblems = map[talosversion.Contract][]problem.Problem{12: {{Path: "configPatches[0]", Reason: "it is JSON 6902"}}}
	}
	outputs, err := deploy(t, program(), program(talos("1.12.6"), jsonPatch))
	require.NoError(t, err)
	assert.Equal(t, talosversion.Contract(11), *outputs.Contract)

	_, err = deploy(t, program(talos("1.12.6"), jsonPatch))
	assert.ErrorContains(t, err, "configPatches[0]: it is JSON 6902")
}

func TestUndoingAnEditIsARevision(t *testing.T) {
	outputs, err := deploy(t, program(), program(), program(func(in *GuardInputs) { in.Digest = "broken" }), program())
	require.NoError(t, err)
	assert.Equal(t, 3, outputs.Revision)
}

func TestNewMachinesBootTheKubernetesThatAnUpgradeLeaves(t *testing.T) {
	edited := func(digest, version string) GuardInputs {
		return program(kubernetes(version), func(in *GuardInputs) { in.Digest = digest })
	}
	upgrade := edited("second", "1.34.3")
	for name, c := range map[string]struct {
		programs []GuardInputs
		want     string
	}{
		"a new cluster":   {[]GuardInputs{upgrade}, ""},
		"a patch release": {[]GuardInputs{program(), edited("second", "1.33.5")}, ""},
		"the upgrade":     {[]GuardInputs{program(), upgrade}, "1.33.4"},
		"its rerun":       {[]GuardInputs{program(), upgrade, upgrade}, "1.33.4"},
		"a later edit":    {[]GuardInputs{program(), upgrade, edited("third", "1.34.3")}, ""},
	} {
		outputs, err := deploy(t, c.programs...)
		require.NoError(t, err, name)
		assert.Equal(t, c.want, outputs.BootKubernetes, name)
	}
}

func TestOnlyAnUnfinishedUpgradeCanBeTakenBack(t *testing.T) {
	_, err := deploy(t, program(), program(kubernetes("1.34.3")), program())
	require.NoError(t, err, "Guard cannot tell")
	_, err = deploy(t, program(), program(kubernetes("1.34.30")), program(kubernetes("1.34.40")), program())
	require.NoError(t, err, "nor after two mistyped versions")

	assert.NoError(t, afterRollout(t, program(), program(kubernetes("1.34.3")), program()))
	assert.ErrorContains(t, afterRollout(t, program(kubernetes("1.34.3")), program()), "is a downgrade")
}
