package addons

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/hatalos/pulumi-hatalos/internal/bindings/kubernetes"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
)

// AWS returns the add-ons that are on and call AWS. They have the role of the control planes, on which they run.
func AWS(c *plan.Cluster, region pulumi.StringInput) []Addon {
	var wanted []Addon
	if c.Addons.On[plan.CloudController] {
		wanted = append(wanted, awsController(c))
	}
	if c.Addons.On[plan.CSI] {
		wanted = append(wanted, ebs(c, region))
	}
	return wanted
}

func awsController(c *plan.Cluster) Addon {
	const name = "aws-cloud-controller-manager"
	args := []string{"--v=2", "--cloud-provider=aws", "--configure-cloud-routes=false"}
	values := fields{
		"image": fields{"tag": awsControllerImages.at(c.Kubernetes)},
		// The metadata service, which has the role's keys, answers only on the host network.
		"hostNetworking": true,
		"tolerations":    tolerateAll(),
		"env":            apiBeforeServices(c),
	}
	var parts []Part
	if c.Network.DualStack() {
		// Without this it finds no IPv6 address to match the kubelet's, and adopts no node.
		parts = append(parts, object(name, kubernetes.Object{
			APIVersion: "v1", Kind: "ConfigMap", Namespace: systemNamespace, Name: name,
			Fields: fields{"data": fields{cloudConfFile: "[Global]\nNodeIPFamilies=ipv4\nNodeIPFamilies=ipv6\n"}},
		}))
		args = append(args, "--cloud-config="+cloudConfDirectory+"/"+cloudConfFile)
		values["extraVolumes"] = []any{fields{"name": "config", "configMap": fields{"name": name}}}
		values["extraVolumeMounts"] = []any{fields{"name": "config", "mountPath": cloudConfDirectory, "readOnly": true}}
	}
	values["args"] = args
	return Addon{Foundation: true, Parts: append(parts, awsControllerChart.release(c, systemNamespace, name, values))}
}

func ebs(c *plan.Cluster, region pulumi.StringInput) Addon {
	return Addon{Parts: []Part{
		ebsChart.release(c, systemNamespace, "aws-ebs-csi-driver", fields{
			"controller": fields{
				"region":       region,
				"replicaCount": min(2, len(c.ControlPlanes())),
				"nodeSelector": onControlPlanes(),
				"tolerations":  tolerateControlPlanes(c),
			},
			"node": fields{"metadataSources": "kubernetes", "enableWindows": false},
		}),
		// The chart cannot put its controller on the host network. To open the metadata service to the pod network
		// instead would give every pod on a control plane the user data, with the cluster's keys.
		object("ebs-csi-controller", kubernetes.Object{
			Patch: true, APIVersion: "apps/v1", Kind: "Deployment", Namespace: systemNamespace, Name: "ebs-csi-controller",
			Annotations: map[string]string{kubernetes.SkipAwait: "true"},
			Fields:      fields{"spec": fields{"template": fields{"spec": fields{"hostNetwork": true}}}},
		}),
		object("ebs", storageClass("ebs", "ebs.csi.aws.com", true, fields{"parameters": fields{"type": "gp3", "encrypted": "true"}})),
	}}
}
