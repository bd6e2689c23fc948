package openstack_test

import (
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"

	"github.com/hatalos/pulumi-hatalos/components"
)

// administratorSession is the mock's answer about the provider's user.
var administratorSession = map[string]any{
	"projectId": "project", "userDomainName": "Default", "region": "GRA9",
	"roles": []map[string]any{{"roleName": "admin"}, {"roleName": "member"}, {"roleName": "heat_stack_owner"}, {"roleName": "load-balancer_member"}},
	"serviceCatalogs": []map[string]any{
		{"type": "identity", "endpoints": []map[string]any{{"interface": "admin", "url": "http://hidden"}, {"interface": "public", "url": "https://keystone/v3"}}},
		{"type": "load-balancer", "endpoints": []map[string]any{{"interface": "public", "region": "GRA9", "url": "https://octavia"}}},
	},
}

func withCloudConfig(config *components.CloudConfigArgs) edit {
	return func(a *components.HATalosClusterArgs) {
		a.Addons, a.OpenStack.CloudConfig = &components.AddonsArgs{CloudController: true, CSI: true, Cilium: true}, config
	}
}

func TestAddonsInOneRegion(t *testing.T) {
	c := cluster(t, withCloudConfig(nil))
	assert.Equal(t, []any{"load-balancer_member", "member"}, c.Inputs("ApplicationCredential prod.cloud-credential")["roles"])

	files := c.Get("Secret prod.openstack-ccm").Inputs["stringData"].SecretValue().Element.ObjectValue()
	for _, line := range []string{
		`auth-url = "https://keystone/v3"`, `application-credential-id = "prod.cloud-credential-id"`, `floating-network-id = "public-id"`,
	} {
		assert.Contains(t, files["cloud.conf"].String(), line)
	}
	opened := map[float64]bool{}
	for _, key := range c.Keys("SecGroupRule") {
		opened[c.Inputs(key)["portRangeMin"].(float64)] = true
	}
	assert.Subset(t, opened, map[float64]bool{8472: true, 4240: true, 30000: true})
	assert.NotContains(t, opened, float64(4789))
	for _, key := range c.Keys("ApplicationCredential", "Instance", "RouterInterface", "Release") {
		assert.True(t, c.WaitsFor("LeftoverCheck prod.leftover-check", key), "%s could be deleted before the check", key)
	}
}

func TestServicesGetNoBalancersFromAnotherRegionsOctavia(t *testing.T) {
	administratorSession["region"] = "SBG5"
	t.Cleanup(func() { administratorSession["region"] = "GRA9" })
	c := cluster(t, withCloudConfig(nil))
	files := c.Get("Secret prod.openstack-ccm").Inputs["stringData"].SecretValue().Element.ObjectValue()
	assert.Contains(t, files["cloud.conf"].String(), `enabled = "false"`)
	assert.Empty(t, c.openRanges(30000))
}

func TestCloudConfigRefusals(t *testing.T) {
	text := pulumi.String("hunter2")
	for want, config := range map[string]*components.CloudConfigArgs{
		"cloudConfig: it has both":                {ApplicationCredentialID: text, Password: text},
		"applicationCredentialSecret go together": {ApplicationCredentialSecret: text},
		"username and password go together":       {Username: text},
		"cloudConfig.password: it has a carriage": {Username: text, Password: text + "\rx"},
		"cloudConfig.authUrl: write an https":     {AuthURL: "https://me:" + text + "@keystone"},
		"cloudConfig.caCertificate: it holds no":  {CACertificate: pulumi.String("/etc/ca.pem")},
		"cloudConfig.csiExtra: line 1 is not INI": {CSIExtra: text},
		"controllerExtra: line 1 is not INI":      {ControllerExtra: "password = " + text},
	} {
		if err := newCloud(t).tryCluster(withCloudConfig(config)); assert.ErrorContains(t, err, want) {
			assert.NotContains(t, err.Error(), string(text))
		}
	}
}

func TestIngressRefusals(t *testing.T) {
	for want, addons := range map[string]*components.AddonsArgs{
		"addons.ingress: it runs on the public pools":    {Ingress: true},
		"addons.ingressCidrs: all its entries are blank": {Ingress: true, IngressCIDRs: pulumi.ToStringArray([]string{""})},
	} {
		assert.ErrorContains(t, newCloud(t).tryCluster(func(a *components.HATalosClusterArgs) { a.Addons = addons }), want)
	}
}

func TestTheIngressIsOpenOnlyWhereItRuns(t *testing.T) {
	c := cluster(t, func(a *components.HATalosClusterArgs) {
		a.Addons = &components.AddonsArgs{Ingress: true}
		a.Workers = append(a.Workers, components.PoolArgs{Name: "web", Count: 1, Size: pulumi.String("m1.medium"), Public: true})
	})
	var groups []any
	for _, key := range c.Keys("SecGroupRule") {
		if port := c.Inputs(key)["portRangeMin"]; port == 80.0 || port == 443.0 {
			groups = append(groups, c.Inputs(key)["securityGroupId"])
		}
	}
	assert.Equal(t, []any{"prod.ingress-id", "prod.ingress-id"}, groups)
	assert.Contains(t, c.Inputs("Port prod.web-1-port")["securityGroupIds"], "prod.ingress-id")
	assert.Equal(t, []any{"prod.worker-id"}, c.Inputs("Port prod.general-1-port")["securityGroupIds"])
}
