package properties_test

import (
	"flag"
	"os"
	"runtime/debug"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

var effort = flag.Int("effort", 1, "multiply the number of cases")

// TestMain fixes the seed, so that CI is repeatable. `make fuzz` passes -rapid.seed=0, which picks a new one.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "20261225", "rapid.nofailfile": "true", "rapid.shrinktime": "3s"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	debug.SetGCPercent(800) // rendering configs is mostly garbage
	os.Exit(m.Run())
}

func check(t *testing.T, cases int, property func(*rapid.T)) {
	t.Helper()
	require.NoError(t, flag.Set("rapid.checks", strconv.Itoa(cases**effort)))
	rapid.Check(t, property)
}

const clustersPerPlatform = 10

// forEachCluster checks a property of the programs that validation accepts.
func forEachCluster(t *testing.T, cases int, property func(*rapid.T, *deployment)) {
	for _, p := range []platform{metal, openstack, regions, aws} {
		p.check(t, cases, property)
	}
}

func forEachCloudCluster(t *testing.T, property func(*rapid.T, *deployment)) {
	forEachClusterOn(t, openstack, property)
	forEachClusterOn(t, regions, property)
	forEachClusterOn(t, aws, property)
}

func forEachClusterOn(t *testing.T, p platform, property func(*rapid.T, *deployment)) {
	p.check(t, clustersPerPlatform, property)
}

// check skips a refused program. Rapid draws another, and fails if too few are left.
func (p platform) check(t *testing.T, cases int, property func(*rapid.T, *deployment)) {
	t.Run(p.name, func(t *testing.T) {
		check(t, cases, func(t *rapid.T) {
			d := deployOnce(drawProgram(t, p))
			if d.refusal(t) != nil {
				t.Skip(d.err)
			}
			if d.addressesClash() {
				t.Skip("the mock gave an address twice")
			}
			property(t, d)
		})
	})
}
