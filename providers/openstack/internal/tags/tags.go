// Package tags turns a program's tags into OpenStack's, which are plain strings.
package tags

import (
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/hatalos/pulumi-hatalos/internal/problem"
)

// Nova's limits, which are the tightest.
const (
	maxTagLength = 60
	maxTags      = 50
)

// Check refuses tags that one of OpenStack's services would.
func Check(problems *problem.List, path string, tags map[string]string) {
	if len(tags) > maxTags {
		problems.Addf(path, "there are %d tags and Nova takes %d; remove some", len(tags), maxTags)
	}
	for _, tag := range Flatten(tags) {
		if tag == "" || strings.ContainsAny(tag, "/,") || utf8.RuneCountInString(tag) > maxTagLength {
			problems.Addf(path, "%q cannot be an OpenStack tag; keep key=value to %d characters, without a slash or a comma",
				tag, maxTagLength)
		}
	}
}

// List merges sets of tags, the later winning. It is nil if there are none.
func List(sets ...map[string]string) pulumi.StringArrayInput {
	merged := map[string]string{}
	for _, set := range sets {
		maps.Copy(merged, set)
	}
	if len(merged) == 0 {
		return nil
	}
	return pulumi.ToStringArray(Flatten(merged))
}

// Flatten returns OpenStack's tags, which are plain strings: key=value, or the key alone if the value is empty.
func Flatten(tags map[string]string) []string {
	var flat []string
	for _, key := range slices.Sorted(maps.Keys(tags)) {
		if tags[key] != "" {
			key += "=" + tags[key]
		}
		flat = append(flat, key)
	}
	return flat
}
