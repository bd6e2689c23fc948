package addons

import (
	"github.com/blang/semver"

	"github.com/hatalos/pulumi-hatalos/internal/chart"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
	"github.com/hatalos/pulumi-hatalos/internal/problem"
)

// The Kubernetes 1.x releases for which versions are pinned.
const (
	OldestKubernetesMinor = 30
	NewestKubernetesMinor = 36
)

// pins maps a Kubernetes minor version to the version that serves from there on.
type pins map[uint64]string

// at returns the version for a Kubernetes. One that is older than every pin gets the oldest.
func (p pins) at(kubernetes semver.Version) string {
	for minor := min(kubernetes.Minor, NewestKubernetesMinor); minor > OldestKubernetesMinor; minor-- {
		if version, pinned := p[minor]; pinned {
			return version
		}
	}
	return p[OldestKubernetesMinor]
}

// Chart is an upstream chart.
type Chart struct {
	addon            plan.Addon
	repository, name string
	versions         pins
}

// Source returns the version of the chart that suits a Kubernetes.
func (ch Chart) Source(kubernetes semver.Version) chart.Source {
	return chart.Source{Repository: ch.repository, Name: ch.name, Version: ch.versions.at(kubernetes)}
}

const openStackRepository = "https://kubernetes.github.io/cloud-provider-openstack"

var (
	// Cilium upgrades one minor version at a time, so neighbouring pins must be no further apart.
	ciliumChart = Chart{plan.Cilium, "https://helm.cilium.io", "cilium", pins{30: "1.18.12", 32: "1.19.6", 36: "1.20.0"}}

	metricsServerChart = Chart{plan.MetricsServer, "https://kubernetes-sigs.github.io/metrics-server", "metrics-server", pins{30: "3.12.2", 31: "3.13.1"}}
	localPathChart     = Chart{plan.LocalPath, "oci://ghcr.io/rancher/local-path-provisioner/charts", "local-path-provisioner", pins{30: "0.0.37"}}
	traefikChart       = Chart{plan.Ingress, "https://traefik.github.io/charts", "traefik", pins{30: "41.3.0"}}
	nginxChart         = Chart{plan.Ingress, "https://kubernetes.github.io/ingress-nginx", "ingress-nginx", pins{30: "4.14.5", 31: "4.15.1"}}

	openStackControllerChart = Chart{plan.CloudController, openStackRepository, "openstack-cloud-controller-manager", pins{
		30: "2.30.6", 31: "2.31.4", 32: "2.32.1", 33: "2.33.1", 34: "2.34.2", 35: "2.35.0", 36: "2.36.0",
	}}
	cinderChart = Chart{plan.CSI, openStackRepository, "openstack-cinder-csi", pins{
		30: "2.31.8", 32: "2.32.2", 33: "2.33.1", 34: "2.34.3", 35: "2.35.0", 36: "2.36.0",
	}}
	// cinderImages are the tags that those charts use.
	cinderImages = pins{30: "v1.31.4", 32: "v1.32.1", 33: "v1.33.1", 34: "v1.34.1", 35: "v1.35.0", 36: "v1.36.0"}

	awsControllerChart  = Chart{plan.CloudController, "https://kubernetes.github.io/cloud-provider-aws", "aws-cloud-controller-manager", pins{30: "0.0.11"}}
	awsControllerImages = pins{30: "v1.30.10", 31: "v1.31.9", 32: "v1.32.8", 33: "v1.33.4", 34: "v1.34.3", 35: "v1.35.2", 36: "v1.36.1"}
	ebsChart            = Chart{plan.CSI, "https://kubernetes-sigs.github.io/aws-ebs-csi-driver", "aws-ebs-csi-driver", pins{30: "2.64.0"}}
)

const certApproverImage = "ghcr.io/alex1989hu/kubelet-serving-cert-approver:0.11.0"

// Traefik returns the chart of the default ingress controller.
func Traefik(kubernetes semver.Version) chart.Source { return traefikChart.Source(kubernetes) }

// CheckVersions reports the add-ons that have no pinned version for the cluster's Kubernetes, and none from the user.
func CheckVersions(problems *problem.List, c *plan.Cluster) {
	for _, addon := range plan.AllAddons {
		switch minor := c.Kubernetes.Minor; {
		case !c.Addons.On[addon] || c.Addons.Charts[addon].Version != "" || c.Kubernetes.Major == 0:
		case minor < OldestKubernetesMinor:
			problems.Addf(addon.Path(), "no version is pinned for Kubernetes 1.%d; use 1.%d or later, or name a chart in %s.version",
				minor, OldestKubernetesMinor, addon.ChartPath())
		case minor > NewestKubernetesMinor:
			problems.Warnf(addon.Path(), "no version is pinned for Kubernetes 1.%d, so it gets the one for 1.%d; name another in %s.version",
				minor, NewestKubernetesMinor, addon.ChartPath())
		}
	}
}
