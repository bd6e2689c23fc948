package cloudaddons

import (
	"crypto/sha256"
	"fmt"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hatalos/pulumi-hatalos/internal/addons"
	"github.com/hatalos/pulumi-hatalos/internal/bindings/kubernetes"
	"github.com/hatalos/pulumi-hatalos/internal/chart"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
	"github.com/hatalos/pulumi-hatalos/providers/openstack/internal/cloudconf"
)

const (
	cloudConfDirectory = cloudconf.Directory
	cloudConfFile      = "cloud.conf"
	controllerName     = "openstack-ccm"
)

// MaxRegionKey keeps the name of a region's release within the 53 characters that Helm allows.
const MaxRegionKey = 53 - len(controllerName+"-")

// fields is a mapping in a chart's values or in an object.
type fields = chart.Values

// charts describes the add-ons of one cluster.
type charts struct {
	cluster *plan.Cluster
	// clusterID tells the cluster's load balancers and volumes from others in the project.
	clusterID pulumi.StringInput
	// ca is the cloud's certificate authority, or nil.
	ca pulumi.StringInput
}

// controller serves one region. Each has its own names and its own lease, and all run on the control planes.
func (o charts) controller(region Region, conf pulumi.StringOutput) addons.Addon {
	c, name := o.cluster, region.named(controllerName)
	secret, annotations := o.confSecret(name, conf)
	if region.Balancers != nil && len(region.Balancers.Groups) > 0 {
		annotations[plan.LabelPrefix+"groups"] = region.Balancers.Groups.ToStringArrayOutput().ApplyT(func(ids []string) string { return strings.Join(ids, " ") })
	}
	controllers := []string{"cloud-node", "service"}
	// Before 1.32 this one deletes another region's Node that is not Ready and has no provider id yet.
	if region.Listed == "" || c.Kubernetes.Minor >= 32 {
		controllers = append(controllers, "cloud-node-lifecycle")
	}
	return addons.Addon{Foundation: true, Parts: []addons.Part{secret, openStackControllerChart.Release(c, metav1.NamespaceSystem, name, fields{
		"nameOverride":       name,
		"serviceAccountName": name,
		"clusterRoleName":    "system:" + name,
		"secret":             fields{"enabled": true, "create": false, "name": name},
		"commonAnnotations":  annotations,
		"cluster":            fields{"name": o.clusterID},
		"enabledControllers": controllers,
		// Controllers of several regions share each host's ports.
		"controllerExtraArgs": "- --leader-elect-resource-name=" + name + "\n- --secure-port=0\n- --webhook-secure-port=0\n",
		// A controller deletes a NotReady node that it cannot find, unless the node's id names another region.
		"extraEnv":          append(addons.APIBeforeServices(c), addons.Env("OS_CCM_REGIONAL", "true")),
		"tolerations":       addons.TolerateAll(),
		"priorityClassName": "system-node-critical",
		// The chart's host paths do not exist on Talos.
		"extraVolumes":      []any{},
		"extraVolumeMounts": []any{},
	})}}
}

// confSecret returns the Secret of a cloud.conf, and the annotations that restart its readers when it changes.
// Older charts give their pods only the common ones.
func (o charts) confSecret(name string, conf pulumi.StringOutput) (addons.Part, fields) {
	entries := pulumi.StringMap{cloudConfFile: conf}
	if o.ca != nil {
		entries[cloudconf.CAFile] = o.ca
	}
	digest := entries.ToStringMapOutput().ApplyT(func(files map[string]string) string {
		return fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, files)))
	})
	return addons.Object(name, kubernetes.Secret(metav1.NamespaceSystem, name, "Opaque", entries)),
		fields{plan.LabelPrefix + "config": pulumi.ToSecret(digest)}
}
