package machineconfig

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/siderolabs/talos/pkg/machinery/config"
	"github.com/siderolabs/talos/pkg/machinery/config/validation"

	"github.com/hatalos/pulumi-hatalos/internal/plan"
)

// fault is something wrong with a patched config.
type fault struct {
	text string
	// quotes says that the text may repeat values of the patch.
	quotes bool
	// warning says that the node would still work.
	warning bool
}

func faultf(format string, args ...any) fault { return fault{text: fmt.Sprintf(format, args...)} }

func warningf(format string, args ...any) fault {
	return fault{text: fmt.Sprintf(format, args...), warning: true}
}

func (f fault) describe(patch plan.Patch) string {
	if f.quotes {
		return explain(patch, f.text)
	}
	return f.text
}

// errNullEntry stands for machinery's panic on a list with a null entry.
var errNullEntry = errors.New("Talos cannot read it; look for empty list entries") //nolint:staticcheck // a proper noun

// faults leaves out, while a patch is unknown, all that this patch might put right.
func (c Cluster) faults(base, cfg config.Provider, node Node, complete bool) (found []fault) {
	defer func() {
		if recover() != nil {
			found = []fault{{text: errNullEntry.Error()}}
		}
	}()
	if found = slices.Concat(c.undone(base, cfg, node), c.tooNew(base, cfg), c.deniedFlags(cfg, node), unjudged(cfg)); complete {
		found = slices.Concat(found, c.invalid(cfg, node), c.addressLost(cfg, node), c.portsShut(cfg, node), c.failsAtRunTime(cfg, node))
	}
	return slices.DeleteFunc(found, func(f fault) bool { return f.warning && c.warnings == nil })
}

// inputsInstead names the input that does what a setting in one of Talos's messages was meant to.
var inputsInstead = map[string]string{"install.extensions": "extensions", "extraKernelArgs": "kernelArgs"}

// invalid runs Talos's own validation, on the config as the node will get it.
func (c Cluster) invalid(cfg config.Provider, node Node) (found []fault) {
	if c.AwaitsVIP(node) {
		node.Link.Name = "undiscovered"
	}
	var warnings []string
	cfg, err := c.withLinks(cfg, node)
	if err == nil {
		warnings, err = cfg.Validate(runtimeMode{metal: node.Plan.Machine != nil}, validation.WithLocal())
	}
	for _, warning := range warnings {
		found = append(found, fault{text: "Talos warns: " + withInput(warning), quotes: true, warning: true})
	}
	if err == nil {
		return found
	}
	for _, message := range messages(err) {
		text := fmt.Sprintf("Talos rejects it on a %s: %s", roleName(node), withInput(message))
		if node.Plan.Pool.Role == plan.Worker && controlPlaneOnly(message) {
			text += "; move the patch to the control plane pool's configPatches"
		}
		found = append(found, fault{text: text, quotes: true})
	}
	return found
}

func withInput(message string) string {
	for setting, instead := range inputsInstead {
		if strings.Contains(message, setting) {
			return message + "; use the input " + instead + " of the cluster or the pool"
		}
	}
	return message
}

func roleName(node Node) string {
	if node.Plan.Pool.Role == plan.ControlPlane {
		return "control plane"
	}
	return "worker"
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
