package aws_test

import (
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/components"
	"github.com/hatalos/pulumi-hatalos/internal/dev/graphtest"
	"github.com/hatalos/pulumi-hatalos/providers/aws"
)

func TestMachinesWaitOnlyForTheBalancersNames(t *testing.T) {
	a := newAccount(t).cluster()
	const instance = "Instance prod.cp-1"
	for _, needed := range []string{"LoadBalancer prod.endpoint.int", "LoadBalancer prod.endpoint.ext", "Route prod.zone1-private-default"} {
		assert.True(t, a.WaitsFor(instance, needed), needed)
	}
	for _, later := range a.Keys("Listener", "TargetGroup", "TargetGroupAttachment", "SecurityGroupIngressRule") {
		assert.False(t, a.WaitsFor(instance, later), later)
		assert.True(t, a.WaitsFor("Bootstrap prod.bootstrap", later), later)
	}
	for _, balancer := range a.Keys("LoadBalancer") {
		assert.False(t, a.WaitsFor(balancer, "NatGateway prod.zone1-nat"), "the slow steps overlap")
	}
	for _, key := range a.Keys() {
		if strings.HasPrefix(a.Get(key).TypeToken, "aws:") {
			assert.True(t, a.WaitsFor(key, "Guard prod.guard"), key)
		}
	}
}

func TestInstances(t *testing.T) {
	a := newAccount(t).cluster(func(a *args) {
		a.Workers = append(a.Workers, pool{Name: "own", Count: 1, Size: large, Image: pulumi.String("ami-own")})
		a.AWS.KmsKeyArn = pulumi.String("arn:key")
	})
	assert.Equal(t, "ami-[540036508848]talos-v1.12.6-us-east-1-amd64", a.Inputs("Instance prod.cp-1")["ami"])
	assert.Equal(t, "ami-[540036508848]talos-v1.12.6-us-east-1-arm64", a.Inputs("Instance prod.general-1")["ami"])
	assert.Equal(t, "ami-own", a.Inputs("Instance prod.own-1")["ami"])
	assert.Subset(t, a.Inputs("Instance prod.cp-1")["rootBlockDevice"], map[string]any{"encrypted": true, "kmsKeyId": "arn:key"})
	assert.True(t, a.Get("Instance prod.cp-1").Inputs["userDataBase64"].IsSecret())
	assert.Empty(t, a.Keys("Role"), "nodes get no permissions without the cloud controller")
}

func TestZones(t *testing.T) {
	controlPlanes := []string{"cp-1", "cp-2", "cp-3"}
	t.Run("the legacy zone is skipped", func(t *testing.T) {
		assert.Equal(t, []string{"a", "c", "d"}, newAccount(t).cluster().nodeZones(controlPlanes...))
	})
	t.Run("a zone that a pool names is among the VPC's", func(t *testing.T) {
		a := newAccount(t).cluster(func(a *args) { a.Workers[0].Zones = []string{"us-east-1e"} })
		assert.Equal(t, []string{"e", "e"}, a.nodeZones("general-1", "general-2"))
		assert.ElementsMatch(t, []string{"a", "c", "e"}, a.nodeZones(controlPlanes...))
	})
	t.Run("control planes spread across pools", func(t *testing.T) {
		a := newAccount(t).cluster(func(a *args) {
			a.ControlPlanes = []pool{{Name: "x", Count: 1, Size: large}, {Name: "y", Count: 2, Size: large}}
		})
		assert.Equal(t, []string{"a", "c", "d"}, a.nodeZones("x-1", "y-1", "y-2"))
	})
	t.Run("a successor takes the retired node's zone", func(t *testing.T) {
		a := newAccount(t).cluster().next(t).cluster(func(a *args) { a.ControlPlanes[0].Retired = []string{"cp-2"} })
		assert.Equal(t, []string{"a", "d", "c"}, a.nodeZones("cp-1", "cp-3", "cp-4"))
	})
	t.Run("a new zone moves nothing", func(t *testing.T) {
		a := newAccount(t).cluster().next(t)
		a.zones["us-east-1b"] = "use1-az7"
		assert.Empty(t, a.cluster().changes())
	})
	t.Run("a region's third zone only extends the VPC", func(t *testing.T) {
		first := newAccount(t)
		first.zones = map[string]string{"us-east-1a": "use1-az1", "us-east-1c": "use1-az2"}
		a := first.cluster().next(t)
		a.zones["us-east-1b"] = "use1-az7"
		for _, change := range a.cluster().changes() {
			assert.Regexp(t, `^\+\w+ prod\.zone3-|^~LoadBalancer`, change)
		}
		assert.Equal(t, "us-east-1b", a.Inputs("Subnet prod.zone3-private")["availabilityZone"])
	})
	t.Run("a later pool cannot ask for a zone that the VPC lacks", func(t *testing.T) {
		err := newAccount(t).cluster().next(t).tryCluster(func(a *args) { a.Workers[0].Zones = []string{"us-east-1e"} })
		assert.ErrorContains(t, err, "workers[0].zones: the cluster has no subnet in us-east-1e")
	})
}

