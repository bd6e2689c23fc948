package kubernetes

import (
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/hatalos/pulumi-hatalos/internal/plan"
)

// Object is a Kubernetes object of any kind, a custom one too.
type Object struct {
	APIVersion, Kind    string
	Namespace, Name     string
	Labels, Annotations map[string]string
	// Fields are those beside metadata, such as spec. Any value in them may be an output.
	Fields map[string]any
	// Patch sets the fields on an object that something else owns.
	Patch bool
}

// SkipAwait is the annotation that keeps the provider from waiting for an object to be ready.
const SkipAwait = "pulumi.com/skipAwait"

// NewObject registers an object. The provider waits for the kinds that it knows to be ready.
func NewObject(ctx *pulumi.Context, name string, object Object, opts ...pulumi.ResourceOption) (*Resource, error) {
	metadata := pulumi.Map{"name": pulumi.String(object.Name)}
	if object.Namespace != "" {
		metadata["namespace"] = pulumi.String(object.Namespace)
	}
	if len(object.Labels) > 0 {
		metadata["labels"] = pulumi.ToStringMap(object.Labels)
	}
	if len(object.Annotations) > 0 {
		metadata["annotations"] = pulumi.ToStringMap(object.Annotations)
	}
	inputs := branches(object.Fields)
	inputs["apiVersion"], inputs["kind"], inputs["metadata"] = pulumi.String(object.APIVersion), pulumi.String(object.Kind), metadata

	module := object.APIVersion
	if !strings.Contains(module, "/") {
		module = "core/" + module
	}
	if object.Kind == "Secret" {
		opts = append(opts, pulumi.AdditionalSecretOutputs([]string{"data", "stringData"}))
	}
	token := "kubernetes:" + module + ":" + object.Kind
	if object.Patch {
		token += "Patch"
	}
	resource := &Resource{}
	return resource, register(ctx, token, name, inputs, resource, opts)
}

// PodSecurity is a level of the Pod Security Standards. Talos enforces baseline where a namespace names none.
type PodSecurity string

// The levels.
const (
	Privileged PodSecurity = "privileged"

	Restricted PodSecurity = "restricted"
)

// Namespace returns a namespace whose pods are held to a level.
func Namespace(name string, level PodSecurity) Object {
	labels := map[string]string{plan.ManagedLabel: "true"}
	for _, mode := range []string{"enforce", "audit", "warn"} {
		labels["pod-security.kubernetes.io/"+mode] = string(level)
	}
	return Object{APIVersion: "v1", Kind: "Namespace", Name: name, Labels: labels}
}

// Secret returns a Secret of a type, such as Opaque, whose entries are text. They are secret in the state too.
func Secret(namespace, name, secretType string, entries pulumi.StringMap) Object {
	return Object{APIVersion: "v1", Kind: "Secret", Namespace: namespace, Name: name, Fields: map[string]any{
		"type": secretType, "stringData": pulumi.ToSecret(entries),
	}}
}
