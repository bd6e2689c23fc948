// Package endpointcheck proves that the addresses in a kubeconfig and a talosconfig work, and names
// the cause when they do not.
package endpointcheck

import "github.com/hatalos/pulumi-hatalos/internal/lifecycle/desired"

// Request says what to check. Its JSON names are those of the resource's state, a stored format.
type Request struct {
	// Access is the way to the cluster, with its authorities.
	Access desired.Access `json:"access"`
	// Nodes are the control planes, without their configs.
	Nodes []desired.Node `json:"nodes"`
	// KubernetesURLs are the kubeconfig's server, and the platform's own address behind that name. All must work.
	KubernetesURLs []string `json:"kubernetesUrls"`
	// TalosHosts are the talosconfig's endpoints. All must work.
	TalosHosts []string `json:"talosHosts"`
	// PendingName is the user's DNS name for an address that the platform chose, so its record may
	// not exist yet. If it does not lead to the cluster, the check warns, and looks for the name in the
	// certificates at the other addresses. It is empty for kind dns.
	PendingName string `json:"pendingName,omitempty"`
	// Timeout is how long to wait for both APIs.
	Timeout desired.Duration `json:"timeout"`
}
