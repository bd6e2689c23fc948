package ingress

import (
	"net/netip"
	"path"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/hatalos/pulumi-hatalos/internal/chart"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
)

const (
	// secretName is that of the Secret with the certificate.
	secretName = Name + "-tls"

	certificateDirectory = "/certificate"
	vipReplicas          = 2
)

// Late are the parts of the values that a preview may not know.
type Late struct {
	// VIP is set in mode vip.
	VIP pulumi.StringInput
	// Host is a name or an address at which clients reach the ingress.
	Host pulumi.StringOutput
	// Admitted are the ranges that get an answer.
	Admitted pulumi.StringArrayInput
	// Fingerprint changes with the certificate.
	Fingerprint pulumi.StringInput
}

// traefikValues returns the controller's. It takes its certificate and its allow-list from files and not from custom
// resources, which any other Traefik in the cluster would read too.
func traefikValues(i *plan.ControlPlaneIngress, late Late) chart.Values {
	common := chart.Values{
		"fullnameOverride": Name,
		"global":           chart.Values{"checkNewVersion": false},
		"api":              chart.Values{"dashboard": false},
		"ingressClass":     chart.Values{"enabled": true, "name": i.ClassName, "isDefaultClass": false},
		"providers": chart.Values{
			"kubernetesCRD": chart.Values{"enabled": false},
			"kubernetesIngress": chart.Values{
				"ingressClass":     i.ClassName,
				"publishedService": chart.Values{"enabled": false},
				"ingressEndpoint":  statusAddress(late.Host),
			},
			"file": chart.Values{"enabled": true, "content": fileConfig(late)},
		},
		"volumes": []any{chart.Values{"name": secretName, "type": "secret", "mountPath": certificateDirectory}},
		"ports": chart.Values{
			"web": chart.Values{"expose": chart.Values{"default": false}},
			"websecure": chart.Values{
				"asDefault": true, "exposedPort": i.HostPort,
				"http": chart.Values{"middlewares": []any{"allow-list@file"}},
			},
		},
		// Traefik does not watch a certificate's file, so a new one takes new pods.
		"deployment": chart.Values{"podAnnotations": chart.Values{plan.LabelPrefix + "certificate": late.Fingerprint}},
		// A surplus pod would find its port, or every node that it may use, taken.
		"updateStrategy":    chart.Values{"rollingUpdate": chart.Values{"maxUnavailable": 1, "maxSurge": 0}},
		"priorityClassName": "system-cluster-critical",
		"resources":         chart.Values{"requests": chart.Values{"cpu": "20m", "memory": "64Mi"}},
	}
	common = chart.Merge(common, onControlPlanes(i))
	if i.Mode == plan.IngressVIP {
		return chart.Merge(common, behindVIP(i, late))
	}
	return chart.Merge(common, chart.Values{
		"deployment": chart.Values{"kind": "DaemonSet"},
		"ports":      chart.Values{"websecure": chart.Values{"hostPort": i.HostPort}},
		"service":    chart.Values{"enabled": false},
	})
}

func behindVIP(i *plan.ControlPlaneIngress, late Late) chart.Values {
	family := plan.FamilyOf(i.VIP.V)
	spec := chart.Values{
		"type": "LoadBalancer", "ipFamilies": []any{string(family)},
		// The allow-list needs the client's own address.
		"externalTrafficPolicy": "Local",
		// A node port would be a second way in, on every node.
		"allocateLoadBalancerNodePorts": false,
	}
	if i.InstallsMetalLB() {
		spec["loadBalancerClass"] = balancerClass
	}
	// A Service can change neither its family nor its class, so each takes another name.
	name := Name
	if family == plan.IPv6 {
		name += "-ipv6"
	}
	if !i.InstallsMetalLB() {
		name += "-shared"
	}
	pods := chart.Values{plan.LabelPrefix + "component": Name}
	return chart.Values{
		"deployment": chart.Values{"kind": "Deployment", "replicas": min(vipReplicas, len(i.Cluster.ControlPlanes)), "podLabels": pods},
		"affinity": chart.Values{"podAntiAffinity": chart.Values{"requiredDuringSchedulingIgnoredDuringExecution": []any{
			chart.Values{"topologyKey": "kubernetes.io/hostname", "labelSelector": chart.Values{"matchLabels": pods}},
		}}},
		"podDisruptionBudget": chart.Values{"enabled": true, "maxUnavailable": 1},
		"service": chart.Values{
			"enabled": true, "nameOverride": name, "spec": spec,
			"annotations": chart.Values{"metallb.io/address-pool": Name, "metallb.io/loadBalancerIPs": late.VIP},
		},
	}
}

func fileConfig(late Late) chart.Values {
	return chart.Values{
		"tls": chart.Values{"stores": chart.Values{"default": chart.Values{"defaultCertificate": chart.Values{
			"certFile": path.Join(certificateDirectory, "tls.crt"), "keyFile": path.Join(certificateDirectory, "tls.key"),
		}}}},
		"http": chart.Values{"middlewares": chart.Values{"allow-list": chart.Values{"ipAllowList": chart.Values{"sourceRange": late.Admitted}}}},
	}
}

// statusAddress is what Traefik writes into the status of each Ingress, which tools wait for.
func statusAddress(host pulumi.StringOutput) chart.Values {
	only := func(addresses bool) pulumi.Output {
		return host.ApplyT(func(host string) string {
			if _, err := netip.ParseAddr(host); addresses == (err == nil) {
				return host
			}
			return ""
		})
	}
	return chart.Values{"ip": only(true), "hostname": only(false)}
}
