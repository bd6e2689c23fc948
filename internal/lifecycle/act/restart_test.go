package act

import (
	"fmt"
	"net/http"
	"path"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/internal/dev/scene"
)

func TestClusterDNSIsRestartedOnlyOnceEveryKubeProxyIsNew(t *testing.T) {
	s := scene.New(t)
	s.Timeout = time.Minute
	var looks, looksBeforeDNS atomic.Int32
	s.Serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch path.Base(r.URL.Path) {
		case "kube-root-ca.crt":
			fmt.Fprintf(w, `{"data": {"ca.crt": %q}}`, s.Access.Authorities.Kubernetes.Certificate)
		case "daemonsets":
			fmt.Fprintf(w, `{"items": [{"metadata": {"name": "broken"}, "status": {"desiredNumberScheduled": 4}}, {"metadata": {"name": "kube-proxy"},
"status": {"desiredNumberScheduled": 4, "numberAvailable": 4, "updatedNumberScheduled": %d}}]}`, min(looks.Add(1), 4))
		case "deployments":
			fmt.Fprint(w, `{"items": [{"metadata": {"name": "coredns"}, "status": {"replicas": 1, "updatedReplicas": 1, "availableReplicas": 1}}]}`)
		case "coredns":
			looksBeforeDNS.CompareAndSwap(0, looks.Load())
			fallthrough
		default:
			fmt.Fprint(w, "{}")
		}
	}))
	require.NoError(t, New(s.Observer).RestartClients(t.Context()))
	assert.GreaterOrEqual(t, looksBeforeDNS.Load(), int32(4))
}
