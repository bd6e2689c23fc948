package components

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/hatalos/pulumi-hatalos/internal/chart"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
	"github.com/hatalos/pulumi-hatalos/providers"
)

// AddonsArgs are the add-ons that the package installs into the cluster. Each is off by default.
type AddonsArgs struct {
	// CloudController installs the cloud controller of OpenStack or AWS. It gives each Node its cloud id, and each Service
	// of type LoadBalancer a load balancer. This setting cannot change later.
	CloudController bool `pulumi:"cloudController"`
	// Cilium installs Cilium in place of Flannel and kube-proxy. This setting cannot change later.
	Cilium bool `pulumi:"cilium"`
	// CSI installs the storage driver of Cinder or EBS, with storage classes.
	CSI bool `pulumi:"csi"`
	// MetricsServer installs metrics-server, and an approver for the kubelets' serving certificates.
	MetricsServer bool `pulumi:"metricsServer"`
	// LocalPath installs a storage class whose volumes are folders on a node's own disk.
	LocalPath bool `pulumi:"localPath"`
	// Ingress runs an ingress controller on ports 80 and 443 of the public workers, or on metal of all workers.
	Ingress bool `pulumi:"ingress"`

	// IngressController is the controller that the ingress add-on installs. It defaults to traefik.
	IngressController IngressController `pulumi:"ingressController"`
	// IngressCIDRs are the clients that a cloud's firewall admits to the ingress. The default is everyone.
	IngressCIDRs pulumi.StringArrayInput `pulumi:"ingressCidrs"`
	// CertApproverImage replaces the pinned image of kubelet-serving-cert-approver, which has no chart.
	CertApproverImage string `pulumi:"certApproverImage"`
	// Charts are changes to the add-ons' Helm charts: another version, a mirror, or more values.
	Charts *AddonChartsArgs `pulumi:"charts"`
}

// IngressController is what the ingress add-on installs.
type IngressController string

const (
	// IngressControllerTraefik is Traefik Proxy.
	IngressControllerTraefik IngressController = "traefik"
	// IngressControllerNginx is ingress-nginx, which is retired and gets no security fixes.
	IngressControllerNginx IngressController = "nginx"
)

// AddonChartsArgs are changes to the Helm chart of each add-on.
type AddonChartsArgs struct {
	// CloudController changes the chart openstack-cloud-controller-manager, in every region, or
	// aws-cloud-controller-manager.
	CloudController *ChartArgs `pulumi:"cloudController"`
	// Cilium changes the chart cilium.
	Cilium *ChartArgs `pulumi:"cilium"`
	// CSI changes the chart openstack-cinder-csi or aws-ebs-csi-driver.
	CSI *ChartArgs `pulumi:"csi"`
	// MetricsServer changes the chart metrics-server.
	MetricsServer *ChartArgs `pulumi:"metricsServer"`
	// LocalPath changes the chart local-path-provisioner.
	LocalPath *ChartArgs `pulumi:"localPath"`
	// Ingress changes the chart traefik or ingress-nginx.
	Ingress *ChartArgs `pulumi:"ingress"`
}

func addonsRequest(in *providers.Inputs, args AddonsArgs, timeout string) plan.AddonsRequest {
	request := plan.AddonsRequest{
		On: map[plan.Addon]bool{}, Charts: map[plan.Addon]chart.Overrides{},
		IngressController: string(args.IngressController),
		IngressCIDRs:      in.Strings("addons.ingressCidrs", args.IngressCIDRs),
		CertApproverImage: args.CertApproverImage,
		Timeout:           timeout,
	}
	add := func(addon plan.Addon, on bool, changes *ChartArgs) {
		request.On[addon], request.Charts[addon] = on, changes.overrides(in, addon.ChartPath())
	}
	charts := orZero(args.Charts)
	add(plan.CloudController, args.CloudController, charts.CloudController)
	add(plan.Cilium, args.Cilium, charts.Cilium)
	add(plan.CSI, args.CSI, charts.CSI)
	add(plan.MetricsServer, args.MetricsServer, charts.MetricsServer)
	add(plan.LocalPath, args.LocalPath, charts.LocalPath)
	add(plan.Ingress, args.Ingress, charts.Ingress)
	return request
}
