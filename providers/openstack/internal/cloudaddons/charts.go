package cloudaddons

import (
	"github.com/hatalos/pulumi-hatalos/internal/addons"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
)

const openStackRepository = "https://kubernetes.github.io/cloud-provider-openstack"

var (
	openStackControllerChart = addons.Chart{Addon: plan.CloudController, Repository: openStackRepository, Name: "openstack-cloud-controller-manager", Versions: addons.Pins{
		30: "2.30.6", 31: "2.31.4", 32: "2.32.1", 33: "2.33.1", 34: "2.34.2", 35: "2.35.0", 36: "2.36.0",
	}}
	cinderChart = addons.Chart{Addon: plan.CSI, Repository: openStackRepository, Name: "openstack-cinder-csi", Versions: addons.Pins{
		30: "2.31.8", 32: "2.32.2", 33: "2.33.1", 34: "2.34.3", 35: "2.35.0", 36: "2.36.0",
	}}
	// cinderImages are the tags that those charts use.
	cinderImages = addons.Pins{30: "v1.31.4", 32: "v1.32.1", 33: "v1.33.1", 34: "v1.34.1", 35: "v1.35.0", 36: "v1.36.0"}
)
