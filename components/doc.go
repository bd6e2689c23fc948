// Package components builds highly available Talos Kubernetes clusters with Pulumi.
//
// [NewHATalosCluster] makes a whole cluster. [NewApiEndpointPair] makes only its endpoint, for machines
// of your own, and [NewTalosImage] only its OpenStack image. A program that makes a cluster also
// needs the pulumi-resource-hatalos plugin, which serves the steps that talk to the nodes.
// [NewControlPlaneIngress] serves admin UIs from a cluster's control planes.
//
// What decides which resources exist, such as counts, names and versions, is a plain value. Ids,
// addresses, sizes, patches and secrets are inputs, and may come from other resources. A constructor
// waits for those, so that one error can name every problem before anything is created.
package components

import (
	"github.com/hatalos/pulumi-hatalos/components/internal/endpoint"
	"github.com/hatalos/pulumi-hatalos/providers/openstack"
)

// The components' type tokens.
const (
	HATalosClusterToken  = "hatalos:index:HATalosCluster"
	TalosImageToken      = openstack.ImageToken
	ApiEndpointPairToken = endpoint.Token

	ControlPlaneIngressToken  = "hatalos:index:ControlPlaneIngress"
	CertificateAuthorityToken = "hatalos:index:CertificateAuthority"
)
