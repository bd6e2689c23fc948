// Package addons describes what each add-on puts into a cluster. It registers nothing.
package addons

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/siderolabs/talos/pkg/machinery/constants"

	"github.com/hatalos/pulumi-hatalos/internal/bindings/kubernetes"
	"github.com/hatalos/pulumi-hatalos/internal/chart"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
)

// Addon is the parts of one add-on, each of which needs those before it.
type Addon struct {
	// Foundation marks one that nodes need before they take other pods.
	Foundation bool
	Parts      []Part
}

// Part is an object or a release.
type Part struct {
	// Key is the part's name among the cluster's children, a stored format.
	Key string
	// Succeeds is the key of a release that cannot run beside this one, and must go first.
	Succeeds string
	Object   *kubernetes.Object
	Release  *kubernetes.Release
	// Overrides are the user's, for a release.
	Overrides chart.Overrides
}

// Portable returns the add-ons that are on and need nothing from a cloud. The address is that of one node on which
// the ingress controller runs.
func Portable(c *plan.Cluster, ingressAddress pulumi.StringOutput, cloudHasDefaultClass bool) []Addon {
	var wanted []Addon
	if c.Addons.On[plan.Cilium] {
		wanted = append(wanted, cilium(c))
	}
	if c.Addons.On[plan.MetricsServer] {
		wanted = append(wanted, certApprover(c), metricsServer(c))
	}
	if c.Addons.On[plan.LocalPath] {
		wanted = append(wanted, localPath(c, !cloudHasDefaultClass))
	}
	if c.Addons.On[plan.Ingress] {
		wanted = append(wanted, ingress(c, ingressAddress))
	}
	return wanted
}

const rbacGroup = "rbac.authorization.k8s.io"

// fields is a mapping in a chart's values or in an object.
type fields = chart.Values

// Object returns the part that is one object.
func Object(key string, o kubernetes.Object) Part { return Part{Key: key, Object: &o} }

// Release installs the version that suits the cluster. Its name is also its key.
func (ch Chart) Release(c *plan.Cluster, namespace, name string, values fields) Part {
	source := ch.Source(c.Kubernetes)
	return Part{Key: name, Overrides: c.Addons.Charts[ch.Addon], Release: &kubernetes.Release{
		Namespace: namespace, Name: name, Repository: source.Repository, Chart: source.Name, Version: source.Version, Values: values,
	}}
}

// Workload is a Deployment or a DaemonSet. The provider does not wait for it: Readiness does, and says what is wrong.
func Workload(kind, namespace, name string, podAnnotations, pod fields) kubernetes.Object {
	labels := map[string]string{"app.kubernetes.io/name": name}
	return kubernetes.Object{
		APIVersion: "apps/v1", Kind: kind, Namespace: namespace, Name: name,
		Labels: labels, Annotations: map[string]string{kubernetes.SkipAwait: "true"},
		Fields: fields{"spec": fields{
			"selector": fields{"matchLabels": labels},
			"template": fields{"metadata": fields{"labels": labels, "annotations": podAnnotations}, "spec": pod},
		}},
	}
}

// Grant gives a service account some rights: in one namespace, or everywhere if that is empty.
func Grant(name, namespace, accountNamespace, account string, rules ...any) []Part {
	kind := "Role"
	if namespace == "" {
		kind = "ClusterRole"
	}
	role := kubernetes.Object{APIVersion: rbacGroup + "/v1", Kind: kind, Namespace: namespace, Name: name, Fields: fields{"rules": rules}}
	binding := role
	binding.Kind, binding.Fields = kind+"Binding", fields{
		"roleRef":  fields{"apiGroup": rbacGroup, "kind": kind, "name": name},
		"subjects": []any{fields{"kind": "ServiceAccount", "namespace": accountNamespace, "name": account}},
	}
	return []Part{Object(name, role), Object(name, binding)}
}

// Rule returns a rule of a role.
func Rule(group, resource string, verbs ...string) fields {
	return fields{"apiGroups": []string{group}, "resources": []string{resource}, "verbs": verbs}
}

// StorageClass returns a class whose volumes can grow.
func StorageClass(name, provisioner string, isDefault bool, more fields) kubernetes.Object {
	class := kubernetes.Object{APIVersion: "storage.k8s.io/v1", Kind: "StorageClass", Name: name, Fields: chart.Merge(fields{
		"provisioner": provisioner, "allowVolumeExpansion": true,
		// A volume is made in the zone of its first pod, and not in one that the pod may never get.
		"volumeBindingMode": "WaitForFirstConsumer",
	}, more)}
	if isDefault {
		class.Annotations = map[string]string{"storageclass.kubernetes.io/is-default-class": "true"}
	}
	return class
}

// TolerateAll lets a pod onto every node.
func TolerateAll() []any { return []any{fields{"operator": "Exists"}} }

// tolerate returns the tolerations that let a pod onto the pools.
func tolerate(pools []*plan.Pool) []any {
	tolerations, seen := []any{}, map[plan.Taint]bool{}
	add := func(key, effect string) {
		if taint := (plan.Taint{Key: key, Effect: effect}); !seen[taint] {
			seen[taint] = true
			tolerations = append(tolerations, fields{"key": key, "operator": "Exists", "effect": effect})
		}
	}
	for _, pool := range pools {
		if pool.Role == plan.ControlPlane {
			add(constants.LabelNodeRoleControlPlane, "NoSchedule")
		}
		for _, taint := range pool.Taints {
			add(taint.Key, taint.Effect)
		}
	}
	return tolerations
}

// TolerateControlPlanes leaves a pod somewhere to run when every worker is tainted or gone.
func TolerateControlPlanes(c *plan.Cluster) []any {
	var pools []*plan.Pool
	for _, node := range c.ControlPlanes() {
		pools = append(pools, node.Pool)
	}
	return tolerate(pools)
}

// OnControlPlanes is a node selector.
func OnControlPlanes() fields { return fields{constants.LabelNodeRoleControlPlane: ""} }

// Env returns a variable of a container.
func Env(name, value string) fields { return fields{"name": name, "value": value} }
