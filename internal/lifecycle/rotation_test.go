package lifecycle

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/liveconfig"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/observe"
	"github.com/hatalos/pulumi-hatalos/internal/pki"
)

func TestARotationGoesOnFromWhereTheNodesAre(t *testing.T) {
	old, next := pki.KeyPair{Certificate: "old"}, pki.KeyPair{Certificate: "new"}
	// trust reads "old+new" as an issuer, and an authority that is accepted too.
	trust := func(text string, worker bool) liveconfig.Trust {
		names := strings.Split(text, "+")
		return liveconfig.Trust{Issuer: names[0], Accepted: names[1:], Worker: worker}
	}
	for _, test := range []struct {
		controlPlane, worker string
		want                 stage
	}{
		{"old", "old", stage{accepting, old, []pki.KeyPair{next}}},
		{"old+new", "old", stage{accepting, old, []pki.KeyPair{next}}},
		{"old+new", "old+new", stage{issuing, next, []pki.KeyPair{old}}},
		{"new+old", "old+new", stage{issuing, next, []pki.KeyPair{old}}},
		{"new+old", "new+old", stage{releasing, next, []pki.KeyPair{old}}},
		{"new+old", "new", stage{dropping, next, nil}},
	} {
		held := []liveconfig.Trust{trust(test.controlPlane, false), trust(test.worker, true)}
		assert.Equal(t, test.want, nextStage(observe.RotatedAPI{API: liveconfig.KubernetesAPI, Wanted: next, Replaced: []pki.KeyPair{old}}, held), held)
	}

	talos := observe.RotatedAPI{API: liveconfig.TalosAPI, Wanted: next, Replaced: []pki.KeyPair{old}}
	assert.Equal(t, dropping, nextStage(talos, []liveconfig.Trust{trust("new+old", false), trust("new+old", true)}).phase,
		"a worker that went first would go on accepting the old keys")
}
