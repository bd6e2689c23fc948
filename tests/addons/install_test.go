package addons_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/tests/lab/openstack"
	"github.com/hatalos/pulumi-hatalos/tests/lab/stack"
)

func (d *deployment) testOrder(t *testing.T, installed stack.Result) {
	began := func(name string) int {
		i := slices.IndexFunc(installed.Changes(), func(step stack.Step) bool { return step.Name == "cluster."+name })
		require.GreaterOrEqual(t, i, 0, name)
		return i
	}
	assert.Less(t, max(began("cilium"), began("openstack-ccm-regionone"), began("openstack-ccm-regiontwo")), began("nodes-ready"))
	assert.Less(t, began("nodes-ready"), min(began("traefik"), began("metrics-server"), began("cinder-csi")))
	assert.Equal(t, map[string]string{"prod-cp-1": "True node-role.kubernetes.io/control-plane", "prod-web-1": "True web"},
		d.list(t, "nodes", `{.status.conditions[0].status} {.spec.taints[*].key}`))
}

func (d *deployment) testReleases(t *testing.T) {
	assert.Equal(t, map[string]string{
		"cilium":                  "cilium-1.19.6",
		"metrics-server":          "metrics-server-3.13.1",
		"local-path-provisioner":  "local-path-provisioner-0.0.37",
		"traefik":                 "traefik-41.3.0",
		"cinder-csi":              "openstack-cinder-csi-2.34.3",
		"openstack-ccm-regionone": "openstack-cloud-controller-manager-2.34.2",
		"openstack-ccm-regiontwo": "openstack-cloud-controller-manager-2.34.2",
	}, d.charts(t))
	assert.Regexp(t, `signers.certificates.k8s.io .*kubernetes.io/kubelet-serving.*approve`, d.kubectl(t, "auth", "can-i", "--list",
		"--as", "system:serviceaccount:kubelet-serving-cert-approver:kubelet-serving-cert-approver"))
	assert.Contains(t, d.kubeletOfWeb(t), "--rotate-server-certificates=true")
}

func (d *deployment) kubeletOfWeb(t *testing.T) string {
	return d.clients.MustTalosctl(t, "-n", d.web.Address.String(), "get", "kubeletspec", "-o", "yaml")
}

func (d *deployment) testCilium(t *testing.T) {
	available := d.list(t, "daemonsets", "{.status.numberAvailable}")
	assert.Equal(t, "2", available["cilium"])
	assert.NotContains(t, available, "kube-flannel")
	assert.NotContains(t, available, "kube-proxy")
	values := d.kubectl(t, "get", "configmap", "cilium-values", "-o", "jsonpath={.data.values}")

	for _, value := range []string{`"kubeProxyReplacement":true`, `"k8sServicePort":7445`, `"ipv6":{"enabled":true}`} {
		assert.Contains(t, values, value)
	}
}

func (d *deployment) testPodSecurity(t *testing.T) {
	assert.Subset(t, d.list(t, "namespaces", `{.metadata.labels.pod-security\.kubernetes\.io/enforce}`), map[string]string{
		"traefik": "privileged", "local-path-storage": "privileged", "kubelet-serving-cert-approver": "restricted",
	})
}

func (d *deployment) testIngress(t *testing.T) {
	assert.Equal(t, "1 1 web", d.list(t, "daemonsets",
		"{.status.desiredNumberScheduled} {.status.numberAvailable} {.spec.template.spec.affinity..values[*]}")["traefik"])
	assert.Contains(t, d.kubectl(t, "get", "configmap", "traefik-values", "-n", "traefik", "-o", "jsonpath={.data.values}"),
		`"kubernetesIngress":{"ingressClass":"traefik"`)
	assert.True(t, reaches(d.cloud.Stranger, d.web.PublicAddress, 80))
	assert.True(t, reaches(d.cloud.Stranger, d.web.PublicAddress, 443))
	assert.False(t, reaches(d.cloud.Stranger, d.controlPlane.PublicAddress, 443))
}

func (d *deployment) testOwnCredential(t *testing.T) {
	d.credential = readConf[controllerConf](t, d, "openstack-ccm-regionone").Global
	assert.Empty(t, d.credential.Username+d.credential.Password)
	_, err := d.credential.signIn(t.Context())
	assert.NoError(t, err)
}

func (d *deployment) testControllers(t *testing.T) {
	holders, environments := d.list(t, "leases", "{.spec.holderIdentity}"), d.list(t, "daemonsets", "{.spec.template.spec.containers[0].env}")
	for _, region := range regions {
		name := "openstack-ccm-" + strings.ToLower(region)
		assert.Equal(t, name, holders[name], "the holder of the lease")
		assert.Contains(t, environments[name], `{"name":"OS_CCM_REGIONAL","value":"true"}`)
		assert.Contains(t, d.kubectl(t, "get", "configmap", name+"-values", "-o", "jsonpath={.data.values}"), `"extraVolumes":[]`,
			"an empty list must arrive, to clear the chart's host paths")
		conf := readConf[controllerConf](t, d, name)
		assert.Equal(t, region, conf.Global.Region)
		assert.Equal(t, []string{openstack.PublicNetwork}, conf.Networking.PublicNetwork)
		assert.False(t, conf.LoadBalancer.Enabled)
	}
}

func (d *deployment) testStorage(t *testing.T) {
	daemonSets := d.list(t, "daemonsets", `{.status.numberAvailable} {.spec.template.spec.nodeSelector.topology\.kubernetes\.io/region}`)
	classes := d.list(t, "storageclasses", `{.allowedTopologies..values[*]} {.parameters.csi\.storage\.k8s\.io/provisioner-secret-name}`)
	conf := readConf[cinderConf](t, d, "cinder-csi")
	for _, region := range regions {
		key := strings.ToLower(region)
		assert.Equal(t, "1 "+region, daemonSets["cinder-csi-"+key])
		assert.Equal(t, region+" cinder-csi-"+key, classes["cinder-"+key])
		assert.Equal(t, key, d.kubectl(t, "get", "secret", "cinder-csi-"+key, "-o", "go-template={{base64decode .data.cloud}}"))
		if assert.Contains(t, conf.Global, key) {
			assert.Equal(t, region, conf.Global[key].Region)
		}
	}
}