func TestEditsTouchOnlyWhatTheyName(t *testing.T) {
	for name, test := range map[string]struct {
		edit func(*args)
		want string
	}{
		"more control planes": {func(a *args) { a.ControlPlanes[0].Count = 5 }, `^\+.*cp-[45]`},
		"fewer workers":       {func(a *args) { a.Workers[0].Count = 1 }, `^-.*general-2`},
		"a pool in front": {
			func(a *args) { a.Workers = append([]pool{{Name: "new", Count: 2, Size: large}}, a.Workers...) }, `^\+.*new-[12]`,
		},
		"a range in front": {
			func(a *args) { a.Access.TalosCIDRs = list("192.0.2.1", "198.51.100.7") }, `^\+SecurityGroupIngressRule .*-talos-`,
		},
		"one NAT gateway": {
			func(a *args) { a.AWS.NatGateways = aws.NatGatewaysSingle }, `^-(Eip|NatGateway) prod.zone[23]|^~Route prod.zone[23]-private`,
		},
	} {
		for kind, base := range map[string]func(*args){"nlb": func(*args) {}, "elb": withELB} {
			t.Run(name+" on "+kind, func(t *testing.T) {
				changes := newAccount(t).cluster(base).next(t).cluster(base, test.edit).changes()
				require.NotEmpty(t, changes)
				for _, change := range changes {
					assert.Regexp(t, test.want, change)
				}
			})
		}
	}
}

func TestUpgradesPatchesAndRenamesChangeNothingInAWS(t *testing.T) {
	a := newAccount(t).cluster(withController).next(t)
	a.stack = "renamed"
	a.cluster(withController, func(a *args) {
		a.TalosVersion, a.ConfigPatches = "v1.12.7", list("machine: {sysctls: {vm.swappiness: '1'}}")
	})
	assert.Empty(t, a.changes())
}

func TestChangesOfShapeAreRefused(t *testing.T) {
	for path, edit := range map[string]func(*args){
		"controlPlanes[0].size":   func(a *args) { a.ControlPlanes[0].Size = pulumi.String("m7g.large") },
		"controlPlanes[0].public": func(a *args) { a.ControlPlanes[0].Public = true },
		"workers[0].zones":        func(a *args) { a.Workers[0].Zones = []string{"us-east-1d"} },
	} {
		assert.ErrorContains(t, newAccount(t).cluster().next(t).tryCluster(edit), path+": ")
	}
}

func TestTwoStacksOfOneNameShareNoAccountWideName(t *testing.T) {
	one, other := newAccount(t).cluster(withController), newAccount(t).cluster(withController)
	keys := one.Keys("LoadBalancer", "TargetGroup", "Role", "InstanceProfile")
	require.Len(t, keys, 10)
	for _, key := range keys {
		assert.NotEqual(t, one.Inputs(key)["name"], other.Inputs(key)["name"], key)
	}
	assert.NotEqual(t, one.Inputs("Instance prod.cp-1")["tags"], other.Inputs("Instance prod.cp-1")["tags"])
}

func TestAllowLists(t *testing.T) {
	a := newAccount(t).cluster(func(a *args) {
		a.Endpoint.KubernetesPort, a.AWS.DualStack = 443, true
		a.Access.KubernetesCIDRs = list("10.0.0.0/16", "2001:db8::/32")
	})
	both := []string{"Ipv4 10.0.0.0/16", "Ipv6 2001:db8::/32"}
	assert.ElementsMatch(t, both, a.admitted("endpoint.api-ext", 443))
	assert.ElementsMatch(t, append(both, "Ipv6 "+newIPv6Range), a.admitted("endpoint.api-int", 443))
	assert.ElementsMatch(t, []string{"Ipv4 198.51.100.7/32"}, a.admitted("endpoint.api-ext", 50000))
	assert.ElementsMatch(t, []string{"Ipv4 198.51.100.7/32", "Ipv4 10.0.0.0/16", "Ipv6 " + newIPv6Range}, a.admitted("endpoint.api-int", 50000))
	assert.Empty(t, a.admitted("controlplane", 50000))
}

func TestPrivateEndpoint(t *testing.T) {
	a := newAccount(t).cluster(func(a *args) { a.Endpoint.Public, a.Access = pulumi.BoolRef(false), nil })
	assert.Equal(t, []string{"LoadBalancer prod.endpoint.int"}, a.Keys("LoadBalancer"))
	assert.Equal(t, []string{"Ipv4 10.0.0.0/16"}, a.admitted("endpoint.api-int", 6443))
}

