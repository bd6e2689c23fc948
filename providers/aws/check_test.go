package aws_test

import (
	"crypto/rand"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"

	"github.com/hatalos/pulumi-hatalos/components"
)

func TestRefusals(t *testing.T) {
	nodeRange := func(text string) func(*args) {
		return func(a *args) { a.Network = &components.NetworkArgs{NodeCIDRs: list(text)} }
	}
	own := func(edit func(*args)) func(*args) { return func(a *args) { inOwnVPC(a); edit(a) } }
	var noise strings.Builder
	for range 1500 {
		noise.WriteString(rand.Text())
	}

	for want, edit := range map[string]func(*args){
		`workers[0].securityGroupIds: "web" does not start with "sg-"`: func(a *args) { a.Workers[0].SecurityGroupIDs = list("web") },
		`workers[0].instanceProfile: "arn:aws:iam::1:role/x" is not`:   func(a *args) { a.Workers[0].InstanceProfile = pulumi.String("arn:aws:iam::1:role/x") },
		"workers[0].networks: aws gives a machine no further ports":    func(a *args) { a.Workers[0].Networks = list("san") },
		`workers[0].dataDisks[0].type: "ssd" is not offered`: func(a *args) {
			a.Workers[0].DataDisks = []components.DataDiskArgs{{SizeGB: 10, Type: "ssd"}}
		},
		"the cluster needs 9 elastic addresses, and the account's quota in us-east-1 is 8": func(a *args) { a.Workers[0].Public, a.Workers[0].Count = true, 6 },

		`aws.ami: "talos" does not start with "ami-"`:          func(a *args) { a.AWS.Ami = pulumi.String("talos") },
		`controlPlanes[0].size: "m1.medium" was not found`:     func(a *args) { a.ControlPlanes[0].Size = pulumi.String("m1.medium") },
		"controlPlanes[0].size: t3.micro has 1024 MiB":         func(a *args) { a.ControlPlanes[0].Size = pulumi.String("t3.micro") },
		"workers[0].diskGb: must be from 20":                   func(a *args) { a.Workers[0].DiskGB = 15 },
		"workers[0].region: a cluster on AWS stays":            func(a *args) { a.Workers[0].Region = "eu-west-1" },
		`workers[0].zones: "nova" is not a zone`:               func(a *args) { a.Workers[0].Zones = []string{"nova"} },
		"the limit is 16384":                                   func(a *args) { a.ConfigPatches = list("machine: {env: {A: " + noise.String() + "}}") },
		`aws.natGateways: "none" is not known`:                 func(a *args) { a.AWS.NatGateways = "none" },
		"aws.memberSecurityGroupId: is for an ApiEndpointPair": func(a *args) { a.AWS.MemberSecurityGroupID = pulumi.String("sg-1") },
		"aws.zones: a new VPC spans at most 3": func(a *args) {
			a.AWS.Zones = []string{"us-east-1a", "us-east-1c", "us-east-1d", "us-east-1e"}
		},
		"workers[0].zones: the cluster has no subnet in us-east-1c; choose from us-east-1a": func(a *args) {
			a.AWS.Zones, a.Workers[0].Zones = []string{" US-East-1a"}, []string{"us-east-1c"}
		},
		"network.nodeCidrs: a new VPC's range must be from /16 to /23": nodeRange("10.0.0.0/24"),
		"network.nodeCidrs: a new VPC's range must be from /16":        nodeRange("10.0.0.0/15"),
		"network.nodeCidrs: its /27 subnets hold 18 nodes each": func(a *args) {
			nodeRange("10.0.0.0/23")(a)
			a.Workers[0].Count, a.Workers[0].Public = 55, true
		},

		"aws.dualStack: a classic ELB in a VPC has IPv4 only": func(a *args) { withELB(a); dualStack(a) },
		"access.talosCidrs: 2001:db8::7/128 is IPv6, and the endpoint has IPv4 only; set aws.dualStack": func(a *args) {
			a.Access.TalosCIDRs = list("2001:db8::7")
		},
		"access.kubernetesCidrs: 2001:db8::/32 is IPv6, and a classic ELB": func(a *args) {
			withELB(a)
			a.Access.KubernetesCIDRs = list("2001:db8::/32")
		},
		"network.podCidrs: fd00::/56 is IPv6, and the nodes have IPv4 only; set aws.dualStack": func(a *args) {
			a.Network = &components.NetworkArgs{PodCIDRs: list("10.244.0.0/16", "fd00::/56")}
		},
		"network.nodeCidrs: fd00::/56 is IPv6, and aws picks": func(a *args) {
			dualStack(a)
			a.Network = &components.NetworkArgs{NodeCIDRs: list("10.0.0.0/16", "fd00::/56")}
		},
		"aws.privateSubnetIds[0]: subnet-c has no IPv6 range within the VPC's fd00:a::/56": own(dualStack),
		"aws.dualStack: vpc-other has no IPv6 range": func(a *args) {
			a.AWS = &components.AWSArgs{DualStack: true, VpcID: pulumi.String("vpc-other"), PublicSubnetIDs: list("subnet-other")}
		},

		`tags: "aws:owner": AWS reserves`:      func(a *args) { a.Tags = map[string]string{"aws:owner": "me"} },
		`workers[0].tags: "note": load balanc`: func(a *args) { a.Workers[0].Tags = map[string]string{"note": "a, b"} },
		`tags: "KubernetesCluster": the cluster sets this tag`: func(a *args) {
			withController(a)
			a.Tags = map[string]string{"KubernetesCluster": "prod"}
		},

		"aws.vpcId: is missing":                            own(func(a *args) { a.AWS.VpcID = nil }),
		"aws.vpcId: vpc-gone cannot be read":               own(func(a *args) { a.AWS.VpcID = pulumi.String("vpc-gone") }),
		"aws.zones: is for a new VPC":                      own(func(a *args) { a.AWS.Zones = []string{"us-east-1a"} }),
		"aws.publicSubnetIds: is missing":                  own(func(a *args) { a.AWS.PublicSubnetIDs = nil }),
		"aws.privateSubnetIds: is missing, and contr":      own(func(a *args) { a.AWS.PrivateSubnetIDs = nil }),
		"aws.publicSubnetIds: has no subnet in us-east-1c": own(func(a *args) { a.AWS.PublicSubnetIDs = list("subnet-pub-a") }),
		"aws.privateSubnetIds[1]: subnet-other belongs to vpc-other": own(func(a *args) {
			a.AWS.PrivateSubnetIDs = list("subnet-a", "subnet-other")
		}),
		"aws.privateSubnetIds[1]: subnet-pub-a is a second subnet in us-east-1a": own(func(a *args) {
			a.AWS.PrivateSubnetIDs = list("subnet-a", "subnet-pub-a")
		}),
		"aws.privateSubnetIds[1]: subnet-far is in the VPC's range 100.64.0.0/16": own(func(a *args) {
			a.AWS.PrivateSubnetIDs = list("subnet-a", "subnet-far")
		}),
		"controlPlanes[0].zones: the internal load balancer has no subnet in us-east-1c": own(func(a *args) {
			a.AWS.PrivateSubnetIDs, a.ControlPlanes[0].Public = list("subnet-a"), true
		}),
		"aws.vpcId: the cloud controller knows nodes by their private DNS names": own(withController),
		"subnet-far names instances by id": own(func(a *args) {
			withController(a)
			a.AWS.PrivateSubnetIDs = list("subnet-far")
		}),
	} {
		t.Run(want, func(t *testing.T) {
			a := newAccount(t)
			assert.ErrorContains(t, a.tryCluster(edit), want)
			assert.Equal(t, []string{"HATalosCluster prod"}, a.Keys(), "nothing is created")
		})
	}
}

func TestRefusalsOfAnEndpointAlone(t *testing.T) {
	err := newAccount(t).run(func(ctx *pulumi.Context) error {
		_, err := components.NewApiEndpointPair(ctx, "api", &components.ApiEndpointPairArgs{
			AWS:      &components.AWSArgs{Ami: pulumi.String("ami-1")},
			Endpoint: &components.EndpointArgs{Kind: components.EndpointKindELB, BootstrapVia: components.BootstrapViaDirect},
			Members:  []components.MemberArgs{{Name: "one", Address: pulumi.String("10.0.0.5")}},
		})
		return err
	})
	for _, want := range []string{
		"aws.vpcId: is missing", "aws.ami: is for a cluster", "aws.memberSecurityGroupId: is missing",
		"members[0]: a classic ELB takes instances",
	} {
		assert.ErrorContains(t, err, want)
	}
}
