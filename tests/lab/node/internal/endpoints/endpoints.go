// Package endpoints is how a node finds and reaches its control plane.
package endpoints

import (
	"context"
	"log"
	"net"
	"net/netip"
	"slices"

	"github.com/siderolabs/gen/xslices"
	"github.com/siderolabs/talos/pkg/machinery/resources/k8s"
	discoveryv1 "k8s.io/api/discovery/v1"

	"github.com/hatalos/pulumi-hatalos/tests/lab/node/internal/host"
	"github.com/hatalos/pulumi-hatalos/tests/lab/node/internal/kube"
)

// Resolve keeps the state's EndpointHosts true to the config. A name that does not resolve yet is tried again.
func Resolve(ctx context.Context, h *host.Host) {
	want := func(s host.State) (string, bool) { return s.Config.Cluster().Endpoint().Hostname(), true }
	host.Supervise(ctx, h, want, func(ctx context.Context, name string) {
		host.Retry(ctx, log.Default(), "resolving the cluster endpoint", func() error {
			addresses, err := net.DefaultResolver.LookupNetIP(ctx, "ip", name)
			if err != nil {
				return err
			}
			spec := k8s.EndpointSpec{Addresses: xslices.Map(addresses, netip.Addr.Unmap)}
			if _, err := netip.ParseAddr(name); err != nil {
				spec.Hosts = []string{name}
			}
			h.Resources.Put(host.Filled(k8s.NewEndpoint(k8s.ControlPlaneNamespaceName, k8s.ControlPlaneKubernetesEndpointsID), spec))
			h.Update(func(s *host.State) {
				s.EndpointHosts = append(xslices.Map(spec.Addresses, netip.Addr.String), spec.Hosts...)
			})
			return nil
		})
	})
}

// WatchAPIServers keeps the state's APIServers true to Kubernetes. A control plane asks through the cluster
// endpoint, never KubePrism; a worker asks as its kubelet, and so not before that has joined.
func WatchAPIServers(ctx context.Context, h *host.Host) {
	want := func(s host.State) (kube.Access, bool) {
		if s.IsControlPlane() {
			return kube.AsAdmin(kube.Endpoint(s.Config), s.Config), true
		}
		return kube.AsKubelet(s)
	}
	host.Supervise(ctx, h, want, func(ctx context.Context, access kube.Access) {
		kube.Loop[discoveryv1.EndpointSlice, *discoveryv1.EndpointSlice]{
			Collection: kube.Collection{
				Path: "/apis/discovery.k8s.io/v1/namespaces/default/endpointslices", FieldSelector: "metadata.name=kubernetes",
			},
			Log: log.Default(),
			Act: func(found []*discoveryv1.EndpointSlice) error {
				var spec k8s.EndpointSpec
				for _, slice := range found {
					for _, endpoint := range slice.Endpoints {
						if address, err := netip.ParseAddr(endpoint.Addresses[0]); err == nil {
							spec.Addresses = append(spec.Addresses, address)
						}
					}
				}
				slices.SortFunc(spec.Addresses, netip.Addr.Compare)
				h.Resources.Put(host.Filled(k8s.NewEndpoint(k8s.ControlPlaneNamespaceName, k8s.ControlPlaneAPIServerEndpointsID), spec))
				h.Update(func(s *host.State) { s.APIServers = xslices.Map(spec.Addresses, netip.Addr.String) })
				return nil
			},
		}.Run(ctx, access.Connect(ctx))
	})
}
