package cloudaddons

import (
	"cmp"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hatalos/pulumi-hatalos/internal/addons"
	"github.com/hatalos/pulumi-hatalos/internal/bindings/kubernetes"
	"github.com/hatalos/pulumi-hatalos/internal/chart"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
	"github.com/hatalos/pulumi-hatalos/providers/openstack/internal/lookup"
)

const (
	cinderName   = "cinder-csi"
	cinderDriver = "cinder.csi.openstack.org"
)

// Storage is how Cinder's driver runs in a topology.
type Storage struct {
	// AnyZone frees a volume from the name of its Cinder zone.
	AnyZone bool
	// parts adds to the values of the chart's plugin, and returns the parts that follow the release.
	parts func(c *plan.Cluster, regions []Region, plugin, podAnnotations fields) []addons.Part
}

// OneClass is the storage of a cluster in one region: the chart as it is, and the cluster's default class.
func OneClass(zones lookup.Zones) Storage {
	var more fields
	// The driver asks for a volume in its pod's Nova zone, unless the class names one.
	zone := zones.ForAllVolumes()
	if zone != "" {
		more = fields{"parameters": fields{"availability": zone}}
	}
	return Storage{AnyZone: zone != "", parts: func(*plan.Cluster, []Region, fields, fields) []addons.Part {
		return []addons.Part{addons.Object("cinder", addons.StorageClass("cinder", cinderDriver, true, more))}
	}}
}

// ClassPerRegion gives each region a node DaemonSet and a class. No class suits every pod, so none is the default.
var ClassPerRegion = Storage{AnyZone: true, parts: regionalParts}

func regionalParts(c *plan.Cluster, regions []Region, plugin, podAnnotations fields) []addons.Part {
	var clouds strings.Builder
	var secrets []string
	for _, region := range regions {
		clouds.WriteString("- --cloud-name=" + region.Key + "\n")
		secrets = append(secrets, region.named(cinderName))
	}
	plugin["extraArgs"] = clouds.String()
	// The chart has one node DaemonSet and no switch for it, so it gets a selector that no node matches.
	plugin["nodePlugin"] = fields{"nodeSelector": fields{plan.LabelPrefix + "unused": "true"}}

	read := addons.Rule("", "secrets", "get")
	read["resourceNames"] = secrets
	parts := addons.Grant(cinderName, metav1.NamespaceSystem, metav1.NamespaceSystem, "csi-cinder-controller-sa", read)
	for _, region := range regions {
		parts = append(parts, cinderRegion(c, region, podAnnotations)...)
	}
	return parts
}

// cinder is one controller for all regions.
func (o charts) cinder(regions []Region, conf pulumi.StringOutput, storage Storage) addons.Addon {
	secret, annotations := o.confSecret(cinderName, conf)
	plugin := fields{
		// The chart's host path does not exist on Talos.
		"volumes":          []any{},
		"volumeMounts":     []any{cinderConfMount()},
		"controllerPlugin": fields{"nodeSelector": addons.OnControlPlanes(), "tolerations": addons.TolerateControlPlanes(o.cluster)},
	}
	more := storage.parts(o.cluster, regions, plugin, annotations)
	return addons.Addon{Parts: append([]addons.Part{secret, cinderChart.Release(o.cluster, metav1.NamespaceSystem, cinderName, fields{
		"secret":            fields{"enabled": true, "create": false, "hostMount": false, "name": cinderName},
		"storageClass":      fields{"enabled": false},
		"clusterID":         o.clusterID,
		"priorityClassName": "system-node-critical",
		"commonAnnotations": annotations,
		"csi":               fields{"plugin": plugin},
	})}, more...)}
}

func cinderConfMount() fields {
	return fields{"name": "cloud-config", "mountPath": cloudConfDirectory, "readOnly": true}
}

func cinderRegion(c *plan.Cluster, region Region, podAnnotations fields) []addons.Part {
	name, class := region.named(cinderName), region.named("cinder")
	// The driver learns a volume's section of cloud.conf from a Secret that its class names.
	parameters := fields{}
	for _, call := range []string{"provisioner", "controller-publish", "controller-expand", "node-stage", "node-publish"} {
		parameters["csi.storage.k8s.io/"+call+"-secret-name"] = name
		parameters["csi.storage.k8s.io/"+call+"-secret-namespace"] = metav1.NamespaceSystem
	}
	inRegion := fields{"matchLabelExpressions": []any{fields{"key": plan.RegionLabel, "values": []string{region.Listed}}}}
	return []addons.Part{
		addons.Object(name, kubernetes.Object{
			APIVersion: "v1", Kind: "Secret", Namespace: metav1.NamespaceSystem, Name: name, Fields: fields{"stringData": fields{"cloud": region.Key}},
		}),
		addons.Object(name, addons.Workload("DaemonSet", metav1.NamespaceSystem, name, podAnnotations, cinderNodePod(c, region))),
		addons.Object(class, addons.StorageClass(class, cinderDriver, false, fields{"parameters": parameters, "allowedTopologies": []any{inRegion}})),
	}
}

// cinderNodePod mounts volumes on the nodes of one region.
func cinderNodePod(c *plan.Cluster, region Region) fields {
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
		"nodeSelector":       fields{plan.RegionLabel: region.Listed},
		"tolerations":        addons.TolerateAll(),
		"containers": []any{
			fields{
				"name":  "plugin",
				"image": cinderImage(overrides, "plugin", "registry.k8s.io/provider-os/cinder-csi-plugin", cinderImages.At(c.Kubernetes)),
				"args": []string{
					"/bin/cinder-csi-plugin", "--endpoint=unix://csi/csi.sock", "--provide-controller-service=false",
					"--cloud-config=" + cloudConfDirectory + "/" + cloudConfFile, "--cloud-name=" + region.Key,
					"--additional-topology=" + plan.RegionLabel + "=" + region.Listed,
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
