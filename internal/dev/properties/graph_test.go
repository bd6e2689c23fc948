package properties_test

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

// These properties take a second run of each program.
const editsPerPlatform = 3

var (
	hostName = regexp.MustCompile(`^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$`)
	// awsNames are the forms that AWS documents for the names that must be unique in an account.
	awsNames = map[string]*regexp.Regexp{
		"LoadBalancer":    regexp.MustCompile(`^[a-z0-9]([a-z0-9-]{0,30}[a-z0-9])?$`),
		"TargetGroup":     regexp.MustCompile(`^[a-z0-9]([a-z0-9-]{0,30}[a-z0-9])?$`),
		"SecurityGroup":   regexp.MustCompile(`^[a-z0-9-]{1,255}$`),
		"Role":            regexp.MustCompile(`^[\w+=,.@-]{1,64}$`),
		"InstanceProfile": regexp.MustCompile(`^[\w+=,.@-]{1,128}$`),
	}
)

// The mock itself refuses a resource that is registered twice.
func TestNamesAreUniqueAndValid(t *testing.T) {
	forEachCluster(t, clustersPerPlatform, func(t *rapid.T, d *deployment) {
		taken := map[string]bool{}
		claim := func(kind, name string) {
			assert.False(t, taken[kind+" "+name], "two of %s are named %s", kind, name)
			taken[kind+" "+name] = true
		}
		for _, n := range d.nodes(t) {
			claim("Node", n.Name)
			if hostname := n.config.NetworkHostnameConfig(); hostname != nil && hostname.Hostname() != "" {
				assert.Regexp(t, hostName, n.Name)
				assert.Equal(t, n.Name, hostname.Hostname())
			}
		}
		for _, r := range d.all() {
			assert.Regexp(t, `^prod(\.[\w-]+)*$`, r.Name)
			if form := awsNames[r.kind()]; form != nil && strings.HasPrefix(r.Token, "aws:") {
				name := r.Inputs.text("name")
				claim(r.kind(), name)
				assert.Regexp(t, form, name)
				assert.NotRegexp(t, `^(internal|sg)-`, name)
			}
		}
	})
}

// differences lists what a run adds (+), removes (-) and changes (~). Of the changed resources it names only those
// for which matters is true.
func differences(before, after *deployment, matters func(*registered) bool) (found []string) {
	for _, r := range after.all() {
		old := before.resources[r.id()]
		if old == nil {
			found = append(found, "+"+r.id())
			continue
		}
		for _, key := range slices.Concat(slices.Sorted(maps.Keys(r.Inputs)), slices.Sorted(maps.Keys(old.Inputs))) {
			perRun := key == "imageSourceUrl" || key == "imageCachePath" // The engine is told to ignore these.
			if change := "~" + r.id() + " " + key; matters(r) && !perRun && !assert.ObjectsAreEqual(old.Inputs[key], r.Inputs[key]) && !slices.Contains(found, change) {
				found = append(found, change)
			}
		}
	}
	for _, r := range before.all() {
		if after.resources[r.id()] == nil {
			found = append(found, "-"+r.id())
		}
	}
	return found
}

func anything(*registered) bool { return true }

// inACloud leaves out the package's own steps, which list the nodes, and the add-ons, which list the pools.
func inACloud(r *registered) bool {
	return strings.HasPrefix(r.Token, "aws:") || strings.HasPrefix(r.Token, "openstack:")
}

func TestTheSameProgramGivesTheSameGraph(t *testing.T) {
	forEachCluster(t, editsPerPlatform, func(t *rapid.T, d *deployment) {
		again := deploy(d.program)
		require.NoError(t, again.err)
		require.Empty(t, differences(d, again, anything))
		for _, r := range d.all() {
			assert.Equal(t, r.Dependencies, again.resources[r.id()].Dependencies, r.id())
		}
	})
}

func assertConfigsStay(t *rapid.T, before, after *deployment) {
	configs := after.configs()
	for name, text := range before.configs() {
		assert.Equal(t, text, configs[name], name)
	}
}

func TestReorderingChangesNothing(t *testing.T) {
	forEachCluster(t, editsPerPlatform, func(t *rapid.T, d *deployment) {
		program := d.program.clone()
		for _, role := range []string{"controlPlanes", "workers"} {
			slices.Reverse(program.list(role))
			for _, pool := range program.objects(role) {
				slices.Reverse(pool.list("machines"))
			}
		}
		slices.Reverse(program.object("openstack").list("regions"))
		for key := range program.object("access") {
			slices.Reverse(program.object("access").list(key))
		}
		if program.String() == d.program.String() {
			t.Skip("there is nothing to reorder")
		}
		reordered := d.next(program)
		require.NoError(t, reordered.err)
		assert.Empty(t, differences(d, reordered, inACloud))
		assertConfigsStay(t, d, reordered)
	})
}

// wayToTheAPI is an entry of a worker's list of control planes, which grows with them.
var wayToTheAPI = regexp.MustCompile(`\s+- ip: \S+\s+aliases:\s+- control-planes\.hatalos\.internal`)

func TestGrowingAPoolOnlyAdds(t *testing.T) {
	forEachCluster(t, editsPerPlatform, func(t *rapid.T, d *deployment) {
		program := d.program.clone()
		pools := slices.Concat(program.objects("controlPlanes"), program.objects("workers"))
		pool := pools[rapid.IntRange(0, len(pools)-1).Draw(t, "pool")]
		if program["metal"] == nil {
			pool["count"] = pool.number("count") + 2
		} else {
			pool["machines"] = append(newMachines(t, d), pool.list("machines")...)
		}
		grown := d.next(program)
		if grown.refusal(t) != nil {
			t.Skip(grown.err)
		}
		assert.Len(t, grown.configs(), len(d.configs())+2)
		for _, difference := range differences(d, grown, inACloud) {
			assert.True(t, difference[0] == '+', difference)
		}
		configs := grown.configs()
		for name, text := range d.configs() {
			assert.Equal(t, wayToTheAPI.ReplaceAllString(text, ""), wayToTheAPI.ReplaceAllString(configs[name], ""), name)
		}
	})
}

func TestANewPatchOrTalosVersionTouchesNoMachine(t *testing.T) {
	for _, p := range []platform{openstack, regions, aws} {
		p.check(t, editsPerPlatform, func(t *rapid.T, d *deployment) {
			program := d.program.clone()
			program["configPatches"] = append(program.list("configPatches"), "machine: {sysctls: {vm.max_map_count: '7'}}")
			program["talosVersion"] = regexp.MustCompile(`\d+$`).ReplaceAllString(program.text("talosVersion"), "99")
			edited := d.next(program)
			require.NoError(t, edited.err)
			for _, difference := range differences(d, edited, inACloud) {
				assert.Equal(t, "Image", kindOf(difference[1:]), difference)
			}
			for name, text := range edited.configs() {
				assert.Contains(t, text, "vm.max_map_count", name)
			}
		})
	}
}

func newMachines(t *rapid.T, d *deployment) []any {
	address := d.nodes(t)[0].Address
	subnet := address[:strings.LastIndexAny(address, ".:")+1]
	return []any{object{"address": subnet + "61"}, object{"address": subnet + "62"}}
}
