package aws

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hatalos/pulumi-hatalos/internal/addons"
	"github.com/hatalos/pulumi-hatalos/internal/bindings/kubernetes"
	"github.com/hatalos/pulumi-hatalos/internal/chart"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
)

const (
	cloudConfDirectory = "/etc/config"
	cloudConfFile      = "cloud.conf"
)

// fields is a mapping in a chart's values or in an object.
type fields = chart.Values

// cloudAddons returns the add-ons that are on and call AWS. They have the role of the control planes, on which they run.
func cloudAddons(c *plan.Cluster, region, clusterID pulumi.StringInput) []addons.Addon {
	var wanted []addons.Addon
	if c.Addons.On[plan.CloudController] {
		wanted = append(wanted, awsController(c))
	}
	if c.Addons.On[plan.CSI] {
		wanted = append(wanted, ebsDriver(c, region, clusterID))
	}
	return wanted
}

func awsController(c *plan.Cluster) addons.Addon {
	const name = "aws-cloud-controller-manager"
	args := []string{"--v=2", "--cloud-provider=aws", "--configure-cloud-routes=false"}
	values := fields{
		"image": fields{"tag": awsControllerImages.At(c.Kubernetes)},
		// The metadata service, which has the role's keys, answers only on the host network.
		"hostNetworking": true,
		"tolerations":    addons.TolerateAll(),
		"env":            addons.APIBeforeServices(c),
	}
	var parts []addons.Part
	if c.Network.DualStack() {
		// Without this it finds no IPv6 address to match the kubelet's, and adopts no node.
		parts = append(parts, addons.Object(name, kubernetes.Object{
			APIVersion: "v1", Kind: "ConfigMap", Namespace: metav1.NamespaceSystem, Name: name,
			Fields: fields{"data": fields{cloudConfFile: "[Global]\nNodeIPFamilies=ipv4\nNodeIPFamilies=ipv6\n"}},
		}))
		args = append(args, "--cloud-config="+cloudConfDirectory+"/"+cloudConfFile)
		values["extraVolumes"] = []any{fields{"name": "config", "configMap": fields{"name": name}}}
		values["extraVolumeMounts"] = []any{fields{"name": "config", "mountPath": cloudConfDirectory, "readOnly": true}}
	}
	values["args"] = args
	return addons.Addon{Foundation: true, Parts: append(parts, awsControllerChart.Release(c, metav1.NamespaceSystem, name, values))}
}

func ebsDriver(c *plan.Cluster, region, clusterID pulumi.StringInput) addons.Addon {
	return addons.Addon{Parts: []addons.Part{
		ebsChart.Release(c, metav1.NamespaceSystem, "aws-ebs-csi-driver", fields{
			"controller": fields{
				"region":          region,
				"k8sTagClusterId": clusterID,
				"replicaCount":    min(2, len(c.ControlPlanes())),
				"nodeSelector":    addons.OnControlPlanes(),
				"tolerations":     addons.TolerateControlPlanes(c),
			},
			"node": fields{"metadataSources": "kubernetes", "enableWindows": false},
		}),
		// The chart cannot put its controller on the host network. To open the metadata service to the pod network
		// instead would give every pod on a control plane the user data, with the cluster's keys.
		addons.Object("ebs-csi-controller", kubernetes.Object{
			Patch: true, APIVersion: "apps/v1", Kind: "Deployment", Namespace: metav1.NamespaceSystem, Name: "ebs-csi-controller",
			Annotations: map[string]string{kubernetes.SkipAwait: "true"},
			Fields:      fields{"spec": fields{"template": fields{"spec": fields{"hostNetwork": true}}}},
		}),
		addons.Object("ebs", addons.StorageClass("ebs", "ebs.csi.aws.com", true, fields{"parameters": fields{"type": "gp3", "encrypted": "true"}})),
	}}
}

var (
	awsControllerChart  = addons.Chart{Addon: plan.CloudController, Repository: "https://kubernetes.github.io/cloud-provider-aws", Name: "aws-cloud-controller-manager", Versions: addons.Pins{30: "0.0.11"}}
	awsControllerImages = addons.Pins{30: "v1.30.10", 31: "v1.31.9", 32: "v1.32.8", 33: "v1.33.4", 34: "v1.34.3", 35: "v1.35.2", 36: "v1.36.1"}
	ebsChart            = addons.Chart{Addon: plan.CSI, Repository: "https://kubernetes-sigs.github.io/aws-ebs-csi-driver", Name: "aws-ebs-csi-driver", Versions: addons.Pins{30: "2.64.0"}}
)
