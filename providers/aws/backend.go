package aws

import (
	"net/netip"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/hatalos/pulumi-hatalos/internal/input"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
	"github.com/hatalos/pulumi-hatalos/providers"
)

// userDataLimit is EC2's, in bytes before base64.
const userDataLimit = 16 * 1024

var defaultVPCRange = netip.MustParsePrefix("10.0.0.0/16")

// backend holds the settled inputs, and what the checks have read from AWS.
type backend struct {
	args *Args

	zones       []string
	ami         input.Value[string]
	kmsKey      input.Value[string]
	memberGroup input.Value[string]

	region region
	// existing is nil when the cluster gets a new VPC.
	existing *existingVPC
	// images holds each pool's AMI by the pool's path.
	images map[string]input.Value[string]
}

// New returns the AWS backend for one component.
func New(args *Args) providers.Backend { return &backend{args: args} }

func (b *backend) Inspect(in *providers.Inputs) plan.Platform {
	b.ami = readID(in, "aws.ami", b.args.Ami, "ami-")
	b.kmsKey = readID(in, "aws.kmsKeyArn", b.args.KmsKeyArn, "arn:")
	b.memberGroup = readID(in, "aws.memberSecurityGroupId", b.args.MemberSecurityGroupID, "sg-")
	for _, zone := range b.args.Zones {
		b.zones = append(b.zones, strings.ToLower(strings.TrimSpace(zone)))
	}
	slices.Sort(b.zones)
	b.zones = slices.Compact(b.zones)

	b.region = readRegion(in)
	b.existing = readExistingVPC(in, b.args, b.region)

	platform := plan.Platform{
		Name:            "aws",
		Kinds:           []plan.Kind{plan.NLB, plan.ELB},
		CreatesMachines: true,
		CloudController: true,
		UserDataLimit:   userDataLimit,
		// The official AMIs carry extensions of their own, which an upgrade must keep.
		OwnImage: true,
	}
	if b.existing == nil {
		platform.DefaultNodeRange = defaultVPCRange
	} else {
		platform.ExistingNodeRanges = input.List[netip.Prefix]{b.existing.addresses}
	}
	b.describeFamilies(&platform)
	return platform
}

func (b *backend) ExistingNetwork(providers.Scope) (providers.Network, error) {
	n := b.existing.network()
	if input.Given(b.memberGroup) {
		n.memberGroup = providers.StringOutput(b.memberGroup)
	}
	return n, nil
}

// readID settles an optional id, which AWS starts with a prefix that tells its type.
func readID(in *providers.Inputs, path string, given pulumi.StringInput, prefix string) input.Value[string] {
	id := in.String(path, given)
	checkID(in, path, id, prefix)
	return id
}

// checkID reports whether an id is fit to be looked up.
func checkID(in *providers.Inputs, path string, id input.Value[string], prefix string) bool {
	if id.V != "" && !strings.HasPrefix(id.V, prefix) {
		in.Addf(path, "%q does not start with %q; use the id that AWS shows, not a name", id, prefix)
		return false
	}
	return id.V != ""
}
