package addons_test

import (
	"strings"
	"testing"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/tests/lab/charts"
)

// awkwardPassword has what INI, YAML, Helm's templates or a shell would take for syntax, around a part to search for.
const awkwardPassword = ` it's "sesame42" #1; \n\ {{ .x }} $HOME `

func (d *deployment) testStuck(t *testing.T) {
	d.SetInput(t, "timeouts.addons", "20s")
	d.SetInput(t, "addons.charts.cilium.values", "{operator: {nodeSelector: {no: where}}}")
	assert.Contains(t, d.Fails(t, "up", "--skip-preview").Errors(), "the Deployment kube-system/cilium-operator has 0 of 1 pods available")
}

// testChange makes every kind of edit in one deployment, which must also repair what testStuck left.
func (d *deployment) testChange(t *testing.T) {
	const configHash = `{.spec.template.metadata.annotations.hatalos\.io/config}`
	hashes := d.list(t, "daemonsets", configHash)

	d.SetInput(t, "timeouts.addons", "3m")
	d.SetInput(t, "credentialsValidity", "30d")
	d.SetInput(t, "addons", `{cloudController: true, cilium: true, csi: true, ingress: true, ingressController: nginx, ingressCidrs: [198.51.100.7],
		charts: {cilium: {version: v1.19.5, repository: %q, values: "{operator: {replicas: 1}, bpf: {root: null}}"}}}`, charts.Mirror)
	d.SetSecret(t, "password", awkwardPassword)
	d.Set(t, "config.password", "{type: string, secret: true}")
	d.SetInput(t, "openstack.cloudConfig", `{username: robot, password: "${password}", controllerExtra: "[Metadata]\r\nsearch-order = configDrive\r\n"}`)
	changed := d.Up(t)

	t.Run("a new kubeconfig replaces nothing", func(t *testing.T) {
		assert.True(t, changed.Completed("hatalos:index:Credentials"))
		for _, step := range append(changed.Planned(), changed.Changes()...) {
			if step.Name != "cluster.ingress-nginx" { // It takes Traefik's place.
				assert.NotEqual(t, apitype.OpReplace, step.Op, step)
			}
		}
	})
	t.Run("version, repository and values", func(t *testing.T) {
		assert.Equal(t, "cilium-1.19.5", d.charts(t)["cilium"])
		assert.Equal(t, "1", d.list(t, "deployments", "{.spec.replicas} {.spec.template.spec.nodeSelector}")["cilium-operator"])
		values := d.kubectl(t, "get", "configmap", "cilium-values", "-o", "jsonpath={.data.values}")
		assert.Contains(t, values, `"rollOutPods":true`)
		// Should the provider ever pass a null on, this fails, and the warning can go.
		assert.Contains(t, values, `"root":"/sys/fs/bpf"`)
		assert.Contains(t, changed.Warnings(), "the values of the chart cilium have a null at bpf.root, which does nothing")
	})
	t.Run("nginx takes the place of Traefik, with a warning and an allow-list", func(t *testing.T) {
		assert.Contains(t, changed.Warnings(), "ingress-nginx is retired")
		assert.Equal(t, "1", d.list(t, "daemonsets", "{.status.numberAvailable}")["ingress-nginx-controller"])
		assert.True(t, reaches(d.lab.Fabric.Operator, d.web.PublicAddress, 443))
		// The old rule was the last thing to go, and the wire follows Neutron a moment later.
		assert.Eventually(t, func() bool { return !reaches(d.cloud.Stranger, d.web.PublicAddress, 443) }, 30*time.Second, time.Second)
	})
	t.Run("removal", func(t *testing.T) {
		left := d.kubectl(t, "get", "namespaces,deployments,daemonsets,secrets,storageclasses,ingressclasses,clusterroles", "-A", "-o", "name")
		for _, name := range []string{"traefik", "metrics-server", "local-path", "cert-approver"} {
			assert.NotContains(t, left, name)
		}
		assert.NotContains(t, d.kubeletOfWeb(t), "rotate-server-certificates")
		_, err := d.credential.signIn(t.Context())
		assert.Error(t, err, "the cluster's own credential still works")
	})
	t.Run("a password arrives intact, and restarts its readers", func(t *testing.T) {
		now, cinder := d.list(t, "daemonsets", configHash), readConf[cinderConf](t, d, "cinder-csi")
		for _, region := range regions {
			key := strings.ToLower(region)
			conf := readConf[controllerConf](t, d, "openstack-ccm-"+key)
			assert.Equal(t, awkwardPassword, conf.Global.Password)
			assert.Equal(t, conf.Global, *cinder.Global[key])
			assert.Equal(t, "Default", conf.Global.UserDomain)
			assert.NotEmpty(t, conf.Global.ProjectID)
			assert.Equal(t, "configDrive", conf.Metadata.SearchOrder)
			for _, reader := range []string{"openstack-ccm-" + key, "cinder-csi-" + key} {
				assert.NotEqual(t, hashes[reader], now[reader], reader)
			}
		}
	})
	t.Run("no secret is in the clear", func(t *testing.T) { d.RequireNoLeaks(t, "sesame42", d.credential.CredentialSecret) })
}

func (d *deployment) testDestroy(t *testing.T) {
	// The finalizer is what a cloud controller puts on a Service for which it has built something.
	d.WriteFile(t, "service.yaml", `{apiVersion: v1, kind: Service, spec: {type: LoadBalancer, ports: [{port: 80}]},
		metadata: {name: shop, finalizers: [service.kubernetes.io/load-balancer-cleanup]}}`)
	d.kubectl(t, "create", "-f", d.Dir+"/service.yaml")
	resources := len(d.Resources(t))
	assert.Contains(t, d.Fails(t, "destroy", "--skip-preview").Errors(), "that of the Service kube-system/shop")
	assert.Len(t, d.Resources(t), resources, "the refused destroy deleted something")

	require.NoError(t, d.cloud.Machine(d.controlPlane.MachineID).PowerOff())
	assert.Contains(t, d.Destroy(t).Warnings(), "the cluster did not say whether Services have load balancers")
}
