package ingress

import (
	"crypto/sha256"
	"fmt"
	"path"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/hatalos/pulumi-hatalos/components/internal/install"
	"github.com/hatalos/pulumi-hatalos/internal/addons"
	"github.com/hatalos/pulumi-hatalos/internal/bindings/kubernetes"
	"github.com/hatalos/pulumi-hatalos/internal/chart"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
	"github.com/hatalos/pulumi-hatalos/internal/steps"
	"github.com/hatalos/pulumi-hatalos/providers"
)

func prepareNamespace(scope providers.Scope, handle plan.Handle) (*install.Installer, pulumi.Resource, error) {
	guard := guardOf(scope.Ctx, handle)
	into, err := install.New(scope, providers.StringOutput(handle.Kubeconfig), guard)
	if err == nil && guard == nil {
		_, err = steps.NewSweep(scope.Ctx, scope.Child("sweep"), scope.Options()...)
	}
	if err != nil {
		return nil, nil, err
	}
	namespace, err := into.Object("namespace", Namespace(path.Join(scope.Ctx.Project(), scope.Ctx.Stack(), scope.Name)))
	return into, namespace, err
}

// announceVIP follows some resources, and returns those together with its own.
func announceVIP(into *install.Installer, spec Spec, done []pulumi.Resource) ([]pulumi.Resource, error) {
	i := spec.Plan
	if i.Mode != plan.IngressVIP {
		return done, nil
	}
	if i.InstallsMetalLB() {
		metalLB, err := into.Release("metallb", release(i, "metallb", metalLBChart, metalLBValues(i)), spec.metalLB, into.Options(done))
		if err != nil {
			return nil, err
		}
		done = append(done, metalLB)
	}
	pool, err := into.Object("address-pool", addressPool(i, providers.StringOutput(i.VIP)), done...)
	if err != nil {
		return nil, err
	}
	advertised, err := into.Object("advertisement", advertisement(i), pool)
	return append(done, pool, advertised), err
}

func installController(into *install.Installer, spec Spec, host pulumi.StringOutput, server KeyPair, after []pulumi.Resource) (pulumi.Resource, error) {
	i := spec.Plan
	secret, err := into.Object("tls", kubernetes.Secret(Name, secretName, "kubernetes.io/tls",
		pulumi.StringMap{"tls.crt": server.Certificate, "tls.key": server.Key}), after...)
	if err != nil {
		return nil, err
	}
	values := traefikValues(i, Late{
		VIP:      providers.StringOutput(i.VIP),
		Host:     host,
		Admitted: providers.StringArray(i.Admitted()),
		Fingerprint: server.Certificate.ApplyT(func(certificate string) string {
			return fmt.Sprintf("%x", sha256.Sum256([]byte(certificate)))
		}).(pulumi.StringOutput),
	})
	return into.Release("traefik", release(i, Name, addons.Traefik(i.Cluster.Kubernetes), values), spec.traefik, into.Options(append(after, secret)))
}

func release(i *plan.ControlPlaneIngress, name string, source chart.Source, values chart.Values) kubernetes.Release {
	return kubernetes.Release{
		Namespace: Name, Name: name, Repository: source.Repository, Chart: source.Name, Version: source.Version, Values: values, Wait: i.Timeout,
		// This Traefik reads no custom resources. MetalLB's are among its templates, and are not skipped.
		SkipCRDs: true,
	}
}

// guardOf returns a stand-in for the cluster's Guard, or nil if the cluster belongs to another stack.
func guardOf(ctx *pulumi.Context, handle plan.Handle) pulumi.Resource {
	urn := resource.URN(handle.Guard)
	if !urn.IsValid() || string(urn.Project()) != ctx.Project() || string(urn.Stack()) != ctx.Stack() {
		return nil
	}
	return &resourceAt{urn: pulumi.URN(urn)}
}

// resourceAt is a resource that another process may have registered. It serves only where an option wants a URN.
type resourceAt struct {
	pulumi.CustomResourceState
	urn pulumi.URN
}

func (r *resourceAt) URN() pulumi.URNOutput { return r.urn.ToURNOutput() }
