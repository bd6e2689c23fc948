package aws

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
)

// The longest names that AWS takes.
const (
	balancerNameLimit = 32 // also of target groups
	roleNameLimit     = 64
	groupNameLimit    = 255
	clusterIDLimit    = 63
)

var notAlphanumeric = regexp.MustCompile(`[^a-z0-9]+`)

// physicalName returns <label>-<purpose>-<hash>, with the label cut to fit. The seed tells apart resources whose label
// and purpose are the same. The result suits every kind of resource: lower-case letters, digits and inner hyphens.
func physicalName(label, purpose, seed string, limit int) string {
	sum := sha256.Sum256([]byte(label + "\x00" + purpose + "\x00" + seed))
	tail := fmt.Sprintf("-%s-%x", purpose, sum[:4])

	head := strings.Trim(notAlphanumeric.ReplaceAllString(strings.ToLower(label), "-"), "-")
	// AWS keeps these beginnings for the DNS names of balancers and the ids of groups.
	if head == "" || strings.HasPrefix(head, "internal") || strings.HasPrefix(head+"-", "sg-") {
		head = "k8s" + head
	}
	return strings.TrimRight(head[:min(len(head), limit-len(tail))], "-") + tail
}

// accountWideName is for names that must be unique in an account. Its seed is an id that AWS chose for one of the
// component's own resources, so not even two stacks of the same name on different backends share it.
func accountWideName(label, purpose string, seed pulumi.StringOutput, limit int) pulumi.StringOutput {
	return seed.ApplyT(func(seed string) string { return physicalName(label, purpose, seed, limit) }).(pulumi.StringOutput)
}

// keep leaves properties as they were at creation. It is for those that AWS changes only by replacement, such as a
// name, which would otherwise follow a renamed stack.
func keep(properties ...string) pulumi.ResourceOption { return pulumi.IgnoreChanges(properties) }
