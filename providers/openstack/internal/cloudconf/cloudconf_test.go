package cloudconf_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hatalos/pulumi-hatalos/providers/openstack/internal/cloudconf"
)

func TestController(t *testing.T) {
	auth := cloudconf.Auth{URL: "https://keystone/v3", CA: "pem", Username: "u", Password: "a\"b'#c;\\d\n[Global]"}
	region := cloudconf.Region{Name: "GRA9", Balancers: &cloudconf.Balancers{SubnetID: "s", Provider: "ovn"}}
	assert.Equal(t, `[Global]
auth-url = "https://keystone/v3"
region = "GRA9"
ca-file = "/etc/config/ca.pem"
username = "u"
password = "a\"b'#c;\\d\n[Global]"

[Networking]

[LoadBalancer]
enabled = "true"
subnet-id = "s"
internal-lb = "true"
create-monitor = "true"
lb-provider = "ovn"
lb-method = "SOURCE_IP_PORT"
manage-security-groups = "true"

[Route]
`, cloudconf.Controller(auth, region, "[Route]"))
}

func TestCheckExtra(t *testing.T) {
	assert.NoError(t, cloudconf.CheckExtra(cloudconf.Normalize("\ufeff# mine\r\n[LoadBalancerClass \"a\"]\r\nflavor-id=x ; why\r\nname = \"a\\\"#\"\r\n")))
	for text, want := range map[string]string{
		"flavor-id = hunter2":          "line 1 is not INI",
		"[Global]\npassword: hunter2":  "line 2 is not INI",
		"[Global]\nlb_method=hunter2":  "line 2 is not INI",
		"[Global]\npassword=hunter2\"": "line 2 is not INI",
		"[Global\n":                    "line 1 is not INI",
	} {
		if err := cloudconf.CheckExtra(text); assert.ErrorContains(t, err, want) {
			assert.NotContains(t, err.Error(), "hunter2")
		}
	}
}

func FuzzValuesStayOnTheirLine(f *testing.F) {
	f.Add("a\"b#c\\\n[Route]")
	f.Fuzz(func(t *testing.T, password string) {
		if cloudconf.Writable(password) {
			assert.NoError(t, cloudconf.CheckExtra(cloudconf.Cinder(cloudconf.Auth{Password: password}, []cloudconf.Cloud{{Name: "a"}}, false, "")))
		}
	})
}
