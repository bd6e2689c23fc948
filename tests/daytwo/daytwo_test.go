// Package daytwo changes live clusters on metal by editing their programs, and judges the outcome by
// kubectl, talosctl and the machines' journals.
package daytwo

import (
	"testing"

	"github.com/hatalos/pulumi-hatalos/tests/lab"
	"github.com/hatalos/pulumi-hatalos/tests/lab/stack"
)

func TestMain(m *testing.M) { lab.Main(m, stack.Tools()...) }

// TestDayTwo tells two stories side by side, since both mostly wait. Each chapter starts from the
// cluster that the one before it left.
func TestDayTwo(t *testing.T) {
	t.Run("changes", func(t *testing.T) {
		t.Parallel()
		c := newCluster(t, "10.51.0", []string{"cp1", "cp2", "cp3"}, []string{"w1", "w2", "w3"})
		c.tell(t,
			chapter{"preview refuses what would lose the cluster", refusals},
			chapter{"an upgrade that cannot work stops at one node", failedUpgrade},
			chapter{"both versions change in one edit", upgrade},
			chapter{"a live change reboots nothing", liveChange},
			chapter{"a breaking change stops at one control plane", breakingChange},
			chapter{"so does one that breaks etcd", breakingEtcd},
			chapter{"reboots are drained and one at a time", rebootingChange},
			chapter{"a lost cluster starts empty when told", startEmpty},
		)
	})
	t.Run("members", func(t *testing.T) {
		t.Parallel()
		c := newCluster(t, "10.52.0", []string{"cp1"}, []string{"w1"})
		c.tell(t,
			chapter{"an upgrade that drops a feature gate in use is refused", removedFeatureGate},
			chapter{"one control plane becomes three and then five", scaleOut},
			chapter{"a killed scale-in is undone", undoneScaleIn},
			chapter{"the first ones leave", scaleIn},
			chapter{"a dead control plane is replaced", replaceDead},
			chapter{"a wiped control plane joins again", replaceWiped},
			chapter{"a worker is replaced under its name", replaceWorker},
			chapter{"deletion protection", deletionProtection},
			chapter{"three become one", scaleToOne},
			chapter{"expired credentials are renewed", renewal},
			chapter{"a lost cluster is restored only when told", restore},
		)
	})
}

type chapter struct {
	name string
	run  func(*testing.T, *cluster)
}

// tell stops at the first chapter that fails. After each, nothing may have been lost.
func (c *cluster) tell(t *testing.T, chapters ...chapter) {
	for _, chapter := range chapters {
		passed := t.Run(chapter.name, func(t *testing.T) {
			c.beginChapter()
			chapter.run(t, c)
			c.watch.requireAtMostOneDown(t)
			c.writer.RequireNothingLost(t, c.clients)
		})
		if !passed {
			return
		}
	}
	c.stack.RequireNoLeaks(t)
}
