package nodeobject

import (
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/desired"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
)

func TestTidyTouchesOnlyWhatIsOurs(t *testing.T) {
	theirs := corev1.Taint{Key: "old", Effect: corev1.TaintEffectNoExecute, TimeAdded: new(metav1.Now())}
	object := &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{
			Labels:      map[string]string{"old": "1", "kept": "1", "theirs": "1"},
			Annotations: map[string]string{"hatalos.io/labels": "kept,old", "hatalos.io/taints": "gpu:NoSchedule,old:NoSchedule"},
		},
		Spec: corev1.NodeSpec{Unschedulable: true, Taints: []corev1.Taint{{Key: "old", Effect: "NoSchedule"}, {Key: "gpu", Value: "a", Effect: "NoSchedule"}, theirs}},
	}
	want := desired.Node{Labels: map[string]string{"kept": "1", "new": ""}, Taints: []plan.Taint{{Key: "gpu", Value: "b", Effect: "NoSchedule"}}}
	assert.True(t, Untidy(object, want, true))

	Tidy(object, want, true)
	assert.Equal(t, map[string]string{"kept": "1", "new": "", "theirs": "1"}, object.Labels)
	assert.Equal(t, map[string]string{"hatalos.io/labels": "kept,new", "hatalos.io/taints": "gpu:NoSchedule"}, object.Annotations)
	assert.Equal(t, corev1.NodeSpec{Unschedulable: true, Taints: []corev1.Taint{theirs, {Key: "gpu", Value: "b", Effect: "NoSchedule"}}}, object.Spec)
	assert.False(t, Untidy(object, want, true))
}

func TestOurCordonIsLiftedOnceTheNodeIsHealthy(t *testing.T) {
	object := &corev1.Node{}
	Cordon(object)
	assert.False(t, Untidy(object, desired.Node{}, false))
	Tidy(object, desired.Node{}, true)
	assert.False(t, object.Spec.Unschedulable)
}
