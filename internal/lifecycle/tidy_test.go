package lifecycle

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/cluster"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
)

func decode[T any](t *testing.T, text string) (value T) {
	t.Helper()
	require.NoError(t, json.Unmarshal([]byte(text), &value))
	return value
}

func TestTidyPatchTouchesOnlyWhatIsOurs(t *testing.T) {
	object := decode[cluster.KubeNode](t, `{
		"metadata": {"resourceVersion": "7", "labels": {"old": "1", "kept": "1", "theirs": "1"}, "annotations": {
			"`+labelsAnnotation+`": "kept,old", "`+taintsAnnotation+`": "gpu:NoSchedule,old:NoSchedule"}},
		"spec": {"unschedulable": true, "taints": [
			{"key": "old", "effect": "NoSchedule"}, {"key": "gpu", "value": "a", "effect": "NoSchedule"},
			{"key": "old", "effect": "NoExecute", "timeAdded": "2026-01-01T00:00:00Z"}]}}`)
	want := cluster.Node{Labels: map[string]string{"kept": "1", "new": ""}, Taints: []plan.Taint{{Key: "gpu", Value: "b", Effect: "NoSchedule"}}}

	patch, err := json.Marshal(tidyPatch(want, object, true))
	require.NoError(t, err)
	assert.JSONEq(t, `{
		"metadata": {"resourceVersion": "7", "labels": {"old": null, "new": ""}, "annotations": {
			"`+labelsAnnotation+`": "kept,new", "`+taintsAnnotation+`": "gpu:NoSchedule"}},
		"spec": {"taints": [
			{"key": "old", "effect": "NoExecute", "timeAdded": "2026-01-01T00:00:00Z"}, {"key": "gpu", "value": "b", "effect": "NoSchedule"}]}}`,
		string(patch))
}

func TestOurCordonIsLiftedOnceTheNodeIsHealthy(t *testing.T) {
	object := decode[cluster.KubeNode](t, `{"metadata": {"annotations": {"`+cordonAnnotation+`": "true"}}, "spec": {"unschedulable": true}}`)
	assert.Nil(t, tidyPatch(cluster.Node{}, object, false))
	assert.Equal(t, new(false), tidyPatch(cluster.Node{}, object, true).Spec.Unschedulable)
}
