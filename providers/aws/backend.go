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

// Name is the platform's.
const Name = "aws"

// userDataLimit is EC2's, in bytes before base64.
const userDataLimit = 16 * 1024

var defaultVPCRange = netip.MustParsePrefix("10.0.0.0/16")

// ecr is the registry whose helper the official AMIs have.
var ecr = plan.Registry{
	Helper: "ecr-credential-provider", Extension: "siderolabs/ecr-credential-provider",
	Hosts: []string{"*.dkr.ecr.*.amazonaws.com", "*.dkr.ecr.*.amazonaws.com.cn", "*.dkr.ecr-fips.*.amazonaws.com"},
}

// backend holds the inputs, and what AWS said about them.
type backend struct {
	args *Args

	zones       []string
	ami         input.Value[string]
	kmsKey      input.Value[string]
	memberGroup input.Value[string]

	region region
	// existing is nil when the cluster gets a new VPC.
	existing *existingVPC
}

// Inspect reads and checks the settings, and looks up the region and an existing VPC.
func Inspect(in *providers.Inputs, args *Args) providers.Backend {
	b := &backend{
		args:        args,
		ami:         readID(in, "aws.ami", args.Ami, "ami-"),
		kmsKey:      readID(in, "aws.kmsKeyArn", args.KmsKeyArn, "arn:"),
		memberGroup: readID(in, "aws.memberSecurityGroupId", args.MemberSecurityGroupID, "sg-"),
		region:      readRegion(in),
	}
	for _, zone := range args.Zones {
		b.zones = append(b.zones, strings.ToLower(strings.TrimSpace(zone)))
	}
	slices.Sort(b.zones)
	b.zones = slices.Compact(b.zones)
	b.existing = readExistingVPC(in, args, b.region)
	return b
}

func (b *backend) Describe() plan.Platform {
	platform := plan.Platform{
		Name:             Name,
		Kinds:            []plan.Kind{networkKind, classicKind},
		CreatesMachines:  true,
		CloudController:  true,
		InstanceProfiles: true,
		UserDataLimit:    userDataLimit,
		// The official AMIs carry extensions of their own, which an upgrade must keep.
		OwnImage: true,
	}
	if !input.Given(b.ami) {
		platform.Registry = &ecr
	}
	if b.existing == nil {
		platform.DefaultNodeRange = defaultVPCRange
	} else {
		platform.ExistingNodeRanges = input.List[netip.Prefix]{b.existing.addresses}
	}
	b.describeFamilies(&platform)
	return platform
}

// readID awaits an optional id, which AWS starts with a prefix that tells its type.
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
