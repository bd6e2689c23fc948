package machineconfig

import (
	"errors"
	"fmt"
	"slices"

	"github.com/siderolabs/talos/pkg/machinery/config"
	"github.com/siderolabs/talos/pkg/machinery/config/configloader"
	"github.com/siderolabs/talos/pkg/machinery/config/configpatcher"
	"github.com/siderolabs/talos/pkg/machinery/config/validation"

	"github.com/hatalos/pulumi-hatalos/internal/plan"
	"github.com/hatalos/pulumi-hatalos/internal/problem"
)

// patched applies the cluster's patches and then the pool's, skipping any that is still unknown.
//
// Only the final config must be valid, since one patch may need another. A fault in it is laid to
// the patch after which it first stayed.
func (c Cluster) patched(node Node) (config.Provider, error) {
	base, err := c.base(node)
	if err != nil {
		return nil, fmt.Errorf("rendering the config of %s: %w", node.Plan.Hostname, err)
	}

	var problems problem.List
	var steps []step
	cfg, incomplete := base, false
	for _, patch := range slices.Concat(c.Plan.Patches, node.Plan.Pool.Patches) {
		if patch.Text.Unknown {
			incomplete = true
			continue
		}
		next, err := applyText(cfg, patch.Text.V)
		if err != nil {
			// A deletion or a JSON 6902 patch may rest on an earlier patch that is missing here.
			if !incomplete || errors.As(err, new(unreadableError)) {
				problems.Addf(patch.Path, "%s", explain(patch, err.Error()))
			}
			incomplete = true
			continue
		}
		cfg, steps = next, append(steps, step{patch, next})
	}

	faults := func(cfg config.Provider) []fault {
		found := c.undone(base, cfg, node)
		if len(found) == 0 && !slices.ContainsFunc(c.Plan.Patches, isUnknown) && !slices.ContainsFunc(node.Plan.Pool.Patches, isUnknown) {
			found = c.invalid(cfg, node)
		}
		return found
	}
	for _, f := range faults(cfg) {
		if len(steps) == 0 {
			return nil, fmt.Errorf("rendering the config of %s: %s", node.Plan.Hostname, f.text)
		}
		first := len(steps) - 1
		for first > 0 && slices.Contains(faults(steps[first-1].result), f) {
			first--
		}
		problems.Addf(steps[first].patch.Path, "%s", f.describe(steps[first].patch))
	}
	return cfg, problems.Err()
}

type step struct {
	patch  plan.Patch
	result config.Provider
}

func isUnknown(patch plan.Patch) bool { return patch.Text.Unknown }

// fault is something wrong with a patched config.
type fault struct {
	text string
	// quotes says that the text is Talos's, and may repeat values of the patch.
	quotes bool
}

func (f fault) describe(patch plan.Patch) string {
	if f.quotes {
		return explain(patch, f.text)
	}
	return f.text
}

// invalid runs Talos's own validation, on the config as the node will get it.
func (c Cluster) invalid(cfg config.Provider, node Node) []fault {
	var err error
	if c.sharesVIP(node) {
		link := node.Link
		if c.AwaitsVIP(node) {
			link.Name = "undiscovered"
		}
		cfg, err = addVIP(cfg, c.Endpoint.VIP, link)
	}
	if err == nil {
		_, err = cfg.Validate(runtimeMode{metal: node.Plan.Machine != nil}, validation.WithLocal())
	}
	if err == nil {
		return nil
	}
	var faults []fault
	for _, message := range messages(err) {
		text := fmt.Sprintf("Talos rejects it on a %s: %s", roleName(node), message)
		if node.Plan.Pool.Role == plan.Worker && controlPlaneOnly(message) {
			text += "; move the patch to the control plane pool's configPatches"
		}
		faults = append(faults, fault{text: text, quotes: true})
	}
	return faults
}

func roleName(node Node) string {
	if node.Plan.Pool.Role == plan.ControlPlane {
		return "control plane"
	}
	return "worker"
}

// unreadableError is a fault of a patch by itself, whatever it is applied to.
type unreadableError struct{ error }

func applyText(cfg config.Provider, text string) (_ config.Provider, err error) {
	defer func() {
		// Machinery's merge works by reflection, and panics on some null entries.
		if recover() != nil {
			err = unreadableError{errors.New("it cannot be merged into a Talos config; look for empty list entries")}
		}
	}()
	documents, err := load(text)
	if err != nil {
		return nil, unreadableError{err}
	}
	patched := cfg
	for _, document := range documents {
		if _, strategic := document.(configpatcher.StrategicMergePatch); !strategic && len(patched.Documents()) > 1 {
			return nil, errors.New("it is a JSON 6902 patch, which cannot apply to a config of several documents, as from Talos 1.12; write it as a strategic merge patch")
		}
		if patched, err = apply(patched, document); err != nil {
			return nil, fmt.Errorf("it does not apply: %s", Summarize(err))
		}
	}
	// What the node reads is the text, and a merged config does not always survive the trip.
	rendered, err := encode(patched)
	if err == nil {
		patched, err = configloader.NewFromBytes([]byte(rendered))
	}
	if err != nil {
		return nil, fmt.Errorf("it leaves a config that Talos cannot read: %s", Summarize(err))
	}
	return patched, nil
}

func apply(cfg config.Provider, patch configpatcher.Patch) (config.Provider, error) {
	output, err := configpatcher.Apply(configpatcher.WithConfig(cfg), []configpatcher.Patch{patch})
	if err != nil {
		return nil, err
	}
	return output.Config()
}

// runtimeMode tells Talos's validation whether the machine installs itself.
type runtimeMode struct{ metal bool }

func (m runtimeMode) String() string {
	if m.metal {
		return "metal"
	}
	return "cloud"
}
func (m runtimeMode) RequiresInstall() bool { return m.metal }
func (runtimeMode) InContainer() bool       { return false }
