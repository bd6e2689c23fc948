package addons

import (
	"cmp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hatalos/pulumi-hatalos/internal/bindings/kubernetes"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
)

func metricsServer(c *plan.Cluster) Addon {
	return Addon{Parts: []Part{
		metricsServerChart.Release(c, metav1.NamespaceSystem, "metrics-server", fields{"tolerations": TolerateControlPlanes(c)}),
	}}
}

// certApprover gets the kubelets certificates that metrics-server can verify. It has no chart upstream.
func certApprover(c *plan.Cluster) Addon {
	const (
		name         = "kubelet-serving-cert-approver"
		certificates = "certificates.k8s.io"
		nobody       = 65534
		healthPort   = 8080
	)
	approve := Rule(certificates, "signers", "approve")
	approve["resourceNames"] = []string{"kubernetes.io/kubelet-serving"}
	probe := func(path string) fields {
		return fields{"httpGet": fields{"path": path, "port": healthPort}, "initialDelaySeconds": 5}
	}
	pod := fields{
		"serviceAccountName": name,
		"priorityClassName":  "system-cluster-critical",
		"tolerations": append(TolerateControlPlanes(c),
			fields{"key": "node.cloudprovider.kubernetes.io/uninitialized", "operator": "Exists", "effect": "NoSchedule"}),
		"securityContext": fields{
			"runAsNonRoot": true, "runAsUser": nobody, "runAsGroup": nobody, "seccompProfile": fields{"type": "RuntimeDefault"},
		},
		"containers": []any{fields{
			"name":           "approver",
			"image":          cmp.Or(c.Addons.CertApproverImage, certApproverImage),
			"args":           []string{"serve"},
			"env":            []any{Env("NAMESPACE", name)},
			"livenessProbe":  probe("/healthz"),
			"readinessProbe": probe("/readyz"),
			"resources":      fields{"requests": fields{"cpu": "10m", "memory": "32Mi"}},
			"securityContext": fields{
				"allowPrivilegeEscalation": false, "readOnlyRootFilesystem": true, "capabilities": fields{"drop": []string{"ALL"}},
			},
		}},
	}
	// Until it runs, no pod's logs can be read, so it goes in with the first add-ons.
	return Addon{Foundation: true, Parts: slices.Concat(
		[]Part{
			Object(name, kubernetes.Namespace(name, kubernetes.Restricted)),
			Object(name, kubernetes.Object{APIVersion: "v1", Kind: "ServiceAccount", Namespace: name, Name: name}),
		},
		Grant(name, "", name, name,
			Rule(certificates, "certificatesigningrequests", "get", "list", "watch"),
			Rule(certificates, "certificatesigningrequests/approval", "update"),
			Rule("authorization.k8s.io", "subjectaccessreviews", "create"),
			approve),
		// Events about objects that have no namespace go to this one.
		Grant(name, "default", name, name, Rule("", "events", "create", "patch")),
		[]Part{Object(name, Workload("Deployment", name, name, fields{}, pod))},
	)}
}
