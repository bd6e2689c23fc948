package steps

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hatalos/pulumi-hatalos/internal/dev/scene"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
	"github.com/hatalos/pulumi-hatalos/internal/problem"
)

func TestAnObstacleStopsOnlyWhatIsNew(t *testing.T) {
	var obstacles plan.Obstacles
	obstacles.ToCluster("clusterName", "taken")
	obstacles.Suspect("dns", "may be missing")
	obstacles.ToMachines([]plan.Node{{Key: "w-1"}, {Key: "w-2"}}, "size", "retired")
	small, large := plan.Shape{plan.Size: "small"}, plan.Shape{plan.Size: "large"}
	type shapes = map[string]plan.Shape
	live := &GuardInputs{Shapes: shapes{"w-1": small}}
	const harmless = "size: retired. The machines that exist are not affected"

	for name, c := range map[string]struct {
		old      *GuardInputs
		next     shapes
		refused  string
		warnings scene.Warnings
	}{
		"a new cluster":      {nil, shapes{"w-1": small}, "[clusterName: taken size: retired]", scene.Warnings{"dns: may be missing"}},
		"no change":          {live, shapes{"w-1": small}, "[]", scene.Warnings{harmless}},
		"another pool grows": {live, shapes{"w-1": small, "x-1": small}, "[]", scene.Warnings{harmless}},
		"a stack of 0.1":     {&GuardInputs{}, shapes{"w-1": small}, "[]", scene.Warnings{harmless}},
		"a new node":         {live, shapes{"w-1": small, "w-2": small}, "[size: retired]", nil},
		"a resize":           {live, shapes{"w-1": large}, "[size: retired]", nil},
	} {
		var problems problem.List
		var warnings warningLog
		checkObstacles(&guardChange{Old: c.old, New: GuardInputs{Shapes: c.next, Obstacles: obstacles}, Reporter: &warnings}, &problems)
		assert.Equal(t, c.refused, fmt.Sprint(problems.Problems), name)
		assert.Equal(t, c.warnings, warnings.Warnings, name)
	}
}

type warningLog struct{ scene.Warnings }

func (warningLog) Info(string) {}
