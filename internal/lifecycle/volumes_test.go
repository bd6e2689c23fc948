package lifecycle

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestALocalVolumeKeepsItsMachine(t *testing.T) {
	const onNode = `{"matchExpressions": [{"key": "topology.topolvm.io/node", "operator": "In", "values": ["w-9"]}]}`
	for name, test := range map[string]struct {
		phase, terms string
		edit         func(*scene)
		refused      bool
	}{
		"bound":                  {phase: "Bound", terms: onNode, refused: true},
		"picked by a field":      {phase: "Bound", terms: `{"matchFields": [{"operator": "In", "values": ["w-9"]}]}`, refused: true},
		"released":               {phase: "Released", terms: onNode},
		"on the network":         {phase: "Bound"},
		"in a zone":              {phase: "Bound", terms: `{"matchExpressions": [{"operator": "In", "values": ["zone-a"]}]}`},
		"also on another node":   {phase: "Bound", terms: onNode + `, {"matchExpressions": [{"operator": "In", "values": ["w-4"]}]}`},
		"on a disk that is kept": {phase: "Bound", terms: onNode, edit: func(s *scene) { s.want.Disposal = KeepData }},
		"given up": {phase: "Bound", terms: onNode, edit: func(s *scene) {
			s.view.nodes[4].Metadata.Annotations["hatalos.io/discard-volumes"] = "true"
		}},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t)
			s.timeout = time.Minute
			s.addLeavingWorker()
			s.serve(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				fmt.Fprintf(w, `{"items": [{"metadata": {"name": "pv-1"}, "status": {"phase": %q}, "spec": {
					"claimRef": {"namespace": "shop", "name": "db"}, "nodeAffinity": {"required": {"nodeSelectorTerms": [%s]}}}}]}`, test.phase, test.terms)
			}))
			if test.edit != nil {
				test.edit(s)
			}
			if err := s.checkVolumes(t.Context(), s.survey()); test.refused {
				assert.ErrorContains(t, err, "w-9 was not removed, since its disk holds the data of pv-1 (claim shop/db)")
			} else {
				assert.NoError(t, err)
			}
		})
	}
}
