package addons

import (
	"github.com/hatalos/pulumi-hatalos/internal/bindings/kubernetes"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
)

func localPath(c *plan.Cluster) Addon {
	const namespace = "local-path-storage"
	return Addon{Parts: []Part{
		// Its helper pods mount the host's disk.
		object(namespace, kubernetes.Namespace(namespace, kubernetes.Privileged)),
		localPathChart.release(c, namespace, "local-path-provisioner", fields{
			"nodePathMap": []any{fields{"node": "DEFAULT_PATH_FOR_NON_LISTED_NODES", "paths": []string{plan.LocalPathDirectory}}},
			// With several regions no class of the cloud's suits every pod, so none of them is the default.
			"storageClass": fields{"defaultClass": !c.Addons.On[plan.CSI] || len(c.Regions) > 0},
			"helperImage":  fields{"tag": "1.37.0"},
			"tolerations":  tolerateControlPlanes(c),
			"configmap":    fields{"helperPod": fields{"tolerations": tolerateAll()}},
		}),
	}}
}
