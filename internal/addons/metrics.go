package addons

import (
	"cmp"
	"slices"

	"github.com/hatalos/pulumi-hatalos/internal/bindings/kubernetes"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
)

func metricsServer(c *plan.Cluster) Addon {
	return Addon{Parts: []Part{
		metricsServerChart.release(c, systemNamespace, "metrics-server", fields{"tolerations": tolerateControlPlanes(c)}),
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
	approve := rule(certificates, "signers", "approve")
	approve["resourceNames"] = []string{"kubernetes.io/kubelet-serving"}
	probe := func(path string) fields {
		return fields{"httpGet": fields{"path": path, "port": healthPort}, "initialDelaySeconds": 5}
	}
	pod := fields{
		"serviceAccountName": name,
		"priorityClassName":  "system-cluster-critical",
		"tolerations": append(tolerateControlPlanes(c),
			fields{"key": "node.cloudprovider.kubernetes.io/uninitialized", "operator": "Exists", "effect": "NoSchedule"}),
		"securityContext": fields{
			"runAsNonRoot": true, "runAsUser": nobody, "runAsGroup": nobody, "seccompProfile": fields{"type": "RuntimeDefault"},
		},
		"containers": []any{fields{
			"name":           "approver",
			"image":          cmp.Or(c.Addons.CertApproverImage, certApproverImage),
			"args":           []string{"serve"},
			"env":            []any{env("NAMESPACE", name)},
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
			object(name, kubernetes.Namespace(name, kubernetes.Restricted)),
			object(name, kubernetes.Object{APIVersion: "v1", Kind: "ServiceAccount", Namespace: name, Name: name}),
		},
		grant(name, "", name, name,
			rule(certificates, "certificatesigningrequests", "get", "list", "watch"),
			rule(certificates, "certificatesigningrequests/approval", "update"),
			rule("authorization.k8s.io", "subjectaccessreviews", "create"),
			approve),
		// Events about objects that have no namespace go to this one.
		grant(name, "default", name, name, rule("", "events", "create", "patch")),
		[]Part{object(name, workload("Deployment", name, name, fields{}, pod))},
	)}
}
