package resources

import (
	"net/netip"
	"testing"

	"github.com/blang/semver"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/internal/lifecycle"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
	"github.com/hatalos/pulumi-hatalos/internal/problem"
)

type edit func(in *GuardInputs)

func program(edits ...edit) GuardInputs {
	machine := func(name, address string) GuardedNode {
		return GuardedNode{Name: name, Role: plan.ControlPlane, Path: "machine", Address: netip.MustParseAddr(address)}
	}
	in := GuardInputs{
		Frozen:   map[string]FrozenSetting{"network.podCidrs": {Value: new("10.244.0.0/16"), Why: "pods use it"}},
		Versions: plan.Versions{Talos: semver.MustParse("1.11.5"), Kubernetes: semver.MustParse("1.33.4")},
		Secrets:  SecretsIdentity{Fingerprint: "first"},
		Endpoint: GuardedEndpoint{Kind: plan.DNS, Public: true},
		Nodes:    []GuardedNode{machine("a", "10.5.0.11"), machine("b", "10.5.0.12"), machine("c", "10.5.0.13")},
		Digest:   "first",
	}
	for _, change := range edits {
		change(&in)
	}
	return in
}

// deploy checks each program against the one before, and returns the verdict on the last.
func deploy(t *testing.T, programs ...GuardInputs) (GuardMemory, error) {
	var change guardChange
	var problems problem.List
	for _, next := range programs {
		require.NoError(t, problems.Err())
		change.New = next
		checkGuard(&change, &problems)
		change.Old = new(change.New)
	}
	return change.New.Memory, problems.Err()
}

func talos(version string) edit {
	return func(in *GuardInputs) { in.Versions.Talos = semver.MustParse(version) }
}

func kubernetes(version string) edit {
	return func(in *GuardInputs) { in.Versions.Kubernetes = semver.MustParse(version) }
}

func supplied(in *GuardInputs)  { in.Secrets.Supplied = true }
func protected(in *GuardInputs) { in.Protected = true }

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
		"secrets: these are not the secrets that were":          {program(), program(supplied, func(in *GuardInputs) { in.Secrets.Fingerprint = "other" })},
		"secrets: this is not the bundle":                       {program(supplied), program(supplied, func(in *GuardInputs) { in.Secrets.Fingerprint = "other" })},
		"secrets: without it the cluster would get new":         {program(supplied), program(func(in *GuardInputs) { in.Secrets.Fingerprint = "" })},
		"endpoint.public: turning it off":                       {program(), program(func(in *GuardInputs) { in.Endpoint.Public = false })},
		"machine.hostname: etcd and Kubernetes know this":       {program(), program(func(in *GuardInputs) { in.Nodes[0].Name = "renamed" })},
		"machine: a is a controlplane, and a machine cannot":    {program(), program(func(in *GuardInputs) { in.Nodes[0].Role = plan.Worker })},
		"deletionProtection: it guards the control plane a,":    {program(protected), program(func(in *GuardInputs) { in.Nodes = in.Nodes[1:] })},
		"controlPlanes: replacing them all at once would leave": {program(), program(func(in *GuardInputs) { in.Nodes = []GuardedNode{{Name: "d"}} })},
	} {
		_, err := deploy(t, c.old, c.next)
		assert.ErrorContains(t, err, want)
	}
}

func TestGuardAdmits(t *testing.T) {
	for name, next := range map[string]GuardInputs{
		"both upgrades":            program(talos("1.12.6"), kubernetes("1.34.3")),
		"the cluster's own bundle": program(supplied),
		"fewer control planes":     program(func(in *GuardInputs) { in.Nodes = in.Nodes[2:] }),
		"a newly frozen setting":   program(func(in *GuardInputs) { in.Frozen["other"] = FrozenSetting{Value: new("x")} }),
		"what is still unknown": program(func(in *GuardInputs) {
			in.Frozen["network.podCidrs"], in.Secrets.Fingerprint, in.Nodes[0].Address = FrozenSetting{}, "", netip.Addr{}
		}),
	} {
		_, err := deploy(t, program(), next)
		assert.NoError(t, err, name)
	}
}

func TestTheContractStaysAndDecidesOnPatches(t *testing.T) {
	jsonPatch := func(in *GuardInputs) {
		in.PatchProblems = map[plan.Contract][]problem.Problem{12: {{Path: "configPatches[0]", Reason: "it is JSON 6902"}}}
	}
	memory, err := deploy(t, program(), program(talos("1.12.6"), jsonPatch))
	require.NoError(t, err)
	assert.Equal(t, plan.Contract(11), memory.Contract)

	_, err = deploy(t, program(talos("1.12.6"), jsonPatch))
	assert.ErrorContains(t, err, "configPatches[0]: it is JSON 6902")
}

func TestUndoingAnEditIsARevision(t *testing.T) {
	memory, err := deploy(t, program(), program(), program(func(in *GuardInputs) { in.Digest = "broken" }), program())
	require.NoError(t, err)
	assert.Equal(t, 3, memory.Revision)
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
		memory, err := deploy(t, c.programs...)
		require.NoError(t, err, name)
		assert.Equal(t, c.want, memory.BootKubernetes, name)
	}
}

func TestOnlyAnUnfinishedUpgradeCanBeTakenBack(t *testing.T) {
	_, err := deploy(t, program(), program(kubernetes("1.34.3")), program())
	require.NoError(t, err, "Guard cannot tell")
	_, err = deploy(t, program(), program(kubernetes("1.34.30")), program(kubernetes("1.34.40")), program())
	require.NoError(t, err, "nor after two mistyped versions")

	rolled := func(version string) RolloutInputs {
		return RolloutInputs{RolloutRequest: lifecycle.RolloutRequest{TalosVersion: "1.11.5", KubernetesVersion: version}}
	}
	var problems problem.List
	checkRollout(&rolloutChange{Old: new(rolled("1.33.4")), New: rolled("1.33.4")}, &problems)
	require.NoError(t, problems.Err())
	checkRollout(&rolloutChange{Old: new(rolled("1.34.3")), New: rolled("1.33.4")}, &problems)
	assert.ErrorContains(t, problems.Err(), "is a downgrade")
}
