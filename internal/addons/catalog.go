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

// Pins maps a Kubernetes minor version to the version that serves from there on.
type Pins map[uint64]string

// At returns the version for a Kubernetes. One that is older than every pin gets the oldest.
func (p Pins) At(kubernetes semver.Version) string {
	for minor := min(kubernetes.Minor, NewestKubernetesMinor); minor > OldestKubernetesMinor; minor-- {
		if version, pinned := p[minor]; pinned {
			return version
		}
	}
	return p[OldestKubernetesMinor]
}

// Chart is an upstream chart.
type Chart struct {
	// Addon is the switch under which a program changes the chart.
	Addon            plan.Addon
	Repository, Name string
	Versions         Pins
}

// Source returns the version of the chart that suits a Kubernetes.
func (ch Chart) Source(kubernetes semver.Version) chart.Source {
	return chart.Source{Repository: ch.Repository, Name: ch.Name, Version: ch.Versions.At(kubernetes)}
}

var (
	// Cilium upgrades one minor version at a time, so neighbouring pins must be no further apart.
	ciliumChart = Chart{Addon: plan.Cilium, Repository: "https://helm.cilium.io", Name: "cilium", Versions: Pins{30: "1.18.12", 32: "1.19.6", 36: "1.20.0"}}

	metricsServerChart = Chart{Addon: plan.MetricsServer, Repository: "https://kubernetes-sigs.github.io/metrics-server", Name: "metrics-server", Versions: Pins{30: "3.12.2", 31: "3.13.1"}}
	localPathChart     = Chart{Addon: plan.LocalPath, Repository: "oci://ghcr.io/rancher/local-path-provisioner/charts", Name: "local-path-provisioner", Versions: Pins{30: "0.0.37"}}
	traefikChart       = Chart{Addon: plan.Ingress, Repository: "https://traefik.github.io/charts", Name: "traefik", Versions: Pins{30: "41.3.0"}}
	nginxChart         = Chart{Addon: plan.Ingress, Repository: "https://kubernetes.github.io/ingress-nginx", Name: "ingress-nginx", Versions: Pins{30: "4.14.5", 31: "4.15.1"}}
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
