package steps

import (
	"maps"
	"slices"

	"github.com/hatalos/pulumi-hatalos/internal/problem"
)

// checkObstacles refuses those that stand in the way of something that this deployment would make.
func checkObstacles(change *guardChange, problems *problem.List) {
	old := change.Old
	needsMachine := func(key string) bool {
		// The state of 0.1 has no shapes.
		return len(old.Shapes) > 0 && !slices.Contains(change.Unknown, "shapes") && !maps.Equal(old.Shapes[key], change.New.Shapes[key])
	}
	for _, obstacle := range change.New.Obstacles {
		switch inTheWay := old == nil || slices.ContainsFunc(obstacle.Nodes, needsMachine); {
		case inTheWay && !obstacle.Likely:
			problems.Addf(obstacle.Path, "%s", obstacle.Reason)
		case inTheWay:
			change.Warn(obstacle.String())
		case len(obstacle.Nodes) > 0:
			change.Warn(obstacle.String() + ". The machines that exist are not affected")
		}
	}
}
