package machineconfig

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/siderolabs/talos/pkg/machinery/config"
	talosconfig "github.com/siderolabs/talos/pkg/machinery/config/config"
	"github.com/siderolabs/talos/pkg/machinery/config/configloader"
	"github.com/siderolabs/talos/pkg/machinery/config/configpatcher"
	"github.com/siderolabs/talos/pkg/machinery/config/container"
	"github.com/siderolabs/talos/pkg/machinery/config/types/v1alpha1"

	"github.com/hatalos/pulumi-hatalos/internal/plan"
	"github.com/hatalos/pulumi-hatalos/internal/problem"
)

// patched applies the cluster's patches, the pool's and the machine's, skipping any that is still unknown.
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
	for _, patch := range c.Plan.PatchesOf(node.Plan) {
		if patch.Text.Unknown {
			complete = false
			continue
		}
		next, err := c.applyText(cfg, patch.Text.V)
		if err == nil {
			next, err = c.withoutRestated(base, next, node)
		}
		if err != nil {
			// A JSON 6902 patch may rest on an earlier patch that is missing here.
			if complete || errors.As(err, new(unreadableError)) {
				problems.Addf(patch.Path, "%s", explain(patch, err.Error()))
			}
			continue
		}
		cfg, steps = next, append(steps, step{patch, next})
	}

	faultsAfter := make([]func() []fault, len(steps))
	for i, s := range steps {
		faultsAfter[i] = sync.OnceValue(func() []fault { return c.faults(base, s.result, node, complete) })
	}
	for _, f := range c.faults(base, cfg, node, complete) {
		if len(steps) == 0 && f.warning {
			continue
		} else if len(steps) == 0 {
			return nil, fmt.Errorf("rendering the config of %s: %s", node.Plan.Hostname, f.text)
		}
		first := len(steps) - 1
		for first > 0 && slices.Contains(faultsAfter[first-1](), f) {
			first--
		}
		report := problems.Addf
		if f.warning {
			report = c.warnings.Warnf
		}
		report(steps[first].patch.Path, "%s", f.describe(steps[first].patch))
	}
	return cfg, problems.Err()
}

type step struct {
	patch  plan.Patch
	result config.Provider
}

// unreadableError is a fault of a patch by itself, whatever it is applied to.
type unreadableError struct{ error }

func (c Cluster) applyText(cfg config.Provider, text string) (_ config.Provider, err error) {
	defer func() {
		if recover() != nil {
			err = unreadableError{errNullEntry}
		}
	}()
	documents, err := load(text, c.Plan.Talos)
	if err != nil {
		return nil, unreadableError{err}
	}
	// Machinery's clone shares the endpoint's URL, so a merge would change the caller's config too.
	cfg, err = cfg.PatchV1Alpha1(func(raw *v1alpha1.Config) error {
		if endpoint := orZero(raw.ClusterConfig.ControlPlane).Endpoint; endpoint != nil && endpoint.URL != nil {
			raw.ClusterConfig.ControlPlane.Endpoint = &v1alpha1.Endpoint{URL: new(*endpoint.URL)}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	for _, document := range documents {
		switch patch := document.(type) {
		case *unknownDocument:
			cfg, err = withUnknown(cfg, patch)
		case configpatcher.StrategicMergePatch:
			cfg, err = merge(cfg, patch)
		default:
			if len(cfg.Documents()) > 1 {
				return nil, errors.New("it is a JSON 6902 patch, which cannot apply to a config of several documents, as from Talos 1.12; write it as a strategic merge patch")
			}
			cfg, err = apply(cfg, patch)
		}
		if err != nil {
			return nil, fmt.Errorf("it does not apply: %s", Summarize(err))
		}
	}
	if raw := cfg.RawV1Alpha1(); raw == nil || raw.MachineConfig == nil || raw.ClusterConfig == nil {
		return nil, errors.New("it deletes the machine or cluster section; delete single settings instead")
	}
	return reread(cfg)
}

// merge is Talos's, except that what is already absent counts as deleted.
func merge(cfg config.Provider, patch configpatcher.StrategicMergePatch) (config.Provider, error) {
	for _, part := range patch.Documents() {
		_, deletes := part.(configloader.Selector)
		if deletes && !slices.ContainsFunc(cfg.Documents(), func(d talosconfig.Document) bool { return sameDocument(d, part) }) {
			continue
		}
		alone, err := container.New(part)
		if err != nil {
			return nil, err
		}
		next, err := configpatcher.StrategicMerge(cfg, configpatcher.NewStrategicMergePatch(alone))
		if err == nil {
			cfg = next
		} else if !errors.Is(err, configloader.ErrLookupFailed) {
			return nil, err
		}
	}
	return cfg, nil
}

// reread returns a config as a node would read it from its text.
func reread(cfg config.Provider) (config.Provider, error) {
	_, unknown := splitUnknown(cfg)
	known, err := WithoutUnknown(cfg)
	if err != nil {
		return nil, err
	}
	rendered, err := encode(known)
	if err == nil {
		known, err = configloader.NewFromBytes([]byte(rendered))
	}
	if err != nil {
		return nil, fmt.Errorf("it leaves a config that Talos cannot read: %s", Summarize(err))
	}
	return container.New(append(known.Documents(), unknown...)...)
}

func apply(cfg config.Provider, patch configpatcher.Patch) (config.Provider, error) {
	output, err := configpatcher.Apply(configpatcher.WithConfig(cfg), []configpatcher.Patch{patch})
	if err != nil {
		return nil, err
	}
	return output.Config()
}
