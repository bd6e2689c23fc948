package providers

import (
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/hatalos/pulumi-hatalos/internal/plan"
)

// Scope is the component under which a backend registers resources.
type Scope struct {
	Ctx    *pulumi.Context
	Parent pulumi.Resource
	// Name is the component's name in the program.
	Name string
	// Label is the cluster's name, a DNS label, for the names that the cloud shows.
	Label string
	Tags  map[string]string
	// After is what every child waits for: Guard, or the sources of the component's inputs.
	After []pulumi.Resource
	// Protect is the user's deletionProtection.
	Protect bool
	// Rebuilds are those of the resized nodes, by their keys.
	Rebuilds map[string]Rebuild

	prefix string
}

// Within returns a scope whose children's names start with a part, such as a region's key. An empty part changes nothing.
func (s Scope) Within(part string) Scope {
	if part != "" {
		s.prefix += part + "-"
	}
	return s
}

// Child returns a child's name, which is a stored format: Child("cp-1", "port") is <component>.cp-1-port.
// Parts hold no dots, so the children of two components cannot clash.
func (s Scope) Child(parts ...string) string {
	return s.Name + "." + s.prefix + strings.Join(parts, "-")
}

// Options returns the options that every child needs, followed by the given ones.
func (s Scope) Options(more ...pulumi.ResourceOption) []pulumi.ResourceOption {
	return append([]pulumi.ResourceOption{pulumi.Parent(s.Parent), pulumi.DependsOn(s.After)}, more...)
}

// Protected is Options for what deletionProtection guards: secrets, control planes and addresses.
func (s Scope) Protected(more ...pulumi.ResourceOption) []pulumi.ResourceOption {
	if s.Protect {
		more = append(more, pulumi.Protect(true))
	}
	return s.Options(more...)
}

// OptionsFor is Protected for what belongs to a control plane, and Options for what belongs to a worker.
func (s Scope) OptionsFor(node plan.Node, more ...pulumi.ResourceOption) []pulumi.ResourceOption {
	if node.Pool.Role == plan.ControlPlane {
		return s.Protected(more...)
	}
	return s.Options(more...)
}

// Component registers a child component, and returns the scope of its children.
func (s Scope) Component(token, part string) (Scope, error) {
	child, component := s, &struct{ pulumi.ResourceState }{}
	child.Parent, child.Name = component, s.Child(part)
	return child, s.Ctx.RegisterComponentResource(token, child.Name, component, pulumi.Parent(s.Parent))
}

// HasOwnProvider reports whether the caller gave a component a provider of a package, to which the stack's settings do not apply.
func HasOwnProvider(component pulumi.Resource, pkg string) bool {
	type withProviders interface {
		GetProvider(token string) pulumi.ProviderResource
	}
	holder, ok := component.(withProviders)
	return ok && holder.GetProvider(pkg+"::") != nil
}
