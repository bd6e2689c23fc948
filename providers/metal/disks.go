package metal

import (
	"slices"
	"strings"

	"github.com/siderolabs/talos/pkg/machinery/config/types/v1alpha1"
	"go.yaml.in/yaml/v4"

	"github.com/hatalos/pulumi-hatalos/internal/plan"
	"github.com/hatalos/pulumi-hatalos/internal/problem"
)

var diskKinds = []string{"nvme", "ssd", "hdd", "sd"}

func parseSelector(problems *problem.List, path string, typed *plan.DiskSelector) *v1alpha1.InstallDiskSelector {
	if typed == nil {
		return nil
	}
	kind := strings.ToLower(strings.TrimSpace(typed.Kind))
	selector := &v1alpha1.InstallDiskSelector{
		Model: strings.TrimSpace(typed.Model), Serial: strings.TrimSpace(typed.Serial), Type: v1alpha1.InstallDiskType(kind),
	}
	if kind != "" && !slices.Contains(diskKinds, kind) {
		problems.Addf(path+".kind", "%q is not a kind of disk; use one of %s", typed.Kind, strings.Join(diskKinds, ", "))
	}
	if size := strings.TrimSpace(typed.Size); size != "" {
		// Talos would take a bare number for bytes.
		if (&yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: size}).Decode(&selector.Size) != nil || !strings.ContainsAny(strings.ToUpper(size), "MGT") {
			problems.Addf(path+".size", "%q is not a size; write one like <= 500GB or > 1TB", typed.Size)
		}
	} else if *selector == (v1alpha1.InstallDiskSelector{}) {
		problems.Addf(path, "it is empty, and would match any disk; give a size, a model, a serial or a kind")
	}
	return selector
}
