package addons

import (
	"crypto/sha256"
	"fmt"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/hatalos/pulumi-hatalos/internal/bindings/kubernetes"
	"github.com/hatalos/pulumi-hatalos/internal/cloudconf"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
)

const (
	cloudConfDirectory = cloudconf.Directory
	cloudConfFile      = "cloud.conf"
	controllerName     = "openstack-ccm"
)

// MaxRegionKey keeps the name of a region's release within the 53 characters that Helm allows.
const MaxRegionKey = 53 - len(controllerName+"-")

// OpenStack is what the add-ons on OpenStack must know.
type OpenStack struct {
	// ClusterID tells the cluster's load balancers and volumes from others in the project.
	ClusterID pulumi.StringInput
	Regions   []OpenStackRegion
	// CinderConf is the cloud.conf of Cinder's controller, with a section for each region's key.
	CinderConf pulumi.StringOutput
	// CA is the cloud's certificate authority, or nil.
	CA pulumi.StringInput
}

// OpenStackRegion is one region of a cluster.
type OpenStackRegion struct {
	// Key is a DNS label. It and Name are empty unless the cluster lists its regions.
	Key, Name string
	// ControllerConf is the cloud.conf of the region's cloud controller.
	ControllerConf pulumi.StringOutput
}

// named returns the name of the region's copy of something.
func (r OpenStackRegion) named(name string) string { return strings.TrimSuffix(name+"-"+r.Key, "-") }

// Addons returns the add-ons that are on and call OpenStack.
func (o OpenStack) Addons(c *plan.Cluster) []Addon {
	var wanted []Addon
	if c.Addons.On[plan.CloudController] {
		for _, region := range o.Regions {
			wanted = append(wanted, o.controller(c, region))
		}
	}
	if c.Addons.On[plan.CSI] {
		wanted = append(wanted, o.cinder(c))
	}
	return wanted
}

// controller serves one region. Each has its own names and its own lease, and all run on the control planes.
func (o OpenStack) controller(c *plan.Cluster, region OpenStackRegion) Addon {
	name := region.named(controllerName)
	secret, annotations := o.confSecret(name, region.ControllerConf)
	controllers := []string{"cloud-node", "service"}
	// Before 1.32 this one deletes another region's Node that is not Ready and has no provider id yet.
	if len(c.Regions) == 0 || c.Kubernetes.Minor >= 32 {
		controllers = append(controllers, "cloud-node-lifecycle")
	}
	return Addon{Foundation: true, Parts: []Part{secret, openStackControllerChart.release(c, systemNamespace, name, fields{
		"nameOverride":       name,
		"serviceAccountName": name,
		"clusterRoleName":    "system:" + name,
		"secret":             fields{"enabled": true, "create": false, "name": name},
		"commonAnnotations":  annotations,
		"cluster":            fields{"name": o.ClusterID},
		"enabledControllers": controllers,
		// Controllers of several regions share each host's ports.
		"controllerExtraArgs": "- --leader-elect-resource-name=" + name + "\n- --secure-port=0\n- --webhook-secure-port=0\n",
		// A controller deletes a NotReady node that it cannot find, unless the node's id names another region.
		"extraEnv":          append(apiBeforeServices(c), env("OS_CCM_REGIONAL", "true")),
		"tolerations":       tolerateAll(),
		"priorityClassName": "system-node-critical",
		// The chart's host paths do not exist on Talos.
		"extraVolumes":      []any{},
		"extraVolumeMounts": []any{},
	})}}
}

// confSecret returns the Secret of a cloud.conf, and the annotations that restart its readers when it changes.
// Older charts give their pods only the common ones.
func (o OpenStack) confSecret(name string, conf pulumi.StringOutput) (Part, fields) {
	entries := pulumi.StringMap{cloudConfFile: conf}
	if o.CA != nil {
		entries[cloudconf.CAFile] = o.CA
	}
	digest := entries.ToStringMapOutput().ApplyT(func(files map[string]string) string {
		return fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, files)))
	})
	return object(name, kubernetes.Secret(systemNamespace, name, "Opaque", entries)),
		fields{plan.LabelPrefix + "config": pulumi.ToSecret(digest)}
}
