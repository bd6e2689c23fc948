package addons

import (
	"cmp"
	"strings"

	"github.com/hatalos/pulumi-hatalos/internal/bindings/kubernetes"
	"github.com/hatalos/pulumi-hatalos/internal/chart"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
)

const (
	cinderName   = "cinder-csi"
	cinderDriver = "cinder.csi.openstack.org"
	regionLabel  = "topology.kubernetes.io/region"
)

// cinder is one controller for all regions, and a node DaemonSet and a storage class for each.
func (o OpenStack) cinder(c *plan.Cluster) Addon {
	secret, annotations := o.confSecret(cinderName, o.CinderConf)
	plugin := fields{
		// The chart's host path does not exist on Talos.
		"volumes":          []any{},
		"volumeMounts":     []any{cinderConfMount()},
		"controllerPlugin": fields{"nodeSelector": onControlPlanes(), "tolerations": tolerateControlPlanes(c)},
	}
	more := []Part{object("cinder", storageClass("cinder", cinderDriver, true, nil))}
	if len(c.Regions) > 0 {
		// The chart has one node DaemonSet and no switch for it, so it gets a selector that no node matches.
		plugin["nodePlugin"] = fields{"nodeSelector": fields{plan.LabelPrefix + "unused": "true"}}
		var clouds strings.Builder
		var secrets []string
		for _, region := range o.Regions {
			clouds.WriteString("- --cloud-name=" + region.Key + "\n")
			secrets = append(secrets, region.named(cinderName))
		}
		plugin["extraArgs"] = clouds.String()
		read := rule("", "secrets", "get")
		read["resourceNames"] = secrets
		more = grant(cinderName, systemNamespace, systemNamespace, "csi-cinder-controller-sa", read)
		for _, region := range o.Regions {
			more = append(more, cinderRegion(c, region, annotations)...)
		}
	}
	return Addon{Parts: append([]Part{secret, cinderChart.release(c, systemNamespace, cinderName, fields{
		"secret":            fields{"enabled": true, "create": false, "hostMount": false, "name": cinderName},
		"storageClass":      fields{"enabled": false},
		"clusterID":         o.ClusterID,
		"priorityClassName": "system-node-critical",
		"commonAnnotations": annotations,
		"csi":               fields{"plugin": plugin},
	})}, more...)}
}

func cinderConfMount() fields {
	return fields{"name": "cloud-config", "mountPath": cloudConfDirectory, "readOnly": true}
}

func cinderRegion(c *plan.Cluster, region OpenStackRegion, podAnnotations fields) []Part {
	name, class := region.named(cinderName), region.named("cinder")
	// The driver learns a volume's section of cloud.conf from a Secret that its class names.
	parameters := fields{}
	for _, call := range []string{"provisioner", "controller-publish", "controller-expand", "node-stage", "node-publish"} {
		parameters["csi.storage.k8s.io/"+call+"-secret-name"] = name
		parameters["csi.storage.k8s.io/"+call+"-secret-namespace"] = systemNamespace
	}
	inRegion := fields{"matchLabelExpressions": []any{fields{"key": regionLabel, "values": []string{region.Name}}}}
	return []Part{
		object(name, kubernetes.Object{
			APIVersion: "v1", Kind: "Secret", Namespace: systemNamespace, Name: name, Fields: fields{"stringData": fields{"cloud": region.Key}},
		}),
		object(name, workload("DaemonSet", systemNamespace, name, podAnnotations, cinderNodePod(c, region))),
		object(class, storageClass(class, cinderDriver, false, fields{"parameters": parameters, "allowedTopologies": []any{inRegion}})),
	}
}

// cinderNodePod mounts volumes on the nodes of one region.
func cinderNodePod(c *plan.Cluster, region OpenStackRegion) fields {
	const (
		kubelet = "/var/lib/kubelet"
		sockets = kubelet + "/plugins/" + cinderDriver
	)
	mount := func(name, path, propagation string) fields {
		return fields{"name": name, "mountPath": path, "mountPropagation": propagation}
	}
	hostPath := func(name, path, kind string) fields {
		return fields{"name": name, "hostPath": fields{"path": path, "type": kind}}
	}
	overrides := c.Addons.Charts[plan.CSI].Values.V
	return fields{
		"serviceAccountName": "csi-cinder-node-sa",
		"priorityClassName":  "system-node-critical",
		"hostNetwork":        true,
		"nodeSelector":       fields{regionLabel: region.Name},
		"tolerations":        tolerateAll(),
		"containers": []any{
			fields{
				"name":  "plugin",
				"image": cinderImage(overrides, "plugin", "registry.k8s.io/provider-os/cinder-csi-plugin", cinderImages.at(c.Kubernetes)),
				"args": []string{
					"/bin/cinder-csi-plugin", "--endpoint=unix://csi/csi.sock", "--provide-controller-service=false",
					"--cloud-config=" + cloudConfDirectory + "/" + cloudConfFile, "--cloud-name=" + region.Key,
					"--additional-topology=" + regionLabel + "=" + region.Name,
				},
				"securityContext": fields{"privileged": true},
				"volumeMounts": []any{
					mount("sockets", "/csi", "None"), mount("kubelet", kubelet, "Bidirectional"), mount("devices", "/dev", "HostToContainer"),
					cinderConfMount(),
				},
			},
			fields{
				"name":         "registrar",
				"image":        cinderImage(overrides, "nodeDriverRegistrar", "registry.k8s.io/sig-storage/csi-node-driver-registrar", "v2.15.0"),
				"args":         []string{"--csi-address=/csi/csi.sock", "--kubelet-registration-path=" + sockets + "/csi.sock"},
				"volumeMounts": []any{mount("sockets", "/csi", "None"), mount("registration", "/registration", "None")},
			},
		},
		"volumes": []any{
			hostPath("sockets", sockets, "DirectoryOrCreate"),
			hostPath("registration", kubelet+"/plugins_registry", "Directory"),
			hostPath("kubelet", kubelet, "Directory"),
			hostPath("devices", "/dev", "Directory"),
			fields{"name": "cloud-config", "secret": fields{"secretName": cinderName}},
		},
	}
}

// cinderImage follows the values by which a user changes the same image in the chart.
func cinderImage(values chart.Values, container, repository, tag string) string {
	for _, key := range []string{"csi", container, "image"} {
		values, _ = values[key].(chart.Values)
	}
	ownRepository, _ := values["repository"].(string)
	ownTag, _ := values["tag"].(string)
	return cmp.Or(ownRepository, repository) + ":" + cmp.Or(ownTag, tag)
}
