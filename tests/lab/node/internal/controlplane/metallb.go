package controlplane

import (
	"context"
	"fmt"
	"net/http"
	"net/netip"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hatalos/pulumi-hatalos/tests/lab/node/internal/kube"
)

// addressPool is MetalLB's IPAddressPool, with its addresses written as CIDRs.
type addressPool struct {
	metav1.ObjectMeta `json:"metadata"`

	Spec struct {
		Addresses         []netip.Prefix `json:"addresses"`
		ServiceAllocation struct {
			Namespaces []string `json:"namespaces"`
		} `json:"serviceAllocation"`
	} `json:"spec"`
}

func (p addressPool) offers(address netip.Addr, service *corev1.Service) bool {
	name, namespaces := service.Annotations["metallb.io/address-pool"], p.Spec.ServiceAllocation.Namespaces
	return (name == "" || name == p.Name) && (len(namespaces) == 0 || slices.Contains(namespaces, service.Namespace)) &&
		slices.ContainsFunc(p.Spec.Addresses, func(prefix netip.Prefix) bool { return prefix.Contains(address) })
}

// assignAddress stands in for MetalLB's controller, where a Deployment has its image. It gives a Service the address
// that it asks for, if a pool offers that. Nothing announces the address.
func (c *controllers) assignAddress(ctx context.Context, service *corev1.Service) error {
	wanted, _ := netip.ParseAddr(service.Annotations["metallb.io/loadBalancerIPs"])
	assigned := slices.ContainsFunc(service.Status.LoadBalancer.Ingress, func(i corev1.LoadBalancerIngress) bool { return i.IP == wanted.String() })
	if !wanted.IsValid() || assigned || service.Spec.Type != corev1.ServiceTypeLoadBalancer {
		return nil
	}
	var deployments appsv1.DeploymentList
	if err := c.client.Get(ctx, "/apis/apps/v1/deployments", &deployments); err != nil {
		return err
	}
	for _, deployment := range deployments.Items {
		if !allocatesFor(deployment.Spec.Template.Spec.Containers[0], service) {
			continue
		}
		var pools struct{ Items []addressPool }
		if err := c.client.Get(ctx, "/apis/metallb.io/v1beta1/namespaces/"+deployment.Namespace+"/ipaddresspools", &pools); err != nil {
			return err
		}
		if slices.ContainsFunc(pools.Items, func(pool addressPool) bool { return pool.offers(wanted, service) }) {
			status := corev1.ServiceStatus{LoadBalancer: corev1.LoadBalancerStatus{Ingress: []corev1.LoadBalancerIngress{{IP: wanted.String()}}}}
			path := "/api/v1/namespaces/" + service.Namespace + "/services/" + service.Name + "/status"
			return kube.Ignore(http.StatusNotFound, c.client.Patch(ctx, path, object{"status": status}))
		}
	}
	return fmt.Errorf("no MetalLB offers %s to the Service %s", wanted, service.Name)
}

// allocatesFor reports whether a container is a MetalLB controller of the Service's class.
func allocatesFor(container corev1.Container, service *corev1.Service) bool {
	const classFlag = "--lb-class="
	if !strings.Contains(container.Image, "metallb/controller") {
		return false
	}
	if class := service.Spec.LoadBalancerClass; class != nil {
		return slices.Contains(container.Args, classFlag+*class)
	}
	return !slices.ContainsFunc(container.Args, func(arg string) bool { return strings.HasPrefix(arg, classFlag) })
}
