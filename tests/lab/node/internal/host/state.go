package host

import (
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"

	"github.com/siderolabs/gen/xslices"
	machineapi "github.com/siderolabs/talos/pkg/machinery/api/machine"
	"github.com/siderolabs/talos/pkg/machinery/config"
	"github.com/siderolabs/talos/pkg/machinery/resources/cluster"
	"github.com/siderolabs/talos/pkg/machinery/resources/network"
	"github.com/siderolabs/talos/pkg/machinery/resources/runtime"
	corev1 "k8s.io/api/core/v1"

	"github.com/hatalos/pulumi-hatalos/tests/lab/machine"
	"github.com/hatalos/pulumi-hatalos/tests/lab/node/internal/pki"
)

// State is a snapshot of everything that changes during a boot.
type State struct {
	// Config is the active config; it is nil until one is acquired.
	Config     config.Provider
	Stage      runtime.MachineStage
	Faults     machine.Faults
	TimeSynced bool
	Network    Network
	Services   map[string]Service
	Events     []*machineapi.Event

	// EndpointHosts is the cluster endpoint's host with what it resolves to, and APIServers the addresses in the
	// kubernetes EndpointSlice.
	EndpointHosts, APIServers []string
	// Members are the nodes that the discovery service knows of, this one among them.
	Members []cluster.MemberSpec

	// StaticPods are the manifests that the kubelet should run, and Pods what it does run, by name.
	StaticPods map[string]*corev1.Pod
	Pods       map[string]Pod
	// Kubelet describes the kubelet's last start.
	Kubelet Kubelet
	// KubeletRestarts counts the restarts requested through the API.
	KubeletRestarts int
	// Node is the machine's Node object as last seen; it is nil if there is none.
	Node *corev1.Node
}

// Network is the machine's identity on the network. Its addresses leave out the pod and service ranges.
type Network struct {
	// Config is the config that the rest was derived from.
	Config   config.Provider
	Hostname network.HostnameStatusSpec
	// Routed addresses are on a link now. Current adds the platform's external addresses, and Accumulated every
	// address seen since boot.
	Routed, Current, Accumulated []netip.Addr
	// VIPs are the configured shared addresses whose link exists.
	VIPs []VIP
}

// VIP is a shared address and the link that carries it.
type VIP struct {
	Address netip.Addr
	Link    string
}

// Kubelet is who the kubelet is to Kubernetes.
type Kubelet struct {
	NodeName string
	NodeIPs  []netip.Addr
	// Identity is its client certificate; it is empty until Kubernetes has issued one.
	Identity pki.Pair
}

// Pod is a static pod that the kubelet runs.
type Pod struct {
	// Object is the pod with its status, as its mirror should show it.
	Object *corev1.Pod
	// Containers are the newest attempt and, after a crash, the one before it.
	Containers []Container
}

// Container is one attempt to run a pod's program. Its ID also names its log.
type Container struct {
	ID      string
	Running bool
}

// Settled reports whether the machine has a config, and a hostname and addresses that reflect it.
func (s State) Settled() bool {
	return s.Config != nil && s.Network.Config != nil && s.Network.Hostname.Hostname != ""
}

// IsControlPlane reports whether the machine is configured as a control plane.
func (s State) IsControlPlane() bool {
	return s.Config != nil && s.Config.Machine().Type().IsControlPlane()
}

// ControlPlanes lists where the machine looks for trustd and etcd.
func (s State) ControlPlanes() []string {
	hosts := slices.Concat(s.EndpointHosts, s.APIServers)
	for _, member := range s.Members {
		if member.MachineType.IsControlPlane() {
			hosts = append(hosts, xslices.Map(member.Addresses, netip.Addr.String)...)
		}
	}
	slices.Sort(hosts)
	return slices.Compact(hosts)
}

// OwnNames lists the names and addresses that every certificate of the machine carries.
func (s State) OwnNames() []string {
	names := s.Network.Hostname.DNSNames()
	for _, address := range s.Network.Accumulated {
		names = append(names, address.String())
	}
	return names
}

// Pull stands in for pulling an image, which works unless a fault says otherwise.
func (s State) Pull(image string) error {
	for _, part := range s.Faults.UnpullableImages {
		if strings.Contains(image, part) {
			return ImageNotFound(image)
		}
	}
	return nil
}

// ImageNotFound is containerd's answer for an image that its registry lacks.
func ImageNotFound(image string) error {
	return fmt.Errorf("failed to pull image %[1]q: failed to resolve reference %[1]q: %[1]s: not found", image)
}

// ImageTag returns the tag of an image reference, or nothing if it has none.
func ImageTag(image string) string {
	image, _, _ = strings.Cut(image, "@")
	_, tag, _ := strings.Cut(image[strings.LastIndex(image, "/")+1:], ":")
	return tag
}

// With returns a copy of a map with one key set.
func With[V any](original map[string]V, key string, value V) map[string]V {
	changed := map[string]V{}
	maps.Copy(changed, original)
	changed[key] = value
	return changed
}
