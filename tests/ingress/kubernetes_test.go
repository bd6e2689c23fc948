package ingress_test

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"net/netip"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hatalos/pulumi-hatalos/tests/lab"
)

const controlPlaneLabel = "node-role.kubernetes.io/control-plane"

// installation is what kube-apiserver holds of the ingress, with objects by name.
type installation struct {
	deployments map[string]appsv1.Deployment
	daemonSets  map[string]appsv1.DaemonSet
	services    map[string]corev1.Service
	secrets     map[string]corev1.Secret
	// classes have their annotations only.
	classes map[string]metav1.PartialObjectMetadata
}

func readInstallation(t *testing.T, clients *lab.Cluster) installation {
	items := list(t, clients, "deployments,daemonsets,services,secrets,ingressclasses")
	return installation{
		deployments: ofKind[appsv1.Deployment](t, items, "Deployment"),
		daemonSets:  ofKind[appsv1.DaemonSet](t, items, "DaemonSet"),
		services:    ofKind[corev1.Service](t, items, "Service"),
		secrets:     ofKind[corev1.Secret](t, items, "Secret"),
		classes:     ofKind[metav1.PartialObjectMetadata](t, items, "IngressClass"),
	}
}

func list(t *testing.T, clients *lab.Cluster, kinds string) []json.RawMessage {
	var listed struct{ Items []json.RawMessage }
	require.NoError(t, json.Unmarshal([]byte(clients.MustKubectl(t, "get", kinds, "-n", namespace, "-o", "json")), &listed))
	return listed.Items
}

func ofKind[T any](t *testing.T, items []json.RawMessage, kind string) map[string]T {
	found := map[string]T{}
	for _, item := range items {
		var header metav1.PartialObjectMetadata
		require.NoError(t, json.Unmarshal(item, &header))
		if header.Kind == kind {
			var object T
			require.NoError(t, json.Unmarshal(item, &object))
			found[header.Name] = object
		}
	}
	return found
}

func (i installation) certificate(t *testing.T) tls.Certificate {
	secret := i.secrets[namespace+"-tls"]
	pair, err := tls.X509KeyPair(secret.Data[corev1.TLSCertKey], secret.Data[corev1.TLSPrivateKeyKey])
	require.NoError(t, err)
	return pair
}

func (d *deployment) trusted(t *testing.T) *x509.CertPool {
	roots := x509.NewCertPool()
	require.True(t, roots.AppendCertsFromPEM([]byte(d.outputs.CACertificate)))
	return roots
}

// assertCertificate checks that the Secret's certificate verifies for these hosts, and holds no other.
func (d *deployment) assertCertificate(t *testing.T, hosts ...string) {
	t.Helper()
	leaf := d.installed.certificate(t).Leaf
	for _, host := range hosts {
		_, err := leaf.Verify(x509.VerifyOptions{Roots: d.trusted(t), DNSName: strings.Replace(host, "*", "any", 1)})
		assert.NoError(t, err, host)
	}
	assert.Equal(t, len(hosts), len(leaf.DNSNames)+len(leaf.IPAddresses), "%v %v", leaf.DNSNames, leaf.IPAddresses)
}

func (d *deployment) assertController(t *testing.T, pod corev1.PodSpec) {
	t.Helper()
	assertOnControlPlanes(t, pod)
	require.Contains(t, d.installed.classes, d.outputs.ClassName)
	assert.Equal(t, "false", d.installed.classes[d.outputs.ClassName].Annotations["ingressclass.kubernetes.io/is-default-class"])
}

func assertOnControlPlanes(t *testing.T, pod corev1.PodSpec) {
	t.Helper()
	assert.Contains(t, pod.NodeSelector, controlPlaneLabel)
	assert.Contains(t, pod.Tolerations, corev1.Toleration{Key: controlPlaneLabel, Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoSchedule})
}

// hostPorts returns those that a pod takes from its node.
func hostPorts(pod corev1.PodSpec) (ports []int32) {
	for _, port := range pod.Containers[0].Ports {
		if port.HostPort != 0 {
			ports = append(ports, port.HostPort)
		}
	}
	return ports
}

// assertOnEveryControlPlane checks the modes without a VIP, and that nothing is left of one.
func (d *deployment) assertOnEveryControlPlane(t *testing.T, port int32) {
	t.Helper()
	assert.Empty(t, d.installed.deployments)
	assert.Empty(t, d.installed.services)
	d.assertNoMetalLB(t)
	d.assertReserved(t, netip.Addr{})
	require.Len(t, d.installed.daemonSets, 1)
	pod := d.installed.daemonSets[namespace].Spec.Template.Spec
	d.assertController(t, pod)
	assert.Equal(t, []int32{port}, hostPorts(pod))
}

func (d *deployment) assertNoMetalLB(t *testing.T) {
	t.Helper()
	assert.NotContains(t, d.clients.MustKubectl(t, "get", "crds", "-o", "name"), "metallb")
}

func (d *deployment) assertVIP(t *testing.T, vip netip.Addr, replicas int32) {
	t.Helper()
	d.assertReserved(t, vip)

	type object struct{ Spec json.RawMessage }
	items := list(t, d.clients, "ipaddresspools,l2advertisements")
	require.Len(t, items, 2)
	assert.JSONEq(t, `{"addresses": ["`+vip.String()+`/32"], "autoAssign": false, "serviceAllocation": {"namespaces": ["`+namespace+`"]}}`,
		string(ofKind[object](t, items, "IPAddressPool")[namespace].Spec))
	assert.JSONEq(t, `{"ipAddressPools": ["`+namespace+`"], "nodeSelectors": [{"matchExpressions": [{"key": "`+controlPlaneLabel+`", "operator": "Exists"}]}]}`,
		string(ofKind[object](t, items, "L2Advertisement")[namespace].Spec))

	require.Len(t, d.installed.daemonSets, 1)
	speaker := d.installed.daemonSets["metallb-speaker"].Spec.Template.Spec
	assertOnControlPlanes(t, speaker)
	assert.Contains(t, speaker.Containers[0].Args, "--ignore-exclude-lb")

	service := d.installed.services[namespace]
	assert.Equal(t, corev1.ServiceExternalTrafficPolicyLocal, service.Spec.ExternalTrafficPolicy)
	if assert.Len(t, service.Status.LoadBalancer.Ingress, 1) {
		assert.Equal(t, vip.String(), service.Status.LoadBalancer.Ingress[0].IP)
	}
	if assert.Len(t, service.Spec.Ports, 1) {
		assert.Equal(t, int32(443), service.Spec.Ports[0].Port)
		assert.Zero(t, service.Spec.Ports[0].NodePort)
	}

	require.Contains(t, d.installed.deployments, namespace)
	controller := d.installed.deployments[namespace].Spec
	d.assertController(t, controller.Template.Spec)
	assert.Equal(t, replicas, *controller.Replicas)
	assert.Empty(t, hostPorts(controller.Template.Spec))
	apart := controller.Template.Spec.Affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution[0]
	assert.Equal(t, corev1.LabelHostname, apart.TopologyKey)
	assert.NotEmpty(t, apart.LabelSelector.MatchLabels)
	assert.Subset(t, controller.Template.Labels, apart.LabelSelector.MatchLabels)
}
