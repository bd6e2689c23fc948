package octavia_test

import (
	"fmt"
	"io"
	"log"
	"net/http/httptest"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/tests/lab"
	"github.com/hatalos/pulumi-hatalos/tests/lab/tools"
)

var cloudController = tools.Module{
	Name: "openstack-cloud-controller-manager", Dir: "tests/lab/tools/openstack-ccm",
	Package: "k8s.io/cloud-provider-openstack/cmd/openstack-cloud-controller-manager",
}

// testService has the real cloud controller, with the cluster's cloud.conf, balance a Service. The stand-in runs no pods,
// so the controller is a process beside the test, and the test answers on the node port.
func (d *deployment) testService(t *testing.T, clients *lab.Cluster, worker string) {
	const nodePort = 30443
	for _, server := range d.ids(t, serverType) {
		clients.MustKubectl(t, "patch", "node", one(t, d.cloud.Server, server).Name, "-p", `{"spec": {"providerID": "openstack://RegionOne/`+server+`"}}`)
	}
	listener, err := d.machine(t, worker).Namespace().Listen(netip.AddrPortFrom(netip.MustParseAddr(d.address(t, worker)), nodePort))
	require.NoError(t, err)
	pod := httptest.NewUnstartedServer(nil)
	pod.Listener, pod.EnableHTTP2, pod.Config.ErrorLog = listener, true, log.New(io.Discard, "", 0)
	pod.StartTLS()
	defer pod.Close()
	d.startCloudController(t, clients)

	d.WriteFile(t, "service.yaml", fmt.Sprintf(`{apiVersion: v1, kind: Service, metadata: {name: shop},
spec: {type: LoadBalancer, loadBalancerSourceRanges: [%s], ports: [{port: 443, nodePort: %d}]}}`, d.cloud.operatorRange(), nodePort))
	clients.MustKubectl(t, "apply", "-f", filepath.Join(d.Dir, "service.yaml"))
	defer clients.MustKubectl(t, "delete", "service", "shop")
	var public netip.Addr
	lab.Eventually(t, 3*time.Minute, "the Service to answer from outside", func() (err error) {
		if public, err = netip.ParseAddr(clients.MustKubectl(t, "get", "service", "shop", "-o", "jsonpath={.status.loadBalancer.ingress[0].ip}")); err != nil {
			return err
		}
		return fromOperator.getsAnswer(public, 443)
	})
	assert.Error(t, dialer(d.cloud.fabric.Stranger.DialContext).getsAnswer(public, 443))
	assert.Empty(t, cloudChanges(d.Up(t, "--refresh", "--skip-preview")), "the controller's group stays on the ports")
}

func (d *deployment) startCloudController(t *testing.T, clients *lab.Cluster) {
	l := lab.New(t)
	d.WriteFile(t, "cloud.conf", clients.MustKubectl(t, "get", "secret", "openstack-ccm", "-n", "kube-system", "-o", `go-template={{index .data "cloud.conf" | base64decode}}`))
	output, err := os.Create(l.LogPath("cloud-controller"))
	require.NoError(t, err)
	controller := exec.CommandContext(t.Context(), l.Path(cloudController), "--cloud-provider=openstack", "--controllers=service", "--leader-elect=false",
		"--secure-port=0", "--webhook-secure-port=0", "--kubeconfig", clients.Kubeconfig, "--cloud-config", filepath.Join(d.Dir, "cloud.conf"))
	controller.Stdout, controller.Stderr = output, output
	require.NoError(t, controller.Start())
	t.Cleanup(func() {
		_ = controller.Wait() // The end of the test's context has killed it.
		require.NoError(t, output.Close())
	})
}
