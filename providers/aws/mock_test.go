package aws_test

import (
	"errors"
	"fmt"
	"hash/crc32"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/components"
	"github.com/hatalos/pulumi-hatalos/internal/dev/graphtest"
)

// account is one run of a program against a mock of us-east-1.
type account struct {
	graphtest.Graph
	stack string
	// zones maps the region's zones to their ids.
	zones map[string]string
	// unconfigured answers every call with nothing, as the engine does while a provider's settings are unknown.
	unconfigured bool
	// before is the run that this one follows, whose values stand wherever a resource ignores changes.
	before *account

	// applied holds each resource's inputs as the provider would get them.
	applied              sync.Map
	defaultProviderCalls atomic.Int32
}

func newAccount(t *testing.T) *account {
	return &account{Graph: graphtest.Graph{T: t}, stack: "dev", zones: map[string]string{
		"us-east-1a": "use1-az1", "us-east-1b": "use1-az3", "us-east-1c": "use1-az2",
		"us-east-1d": "use1-az4", "us-east-1e": "use1-az5",
	}}
}

func (a *account) next(t *testing.T) *account {
	return &account{Graph: graphtest.Graph{T: t}, stack: a.stack, zones: maps.Clone(a.zones), before: a}
}

func (a *account) appliedTo(key string) resource.PropertyMap {
	value, _ := a.applied.Load(key)
	inputs, _ := value.(resource.PropertyMap)
	return inputs
}

func (a *account) NewResource(args pulumi.MockResourceArgs) (string, resource.PropertyMap, error) {
	key, err := a.Record(args)
	inputs := args.Inputs.Copy()
	if a.before != nil {
		for _, ignored := range args.RegisterRPC.GetIgnoreChanges() {
			if old, ok := a.before.appliedTo(key)[resource.PropertyKey(ignored)]; ok {
				inputs[resource.PropertyKey(ignored)] = old
			}
		}
	}
	a.applied.Store(key, inputs)

	host := crc32.ChecksumIEEE([]byte(key))
	outputs := map[string]any{"arn": "arn:" + key}
	switch graphtest.Kind(args.TypeToken) {
	case "NetworkInterface":
		outputs["privateIp"] = fmt.Sprintf("10.0.%d.%d", byte(host>>8), byte(host))
		outputs["privateDnsName"] = fmt.Sprintf("ip-10-0-%d-%d.ec2.internal", byte(host>>8), byte(host))
		if inputs.HasValue("ipv6AddressCount") {
			outputs["ipv6Addresses"] = []string{fmt.Sprintf("2001:db8:a:b00::%x", uint16(host))}
		}
	case "Vpc":
		outputs["ipv6CidrBlock"] = newIPv6Range
	case "Eip":
		outputs["publicIp"] = fmt.Sprintf("198.18.%d.%d", byte(host>>8), byte(host))
	case "Instance":
		nic := strings.Replace(key, "Instance", "NetworkInterface", 1) + "-interface"
		if !a.unconfigured {
			outputs["availabilityZone"] = a.zoneOf(nic)
		}
	case "LoadBalancer":
		outputs["dnsName"] = fmt.Sprintf("lb%d.elb.amazonaws.com", host)
	case "Guard":
		outputs["contract"], outputs["bootKubernetes"], outputs["rotations"] = "v1.12", "", map[string]any{}
	case "Credentials":
		outputs["kubeconfig"] = "text"
	}
	state := inputs.Copy()
	maps.Copy(state, resource.NewPropertyMapFromMap(outputs))
	return fmt.Sprintf("%s@%p", args.Name, a.first()), state, err
}

// first stands for the account, whose ids differ from those of any other.
func (a *account) first() *account {
	if a.before == nil {
		return a
	}
	return a.before.first()
}

// zoneOf returns the zone of a network interface.
func (a *account) zoneOf(nic string) string {
	id := a.appliedTo(nic)["subnetId"].StringValue()
	if name, _, made := strings.Cut(id, "@"); made {
		return a.appliedTo("Subnet " + name)["availabilityZone"].StringValue()
	}
	return ownSubnets[id]["availabilityZone"].(string)
}

func (a *account) nodeZones(nodes ...string) (zones []string) {
	for _, node := range nodes {
		zones = append(zones, strings.TrimPrefix(a.zoneOf("NetworkInterface prod."+node+"-interface"), "us-east-1"))
	}
	return zones
}

const newIPv6Range = "2001:db8:a:b00::/56"

var ownSubnets = map[string]map[string]any{
	"subnet-a":     {"vpcId": "vpc-own", "availabilityZone": "us-east-1a", "cidrBlock": "10.0.0.0/20", "ipv6CidrBlock": "fd00:a:0:1::/64"},
	"subnet-c":     {"vpcId": "vpc-own", "availabilityZone": "us-east-1c", "cidrBlock": "10.0.16.0/20"},
	"subnet-pub-a": {"vpcId": "vpc-own", "availabilityZone": "us-east-1a", "cidrBlock": "10.0.32.0/20"},
	"subnet-pub-c": {"vpcId": "vpc-own", "availabilityZone": "us-east-1c", "cidrBlock": "10.0.48.0/20"},
	"subnet-far": {
		"vpcId": "vpc-own", "availabilityZone": "us-east-1d", "cidrBlock": "100.64.0.0/20",
		"privateDnsHostnameTypeOnLaunch": "resource-name",
	},
	"subnet-other": {"vpcId": "vpc-other", "availabilityZone": "us-east-1e", "cidrBlock": "10.9.0.0/20"},
}

