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
	cfg, complete := base, true
	for _, patch := range slices.Concat(c.Plan.Patches, node.Plan.Pool.Patches) {
		if patch.Text.Unknown {
			complete = false
			continue
		}
		next, err := applyText(cfg, patch.Text.V)
		if err != nil {
			// A deletion or a JSON 6902 patch may rest on an earlier patch that is missing here.
			if complete || errors.As(err, new(unreadableError)) {
				problems.Addf(patch.Path, "%s", explain(patch, err.Error()))
			}
			continue
		}
		cfg, steps = next, append(steps, step{patch, next})
	}

	for _, f := range c.faults(base, cfg, node, complete) {
		if len(steps) == 0 {
			return nil, fmt.Errorf("rendering the config of %s: %s", node.Plan.Hostname, f.text)
		}
		first := len(steps) - 1
		for first > 0 && slices.Contains(c.faults(base, steps[first-1].result, node, complete), f) {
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

// errNullEntry stands for machinery's panic on a list with a null entry.
var errNullEntry = errors.New("Talos cannot read it; look for empty list entries") //nolint:staticcheck // a proper noun

// faults leaves Talos's validation out while a patch is unknown, since that one may be needed.
func (c Cluster) faults(base, cfg config.Provider, node Node, complete bool) (found []fault) {
	defer func() {
		if recover() != nil {
			found = []fault{{text: errNullEntry.Error()}}
		}
	}()
	if found = slices.Concat(c.undone(base, cfg, node), c.tooNew(base, cfg), c.deniedFlags(cfg, node)); complete {
		found = append(found, c.invalid(cfg, node)...)
	}
	return found
}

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
	if c.AwaitsVIP(node) {
		node.Link.Name = "undiscovered"
	}
	cfg, err := c.withLinks(cfg, node)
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
		if recover() != nil {
			err = unreadableError{errNullEntry}
		}
	}()
	documents, err := load(text)
	if err != nil {
		return nil, unreadableError{err}
	}
	// Machinery's clone shares the endpoint's URL, so a merge would change the caller's config too.
	if cfg, err = reread(cfg); err != nil {
		return nil, err
	}
	for _, document := range documents {
		if _, strategic := document.(configpatcher.StrategicMergePatch); !strategic && len(cfg.Documents()) > 1 {
			return nil, errors.New("it is a JSON 6902 patch, which cannot apply to a config of several documents, as from Talos 1.12; write it as a strategic merge patch")
		}
		if cfg, err = apply(cfg, document); err != nil {
			return nil, fmt.Errorf("it does not apply: %s", Summarize(err))
		}
	}
	if raw := cfg.RawV1Alpha1(); raw == nil || raw.MachineConfig == nil || raw.ClusterConfig == nil {
		return nil, errors.New("it deletes the machine or cluster section; delete single settings instead")
	}
	return reread(cfg)
}

// reread returns a config as a node would read it from its text.
func reread(cfg config.Provider) (config.Provider, error) {
	rendered, err := encode(cfg)
	if err == nil {
		cfg, err = configloader.NewFromBytes([]byte(rendered))
	}
	if err != nil {
		return nil, fmt.Errorf("it leaves a config that Talos cannot read: %s", Summarize(err))
	}
	return cfg, nil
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
