package probe

import (
	"encoding/json"
	"testing"
	"time"

	machineapi "github.com/siderolabs/talos/pkg/machinery/api/machine"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/types/known/timestamppb"
	corev1 "k8s.io/api/core/v1"
)

func TestAPodMustReflectTheConfig(t *testing.T) {
	var pod corev1.Pod
	require.NoError(t, json.Unmarshal([]byte(`{"spec": {"containers": [{"image": "api:v1.33.4",
		"command": ["kube-apiserver", "--v=2", "--profiling=", "--enable-admission-plugins=NodeRestriction,Mine", "--issuer=a", "--issuer=b"]}]}}`), &pod))

	assert.True(t, reflects(pod, "api:v1.33.4", map[string]string{"v": "2", "profiling": "", "enable-admission-plugins": "Mine, NodeRestriction", "issuer": "a"}))
	assert.False(t, reflects(pod, "api:v1.34.3", nil), "an older image")
	assert.False(t, reflects(pod, "api:v1.33.4", map[string]string{"v": "3"}), "an older value")
	assert.False(t, reflects(pod, "api:v1.33.4", map[string]string{"tls-min-version": "VersionTLS13"}), "a flag that Talos denied")
}

func TestAServiceStartsWithItsLastRun(t *testing.T) {
	service := &machineapi.ServiceInfo{Events: &machineapi.ServiceEvents{}}
	for i, state := range []string{"Preparing", "Running", "Waiting", "Running", "Running"} {
		service.Events.Events = append(service.Events.Events, &machineapi.ServiceEvent{State: state, Ts: timestamppb.New(time.Unix(int64(i), 0))})
	}
	assert.EqualValues(t, 3, started(service).Unix())
}
