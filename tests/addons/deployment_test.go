package addons_test

import (
	"context"
	"encoding/json"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/gophercloud/gophercloud/v2"
	keystone "github.com/gophercloud/gophercloud/v2/openstack"
	"github.com/stretchr/testify/require"
	"gopkg.in/gcfg.v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/hatalos/pulumi-hatalos/tests/lab"
	"github.com/hatalos/pulumi-hatalos/tests/lab/fabric"
	"github.com/hatalos/pulumi-hatalos/tests/lab/openstack"
	"github.com/hatalos/pulumi-hatalos/tests/lab/stack"
)

var regions = []string{openstack.RegionOne, openstack.RegionTwo}

type deployment struct {
	*stack.Stack

	lab               *lab.Lab
	cloud             *openstack.Cloud
	clients           *lab.Cluster
	controlPlane, web node
	// credential is the one that the cluster made for itself.
	credential account
}

type node struct {
	Address, PublicAddress netip.Addr
	MachineID              string
}

func (d *deployment) connect(t *testing.T) {
	var outputs struct{ Nodes []node }
	d.Outputs(t, &outputs)
	d.clients, d.controlPlane, d.web = d.Cluster(t), outputs.Nodes[0], outputs.Nodes[1]
}

// kubectl works in kube-system, unless the arguments name another namespace.
func (d *deployment) kubectl(t *testing.T, args ...string) string {
	t.Helper()
	server := "https://" + netip.AddrPortFrom(d.controlPlane.PublicAddress, 6443).String()
	return d.clients.MustKubectl(t, append([]string{"--server", server, "-n", "kube-system"}, args...)...)
}

// list returns some fields of each object of a kind, by the object's name.
func (d *deployment) list(t *testing.T, kind, jsonPath string) map[string]string {
	t.Helper()
	found := map[string]string{}
	for line := range strings.Lines(d.kubectl(t, "get", kind, "-A", "-o", `jsonpath={range .items[*]}{.metadata.name} `+jsonPath+`{"\n"}{end}`)) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), " ")
		found[name] = value
	}
	return found
}

// charts returns the chart and version of each release.
func (d *deployment) charts(t *testing.T) map[string]string {
	found := map[string]string{}
	for name, chart := range d.list(t, "configmaps", "{.data.chart}") {
		if release, is := strings.CutSuffix(name, "-values"); is {
			found[release] = chart
		}
	}
	return found
}

// account is a Global section of cloud.conf.
type account struct {
	URL              string `gcfg:"auth-url"`
	Region           string
	CredentialID     string `gcfg:"application-credential-id"`
	CredentialSecret string `gcfg:"application-credential-secret"`
	Username         string
	Password         string
	UserDomain       string `gcfg:"user-domain-name"`
	ProjectID        string `gcfg:"tenant-id"`
}

type controllerConf struct {
	Global     account
	Networking struct {
		PublicNetwork []string `gcfg:"public-network-name"`
	}
	LoadBalancer struct{ Enabled bool }
	Metadata     struct {
		SearchOrder string `gcfg:"search-order"`
	}
}

type cinderConf struct {
	Global       map[string]*account
	BlockStorage struct {
		IgnoreZone bool `gcfg:"ignore-volume-az"`
	}
}

// readConf reads a Secret's cloud.conf with the parser that the cloud controller and the driver use.
func readConf[T any](t *testing.T, d *deployment, name string) (conf T) {
	t.Helper()
	var secret corev1.Secret
	require.NoError(t, json.Unmarshal([]byte(d.kubectl(t, "get", "secret", name, "-o", "json")), &secret))
	require.NoError(t, gcfg.ReadStringInto(&conf, string(secret.Data["cloud.conf"])))
	return conf
}

func (a account) signIn(ctx context.Context) (*gophercloud.ProviderClient, error) {
	return keystone.AuthenticatedClient(ctx, gophercloud.AuthOptions{
		IdentityEndpoint: a.URL, ApplicationCredentialID: a.CredentialID, ApplicationCredentialSecret: a.CredentialSecret,
	})
}

// reaches reports whether a host's packets pass the firewall. Nothing listens, so those that pass are refused.
func reaches(from *fabric.Namespace, address netip.Addr, port uint16) bool {
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Second)
	defer cancel()
	_, err := from.DialContext(ctx, "tcp", netip.AddrPortFrom(address, port).String())
	return err != nil && strings.Contains(err.Error(), "connection refused")
}
