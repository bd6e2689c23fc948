package addons

import (
	"github.com/hatalos/pulumi-hatalos/internal/bindings/kubernetes"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
)

func localPath(c *plan.Cluster, isDefault bool) Addon {
	const namespace = "local-path-storage"
	return Addon{Parts: []Part{
		// Its helper pods mount the host's disk.
		Object(namespace, kubernetes.Namespace(namespace, kubernetes.Privileged)),
		localPathChart.Release(c, namespace, "local-path-provisioner", fields{
			"nodePathMap":  []any{fields{"node": "DEFAULT_PATH_FOR_NON_LISTED_NODES", "paths": []string{plan.LocalPathDirectory}}},
			"storageClass": fields{"defaultClass": isDefault},
			"helperImage":  fields{"tag": "1.37.0"},
			"tolerations":  TolerateControlPlanes(c),
			"configmap":    fields{"helperPod": fields{"tolerations": TolerateAll()}},
		}),
	}}
}
