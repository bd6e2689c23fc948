package aws

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/hatalos/pulumi-hatalos/providers"
)

const (
	clusterTagPrefix = "kubernetes.io/cluster/"
	// maxTags is AWS's 50, less the name, the cluster's tag and a subnet's role.
	maxTags                = 47
	maxTagKey, maxTagValue = 128, 256
)

// tagText is what load balancers and IAM accept, which is less than EC2 does.
var tagText = regexp.MustCompile(`^[\p{L}\p{Z}\p{N}_.:/=+\-@]*$`)

// tagsFor returns a resource's tags: a name for the console, the component's tags, and then any others.
func tagsFor(scope providers.Scope, name string, more ...map[string]string) pulumi.StringMap {
	return pulumi.ToStringMap(mergeTags(scope, name, more...))
}

func mergeTags(scope providers.Scope, name string, more ...map[string]string) map[string]string {
	tags := map[string]string{"Name": name}
	maps.Copy(tags, scope.Tags)
	for _, others := range more {
		maps.Copy(tags, others)
	}
	return tags
}

// checkTags checks the tags at a path, which add to the inherited ones.
func checkTags(in *providers.Inputs, path string, tags, inherited map[string]string, cloudController bool) {
	all := map[string]string{}
	maps.Copy(all, inherited)
	maps.Copy(all, tags)
	if len(tags) > 0 && len(all) > maxTags {
		in.Addf(path, "a resource would get %d tags, and there is room for %d; remove some", len(all), maxTags)
	}
	byFoldedKey := map[string]string{}
	for _, key := range slices.Sorted(maps.Keys(tags)) {
		folded := strings.ToLower(key)
		switch {
		case key == "" || utf8.RuneCountInString(key) > maxTagKey || utf8.RuneCountInString(tags[key]) > maxTagValue:
			in.Addf(path, "%q: a key takes 1 to %d characters and a value up to %d; shorten it", key, maxTagKey, maxTagValue)
		case !tagText.MatchString(key + tags[key]):
			in.Addf(path, "%q: load balancers take only letters, digits, spaces and _ . : / = + - @ in tags; "+
				"remove other characters", key)
		case strings.HasPrefix(folded, "aws:"):
			in.Addf(path, "%q: AWS reserves keys that start with aws:; rename it", key)
		case cloudController && (strings.HasPrefix(key, clusterTagPrefix) || key == "KubernetesCluster"):
			in.Addf(path, "%q: the cluster sets this tag, and the cloud controller stops at a second one; remove it", key)
		case cloudController && byFoldedKey[folded] != "":
			in.Addf(path, "%q: IAM takes it for the same key as %q; remove one", key, byFoldedKey[folded])
		}
		byFoldedKey[folded] = key
	}
}
