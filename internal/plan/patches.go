package plan

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/hatalos/pulumi-hatalos/internal/input"
	"github.com/hatalos/pulumi-hatalos/internal/problem"
	"github.com/hatalos/pulumi-hatalos/internal/yamltext"
)

const (
	// maxPatchesBytes is for the patches of the cluster, its pools and its machines together.
	maxPatchesBytes = 4 << 20
	// maxPatchCopiesBytes counts a patch once for each node that gets it. All configs, old and new, travel in one
	// message of at most 400 MiB.
	maxPatchCopiesBytes = 64 << 20

	maskFlag = "node-cidr-mask-size"
)

// ParsePatches drops the patches that are too long.
func ParsePatches(problems *problem.List, path string, typed input.List[string]) []Patch {
	var patches []Patch
	for i, text := range typed {
		if len(text.V) > MaxPatchBytes {
			problems.Addf(problem.Index(path, i), "it is %d bytes and the limit is %d; install large manifests through Kubernetes", len(text.V), MaxPatchBytes)
			continue
		}
		patches = append(patches, Patch{Path: problem.Index(path, i), Text: text})
	}
	return patches
}

// checkPatchSizes drops what is past a limit, which would otherwise be read for every pool under every contract.
func (c *Cluster) checkPatchSizes(problems *problem.List) {
	shared := bytesOf(c.Patches)
	total, copies := shared, 0
	for _, pool := range c.Pools {
		total += bytesOf(pool.Patches)
	}
	for _, node := range c.Nodes {
		total += bytesOf(node.OwnPatches())
		copies += shared + bytesOf(node.Pool.Patches) + bytesOf(node.OwnPatches())
	}

	const fix = "install large manifests through Kubernetes"
	refused := func(Patch) bool { return true }
	switch {
	case total > maxPatchesBytes:
		problems.Addf("configPatches", "with those of the pools and the machines they are %d bytes and the limit is %d; %s", total, maxPatchesBytes, fix)
	case copies > maxPatchCopiesBytes:
		problems.Addf("configPatches", "counted once for each node that gets them, they are %d bytes and the limit is %d; "+
			"give manifests to the control plane pool alone, or %s", copies, maxPatchCopiesBytes, fix)
	default:
		refused = func(patch Patch) bool {
			_, err := yamltext.Documents(patch.Text.V)
			limit, isPast := errors.AsType[yamltext.LimitError](err)
			if isPast {
				problems.Addf(patch.Path, "%v", limit)
			}
			return isPast
		}
	}
	c.Patches = slices.DeleteFunc(c.Patches, refused)
	for _, pool := range c.Pools {
		pool.Patches = slices.DeleteFunc(pool.Patches, refused)
	}
	for _, node := range c.Nodes {
		if node.Machine != nil {
			node.Machine.Patches = slices.DeleteFunc(node.Machine.Patches, refused)
		}
	}
}

func bytesOf(patches []Patch) (total int) {
	for _, patch := range patches {
		total += len(patch.Text.V)
	}
	return total
}

// PatchesOf returns the patches that a node gets, in their order.
func (c *Cluster) PatchesOf(node Node) []Patch {
	return slices.Concat(c.Patches, node.Pool.Patches, node.OwnPatches())
}

// podBlock returns the length of the block that each node takes from a pod range, and whether that is known yet.
func (c *Cluster) podBlock(family Family) (length int, known bool) {
	length = map[Family]int{IPv4: 24, IPv6: 64}[family]
	if len(c.ControlPlanes()) == 0 {
		return length, true
	}
	for _, patch := range c.PatchesOf(c.Nodes[0]) {
		if patch.Text.Unknown {
			return 0, false
		}
		if !strings.Contains(patch.Text.V, maskFlag) {
			continue
		}
		documents, _ := yamltext.Documents(patch.Text.V) // Rendering reports a fault.
		for _, document := range documents {
			for _, flag := range []string{maskFlag, maskFlag + "-" + strings.ToLower(string(family))} {
				if given, err := strconv.Atoi(yamltext.Field(document, "cluster", "controllerManager", "extraArgs", flag).Value); err == nil {
					length = given
				}
			}
		}
	}
	return length, true
}