func TestPublicNodesNeedNoNAT(t *testing.T) {
	a := newAccount(t).cluster(func(a *args) {
		a.Endpoint.BootstrapVia, a.Workers[0].Public = components.BootstrapViaDirect, true
	})
	assert.Empty(t, a.Keys("NatGateway"))
	assert.Len(t, a.Keys("Eip"), 5)
	assert.Equal(t, []string{"Listener prod.endpoint.ext-k8s", "Listener prod.endpoint.int-k8s"}, a.Keys("Listener"))
	assert.Contains(t, a.admitted("controlplane", 50000), "Ipv4 198.51.100.7/32")
	assert.True(t, a.WaitsFor("Eip prod.cp-1-address", "InternetGateway prod.gateway"))
}

func TestOwnVPC(t *testing.T) {
	a := newAccount(t).cluster(inOwnVPC)
	assert.Empty(t, a.Keys("Vpc", "Subnet", "RouteTable", "NatGateway", "Eip"))
	assert.Equal(t, []string{"a", "c", "a"}, a.nodeZones("cp-1", "cp-2", "cp-3"))
	assert.Contains(t, a.admitted("endpoint.api-int", 6443), "Ipv4 10.0.0.0/16")
	assert.Equal(t, []any{"subnet-pub-a", "subnet-pub-c"}, a.Inputs("LoadBalancer prod.endpoint.ext")["subnets"])

	err := a.next(t).tryCluster(inOwnVPC, func(a *args) { a.AWS.PrivateSubnetIDs = list("subnet-a") })
	assert.ErrorContains(t, err, "aws.privateSubnetIds: the load balancer is in subnet-a, subnet-c")
}

func TestPreviewWithAProviderThatIsNotConfiguredYet(t *testing.T) {
	a := newAccount(t)
	a.unconfigured = true
	a.cluster(withController)
	assert.Len(t, a.Keys("Instance"), 5)
	assert.Len(t, a.Keys("Subnet"), 6)
}

func TestTheCallersProviderIsUsedThroughout(t *testing.T) {
	a := newAccount(t)
	require.NoError(t, a.run(func(ctx *pulumi.Context) error {
		provider := &pulumi.ProviderResourceState{}
		err := ctx.RegisterResource("pulumi:providers:aws", "own", nil, provider)
		if err != nil {
			return err
		}
		_, err = components.NewHATalosCluster(ctx, "prod", clusterArgs(withController), pulumi.Providers(provider))
		return err
	}))
	for _, key := range a.Keys() {
		if strings.HasPrefix(a.Get(key).TypeToken, "aws:") {
			assert.Contains(t, a.Get(key).Provider, "::own::", key)
		}
	}
	assert.Zero(t, a.defaultProviderCalls.Load())
}

// Before the engine deletes a machine to rebuild it, it deletes what would be replaced if that machine's outputs changed.
func TestNoResourceOfTheCallerDependsOnAMachineDirectly(t *testing.T) {
	a := newAccount(t)
	require.NoError(t, a.run(func(ctx *pulumi.Context) error {
		cluster, err := components.NewHATalosCluster(ctx, "prod", clusterArgs(withELB))
		if err != nil {
			return err
		}
		made := pulumi.Map{"nodes": cluster.Nodes, "endpoints": cluster.Endpoints, "kubeconfig": cluster.Kubeconfig, "handle": cluster.Handle}
		return ctx.RegisterResource("own:index:Record", "record", made, &pulumi.CustomResourceState{})
	}))
	assert.NotContains(t, a.Dependencies("Record record"), "Instance prod.cp-1")
	assert.True(t, a.WaitsFor("Record record", "Instance prod.cp-1"))
}

// thinMocks are a user's own, which answer every lookup with the same few properties.
type thinMocks map[string]any

func (thinMocks) NewResource(args pulumi.MockResourceArgs) (string, resource.PropertyMap, error) {
	state := args.Inputs.Copy()
	state["contract"], state["privateIp"] = resource.NewProperty("v1.12"), resource.NewProperty("10.0.0.9")
	return args.Name, state, nil
}

func (m thinMocks) Call(pulumi.MockCallArgs) (resource.PropertyMap, error) {
	return resource.NewPropertyMapFromMap(m), nil
}

func TestMocksMayAnswerWithLessThanAWS(t *testing.T) {
	for _, answer := range []thinMocks{{}, {"id": "us-east-1"}, {"names": []any{"us-east-1a"}}, {"id": "us-east-1", "names": []any{"us-east-1a"}}} {
		assert.NotPanics(t, func() {
			_ = pulumi.RunErr(func(ctx *pulumi.Context) error {
				_, err := components.NewHATalosCluster(ctx, "prod", &components.HATalosClusterArgs{
					TalosVersion: "v1.12.6", KubernetesVersion: "1.34.3", AWS: &components.AWSArgs{}, Secrets: pulumi.String(graphtest.Secrets()),
					Endpoint:      &components.EndpointArgs{Public: new(false)},
					ControlPlanes: []components.PoolArgs{{Count: 1, Size: pulumi.String("m6i.large")}},
				})
				return err
			}, pulumi.WithMocks("project", "stack", answer))
		}, answer)
	}
}
