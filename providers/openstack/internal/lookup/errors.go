package lookup

import (
	"regexp"
	"strings"

	"github.com/hatalos/pulumi-hatalos/internal/input"
)

var providerPreamble = regexp.MustCompile(`(?s)^.*errors? occurred:\s*\*\s*`)

var tooManyRequests = regexp.MustCompile(`(?i)but got 429|too many requests`)

// Explain returns the provider's own words on one line.
func Explain(err error) string {
	text := strings.Join(strings.Fields(providerPreamble.ReplaceAllString(err.Error(), "")), " ")
	if tooManyRequests.MatchString(text) {
		return "the cloud limits the rate of calls; run `pulumi config set openstack:maxRetries 10`, or set that on your provider"
	}
	return text
}

// FoundNothing tells the answer that an object does not exist from a failure to ask.
func FoundNothing(err error) bool { return strings.Contains(err.Error(), "No openstack_") }

// Reason is Explain without the value that was looked up, if that is secret.
func Reason(err error, subject input.Value[string]) string {
	return strings.ReplaceAll(Explain(err), subject.V, subject.String())
}
