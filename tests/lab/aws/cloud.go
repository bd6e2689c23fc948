// Package aws is the lab's AWS: moto answers the API, and a fabric makes what it says true on the wire.
//
// The fabric boots instances from their AMI and user data, enforces security groups, follows route tables to their
// gateways, and runs load balancers with their health checks and DNS names. It does not model IAM, network
// ACLs, default quotas, AWS's delays, or a load balancer's own zones: each of its addresses reaches every target in an
// enabled zone. Where moto departs from AWS, moto/corrections.py and moto/refusals.py say how it is put right.
package aws

import (
	"errors"
	"net/http"
	"net/netip"
	"slices"
	"sync"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/tests/lab"
	"github.com/hatalos/pulumi-hatalos/tests/lab/fabric"
)

// Region is the only one that the fabric follows.
const Region = "eu-west-1"

const syncInterval = time.Second

var (
	// Operator is the address on the internet from which Pulumi, kubectl and talosctl call. It has no IPv6.
	Operator = netip.MustParseAddr("198.51.100.7")
	// publicRange holds AWS's public addresses: elastic ones in its first half, those of load balancers in its second.
	publicRange = netip.MustParsePrefix("198.18.0.0/15")
)

// Cloud is one account in one region. A process has one at a time, which parallel tests share.
type Cloud struct {
	API API

	lab      *lab.Lab
	moto     *motoServer
	internet *fabric.Switch
	baseline []Resource

	// mu guards the rest: what the API last said, and what has been made of it.
	mu               sync.Mutex
	ec2              ec2State
	network, classic []LoadBalancer
	vpcs             map[string]*vpc
	instances        map[string]*instance
	balancers        map[string]*balancer
	lastPublic       netip.Addr
}

// Start brings up an empty account, until the test ends.
func Start(t lab.T, l *lab.Lab) *Cloud {
	t.Helper()
	internet, err := l.Fabric.NewSwitch("internet")
	require.NoError(t, err)
	moto := startMoto(t, l)
	c := &Cloud{
		API: API{url: moto.url, transport: http.DefaultTransport},
		lab: l, moto: moto, internet: internet,
		vpcs: map[string]*vpc{}, instances: map[string]*instance{}, balancers: map[string]*balancer{},
		lastPublic: netip.MustParseAddr("198.19.0.0"),
	}
	c.baseline = c.Resources(t)
	t.Cleanup(func() { assert.NoError(t, internet.Close()) })
	c.connect(t, l.Fabric.Operator, Operator)

	stop := make(chan struct{})
	var following sync.WaitGroup
	following.Go(func() {
		for {
			select {
			case <-stop:
				return
			case <-time.After(syncInterval):
				assert.NoError(t, c.sync(), "the fabric could not follow the API")
			}
		}
	})
	t.Cleanup(func() {
		close(stop)
		following.Wait()
		c.ec2, c.network, c.classic = ec2State{}, nil, nil
		assert.NoError(t, c.realise())
	})
	return c
}

// Env points the AWS provider at the lab, and at nothing else.
func (c *Cloud) Env() []string {
	return []string{
		"AWS_ENDPOINT_URL=" + c.moto.url,
		"AWS_EC2_METADATA_DISABLED=true",
		"AWS_REGION=" + Region,
		"AWS_ACCESS_KEY_ID=lab",
		"AWS_SECRET_ACCESS_KEY=lab",
		"AWS_MAX_ATTEMPTS=2",
	}
}

// Stranger returns a host at an address on the internet, of either family.
func (c *Cloud) Stranger(t lab.T, address string) *fabric.Namespace {
	t.Helper()
	host, err := c.lab.Fabric.NewNamespace("stranger " + address)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, host.Close()) })
	c.connect(t, host, netip.MustParseAddr(address))
	return host
}

func (c *Cloud) connect(t lab.T, host *fabric.Namespace, address netip.Addr) {
	t.Helper()
	port, cloud := c.internet.NewPort(), publicRange
	if address.Is6() {
		cloud = publicIPv6Range
	}
	require.NoError(t, host.Plug(fabric.NIC{
		Port: port, Name: "internet", Addresses: []netip.Prefix{single(address)}, Routes: []fabric.Route{{To: cloud}},
	}))
	t.Cleanup(func() { assert.NoError(t, port.Unplug()) })
}

func single(address netip.Addr) netip.Prefix { return netip.PrefixFrom(address, address.BitLen()) }

// Settle returns once the wire is as the API says.
func (c *Cloud) Settle(t lab.T) {
	t.Helper()
	require.NoError(t, c.sync())
}

func (c *Cloud) sync() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	changed := false
	err := c.moto.whileStill(func(api API, written map[Service]bool) error {
		var ec2Err, networkErr, classicErr error
		if written[EC2] {
			c.ec2, ec2Err = readEC2(api)
		}
		if written[ELBv2] {
			c.network, networkErr = readNetworkBalancers(api)
		}
		if written[ELB] {
			c.classic, classicErr = readClassicBalancers(api)
		}
		changed = written[EC2] || written[ELBv2] || written[ELB]
		return errors.Join(ec2Err, networkErr, classicErr)
	})
	if err != nil || !changed {
		return err
	}
	return c.realise()
}

// realise makes the wire match what the API last said. Machines start last, behind their filters.
func (c *Cloud) realise() error {
	for _, step := range []func() error{
		c.addVPCs, c.realiseBalancers, c.realiseInstances, c.realiseGroups, c.realiseRouters, c.realiseIPv6,
		c.powerInstances, c.removeVPCs,
	} {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

// Instances returns a VPC's instances that are not terminated.
func (c *Cloud) Instances(t lab.T, vpcID string) []Instance {
	t.Helper()
	c.Settle(t)
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(c.ec2.Instances), func(i Instance) bool { return i.VPC != vpcID })
}

// LoadBalancers returns a VPC's load balancers of both kinds.
func (c *Cloud) LoadBalancers(t lab.T, vpcID string) []LoadBalancer {
	t.Helper()
	c.Settle(t)
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.DeleteFunc(slices.Concat(c.network, c.classic), func(b LoadBalancer) bool { return b.VPC != vpcID })
}

// Call runs an action that must succeed, as [API.Call] does.
func (c *Cloud) Call(t lab.T, service Service, action string, parameters ...string) (reply Element) {
	t.Helper()
	require.NoError(t, c.API.Call(service, action, &reply, parameters...))
	return reply
}
