package act

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/hatalos/pulumi-hatalos/internal/dev/scene"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/desired"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
)

func TestALocalVolumeKeepsItsMachine(t *testing.T) {
	const onNode = `{"matchExpressions": [{"key": "topology.topolvm.io/node", "operator": "In", "values": ["w-9"]}]}`
	for name, test := range map[string]struct {
		phase, terms string
		edit         func(*scene.Scene)
		refused      bool
	}{
		"bound":                  {phase: "Bound", terms: onNode, refused: true},
		"picked by a field":      {phase: "Bound", terms: `{"matchFields": [{"operator": "In", "values": ["w-9"]}]}`, refused: true},
		"released":               {phase: "Released", terms: onNode},
		"on the network":         {phase: "Bound"},
		"in a zone":              {phase: "Bound", terms: `{"matchExpressions": [{"operator": "In", "values": ["zone-a"]}]}`},
		"also on another node":   {phase: "Bound", terms: onNode + `, {"matchExpressions": [{"operator": "In", "values": ["w-4"]}]}`},
		"on a disk that is kept": {phase: "Bound", terms: onNode, edit: func(s *scene.Scene) { s.Want.Disposal = desired.KeepData }},
		"given up": {phase: "Bound", terms: onNode, edit: func(s *scene.Scene) {
			s.View.Nodes[4].Annotations["hatalos.io/discard-volumes"] = "true"
		}},
	} {
		t.Run(name, func(t *testing.T) {
			s := scene.New(t)
			s.Timeout = time.Minute
			s.AddLeavingWorker()
			s.Serve(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				fmt.Fprintf(w, `{"items": [{"metadata": {"name": "pv-1"}, "status": {"phase": %q}, "spec": {
					"claimRef": {"namespace": "shop", "name": "db"}, "nodeAffinity": {"required": {"nodeSelectorTerms": [%s]}}}}]}`, test.phase, test.terms)
			}))
			if test.edit != nil {
				test.edit(s)
			}
			if err := New(s.Observer).checkVolumes(t.Context(), s.MustSurvey()); test.refused {
				assert.ErrorContains(t, err, "w-9 was not removed, since its disk holds the data of pv-1 (claim shop/db)")
			} else {
				assert.NoError(t, err)
			}
		})
	}
}

func TestAKeyThatRestsOnTheConfigIsNotErased(t *testing.T) {
	const volume = "---\n{apiVersion: v1alpha1, kind: UserVolumeConfig, name: data, " +
		"encryption: {provider: luks2, keys: [{slot: 0, nodeID: {}, lockToState: true}]}}\n"
	s := scene.New(t)
	s.AddLeavingWorker()
	assert.NoError(t, checkLockedVolumes(s.MustSurvey()))

	s.Nodes[4].Report.Config = s.Parse(scene.ConfigText(plan.Worker, "1.33.4", "") + volume)
	assert.ErrorContains(t, checkLockedVolumes(s.MustSurvey()), "kubectl annotate node w-9")

	s.View.Nodes[4].Annotations[discardAnnotation] = "true"
	assert.NoError(t, checkLockedVolumes(s.MustSurvey()))
}
