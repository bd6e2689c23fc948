package components

import (
	"crypto/sha256"
	"encoding/hex"
	"path"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/hatalos/pulumi-hatalos/internal/addons"
	"github.com/hatalos/pulumi-hatalos/internal/bindings/kubernetes"
	"github.com/hatalos/pulumi-hatalos/internal/chart"
	"github.com/hatalos/pulumi-hatalos/internal/ingress"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
	"github.com/hatalos/pulumi-hatalos/internal/plugin"
	"github.com/hatalos/pulumi-hatalos/internal/steps"
	"github.com/hatalos/pulumi-hatalos/providers"
)

func (b *ingressBuilder) prepareNamespace() (err error) {
	handle := b.plan.Cluster
	if b.installer, err = newInstaller(b.scope, providers.StringOutput(handle.Kubeconfig), guardOf(b.scope.Ctx, handle)); err != nil {
		return err
	}
	if b.installer.cluster == nil {
		err := b.scope.Ctx.RegisterResource(steps.Sweep.Token, b.scope.Child("sweep"), nil, &plainStep{}, b.scope.Options(plugin.StepOptions()...)...)
		if err != nil {
			return err
		}
	}
	owner := path.Join(b.scope.Ctx.Project(), b.scope.Ctx.Stack(), b.scope.Name)
	namespace, err := b.installer.object("namespace", ingress.Namespace(owner))
	b.done = append(b.done, namespace)
	return err
}

func (b *ingressBuilder) announceVIP() error {
	if b.plan.Mode != plan.IngressVIP {
		return nil
	}
	if b.plan.InstallsMetalLB() {
		release, err := b.release("metallb", "metallb", ingress.MetalLB, ingress.MetalLBValues(b.plan), b.metalLB)
		if err != nil {
			return err
		}
		b.done = append(b.done, release)
	}
	pool, err := b.installer.object("address-pool", ingress.AddressPool(b.plan, providers.StringOutput(b.plan.VIP)), b.done...)
	if err != nil {
		return err
	}
	advertisement, err := b.installer.object("advertisement", ingress.Advertisement(b.plan), pool)
	b.done = append(b.done, pool, advertisement)
	return err
}

func (b *ingressBuilder) installController() error {
	secret, err := b.installer.object("tls", kubernetes.Secret(ingress.Name, ingress.SecretName, "kubernetes.io/tls",
		pulumi.StringMap{"tls.crt": b.server.certificate, "tls.key": b.server.key}), b.done...)
	if err != nil {
		return err
	}
	b.done = append(b.done, secret)

	values := ingress.TraefikValues(b.plan, ingress.Late{
		VIP:      providers.StringOutput(b.plan.VIP),
		Host:     b.host,
		Admitted: providers.StringArray(b.plan.Admitted()),
		Fingerprint: b.server.certificate.ApplyT(func(certificate string) string {
			sum := sha256.Sum256([]byte(certificate))
			return hex.EncodeToString(sum[:])
		}).(pulumi.StringOutput),
	})
	controller, err := b.release("traefik", ingress.Name, addons.Traefik(b.plan.Cluster.Kubernetes), values, b.traefik)
	if err != nil {
		return err
	}
	b.component.ClassName = controller.URN().ApplyT(func(pulumi.URN) string { return b.plan.ClassName }).(pulumi.StringOutput)
	return nil
}

func (b *ingressBuilder) release(key, name string, source chart.Source, values chart.Values, overrides chart.Overrides) (pulumi.Resource, error) {
	return b.installer.release(key, kubernetes.Release{
		Namespace: ingress.Name, Name: name, Repository: source.Repository, Chart: source.Name, Version: source.Version,
		Values: values, Wait: b.plan.Timeout,
		// This Traefik reads no custom resources. MetalLB's are among its templates, and are not skipped.
		SkipCRDs: true,
	}, overrides, b.installer.options(b.done))
}