var answers = map[string]map[string]map[string]any{
	"getSubnet": ownSubnets,
	"getVpc": {"vpc-other": {"id": "vpc-other"}, "vpc-own": {"ipv6CidrBlock": "fd00:a::/56", "cidrBlockAssociations": []map[string]any{
		{"cidrBlock": "100.64.0.0/16"}, {"cidrBlock": "10.0.0.0/16"},
	}}},
	"getInstanceType": {
		"m6i.large": {"memorySize": 8192, "supportedArchitectures": []string{"x86_64"}},
		"m7g.large": {"memorySize": 8192, "supportedArchitectures": []string{"arm64"}},
		"m4.large":  {"memorySize": 8192, "supportedArchitectures": []string{"x86_64"}, "bootModes": []string{"legacy-bios"}},
		"t3.micro":  {"memorySize": 1024, "supportedArchitectures": []string{"x86_64"}},
	},
}

func (a *account) Call(args pulumi.MockCallArgs) (resource.PropertyMap, error) {
	if args.Provider == "" {
		a.defaultProviderCalls.Add(1)
	}
	query := args.Args.Mappable()
	var result map[string]any
	switch function := graphtest.Kind(args.Token); {
	case a.unconfigured:

	case function == "getAvailabilityZones":
		var ids []string
		names := slices.Sorted(maps.Keys(a.zones))
		for _, name := range names {
			ids = append(ids, a.zones[name])
		}
		result = map[string]any{"id": "us-east-1", "names": names, "zoneIds": ids}
	case function == "getServiceQuota":
		result = map[string]any{"value": 8}
	case function == "getInstanceTypeOfferings" && strings.Contains(fmt.Sprint(query), "m4.large"):
		result = map[string]any{"locations": []string{"us-east-1a", "us-east-1b", "us-east-1d"}}
	case function == "getAmiIds":
		name := query["filters"].([]any)[0].(map[string]any)["values"].([]any)[0].(string)
		result = map[string]any{"ids": []string{}}
		if strings.HasPrefix(name, "talos-v1.12.") {
			result["ids"] = []string{fmt.Sprint("ami-", query["owners"], name)}
		}
	default:
		subject, _ := query["id"].(string)
		instanceType, _ := query["instanceType"].(string)
		if result = answers[function][subject+instanceType]; result == nil {
			return nil, errors.New("no match found")
		}
	}
	return resource.NewPropertyMapFromMap(result), nil
}

func (a *account) run(program pulumi.RunFunc) error {
	return pulumi.RunErr(program, pulumi.WithMocks("project", a.stack, a), func(info *pulumi.RunInfo) {
		info.DryRun = a.unconfigured
	})
}

type (
	args = components.HATalosClusterArgs
	pool = components.PoolArgs
)

var (
	list  = func(entries ...string) pulumi.StringArray { return pulumi.ToStringArray(entries) }
	large = pulumi.String("m6i.large")
)

func clusterArgs(edits ...func(*args)) *args {
	given := &args{
		TalosVersion: "v1.12.6", KubernetesVersion: "1.34.3", Secrets: pulumi.String(graphtest.Secrets()),
		AWS:           &components.AWSArgs{},
		ControlPlanes: []pool{{Name: "cp", Count: 3, Size: large}},
		Workers:       []pool{{Name: "general", Count: 2, Size: pulumi.String("m7g.large")}},
		Endpoint:      &components.EndpointArgs{},
		Access:        &components.AccessArgs{KubernetesCIDRs: list("198.51.100.0/24"), TalosCIDRs: list("198.51.100.7")},
	}
	for _, edit := range edits {
		edit(given)
	}
	return given
}

func (a *account) tryCluster(edits ...func(*args)) error {
	return a.run(func(ctx *pulumi.Context) error {
		_, err := components.NewHATalosCluster(ctx, "prod", clusterArgs(edits...))
		return err
	})
}

func (a *account) cluster(edits ...func(*args)) *account {
	a.T.Helper()
	require.NoError(a.T, a.tryCluster(edits...))
	return a
}

func inOwnVPC(a *args) {
	a.AWS.VpcID = pulumi.String(" vpc-own ")
	a.AWS.PrivateSubnetIDs = list("subnet-c", "subnet-a", "subnet-c")
	a.AWS.PublicSubnetIDs = list("subnet-pub-a", "subnet-pub-c")
}

func withController(a *args) { a.Addons = &components.AddonsArgs{CloudController: true} }
func withELB(a *args)        { a.Endpoint.Kind = components.EndpointKindELB }

// changes compares the AWS resources with those of the run before, as "+", "-" or "~" and a key.
func (a *account) changes() []string {
	var changes []string
	for _, key := range a.Keys() {
		switch old := a.before.appliedTo(key); {
		case !strings.HasPrefix(a.Get(key).TypeToken, "aws:"):
		case old == nil:
			changes = append(changes, "+"+key)
		case !old.DeepEquals(a.appliedTo(key)):
			changes = append(changes, "~"+key)
		}
	}
	for _, key := range a.before.Keys() {
		if a.appliedTo(key) == nil {
			changes = append(changes, "-"+key)
		}
	}
	return changes
}

// admitted returns the ranges from which a group, such as endpoint.api-ext, admits a port.
func (a *account) admitted(group string, port int) (ranges []string) {
	for _, key := range a.Keys("SecurityGroupIngressRule") {
		rule := a.Inputs(key)
		if strings.HasPrefix(rule["securityGroupId"].(string), "prod."+group+"@") && rule["fromPort"] == float64(port) {
			for _, family := range []string{"cidrIpv4", "cidrIpv6"} {
				if source, ok := rule[family].(string); ok {
					ranges = append(ranges, family[4:]+" "+source)
				}
			}
		}
	}
	return ranges
}
