package controlplane

import (
	"context"
	"errors"
	"log"
	"net/http"
	"slices"
	"strings"
	"time"

	certificatesv1 "k8s.io/api/certificates/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hatalos/pulumi-hatalos/tests/lab/node/internal/host"
	"github.com/hatalos/pulumi-hatalos/tests/lab/node/internal/kube"
	"github.com/hatalos/pulumi-hatalos/tests/lab/node/internal/pki"
)

// controllers stands in for the parts of kube-controller-manager that a cluster without pods still needs. Every
// control plane runs them, with no election: each write is conditional or repeatable.
type controllers struct {
	client *kube.Client
	ca     *pki.Authority
	log    *log.Logger
	// pull tries an image as this machine would.
	pull func(image string) error
	// watchingSince is when this controller last regained the API. No node is blamed for silence before that.
	watchingSince time.Time
}

func runControllers(ctx context.Context, h *host.Host, logger *log.Logger) {
	cfg := h.State().Config
	c := &controllers{client: kube.AsAdmin(kube.ForComponents(cfg), cfg).Connect(ctx), ca: cfg.Cluster().IssuingCA(), log: logger}
	c.pull = func(image string) error { return h.State().Pull(image) }
	loops := host.NewGroup(ctx)
	defer loops.Stop()
	loops.Go(forEach(c, kube.CSRPath, c.signKubeletRequest))
	loops.Go(forEach(c, "/api/v1/namespaces", func(ctx context.Context, namespace *corev1.Namespace) error {
		return errors.Join(c.createDefaultAccount(ctx, namespace), c.finishNamespace(ctx, namespace))
	}))
	loops.Go(c.countPods(daemonSets))
	loops.Go(c.countPods(deployments))
	loops.Go(forEach(c, "/api/v1/services", c.assignAddress))
	loops.Go(c.monitorNodes)
	<-ctx.Done()
}

func forEach[T any, P kube.Object[T]](c *controllers, path string, act func(context.Context, P) error) func(context.Context) {
	return func(ctx context.Context) {
		kube.Loop[T, P]{Collection: kube.Collection{Path: path}, Log: c.log, Act: func(objects []P) (err error) {
			for _, one := range objects {
				err = errors.Join(err, act(ctx, one))
			}
			return err
		}}.Run(ctx, c.client)
	}
}

// signKubeletRequest approves and signs a joining kubelet's request for a client certificate.
func (c *controllers) signKubeletRequest(ctx context.Context, original *certificatesv1.CertificateSigningRequest) error {
	if len(original.Status.Certificate) > 0 || original.Spec.SignerName != certificatesv1.KubeAPIServerClientKubeletSignerName ||
		!slices.Contains(original.Spec.Groups, "system:bootstrappers:nodes") {
		return nil
	}
	csr := original.DeepCopy()
	request, err := pki.ParseRequest(csr.Spec.Request)
	if err != nil || !strings.HasPrefix(request.Subject.CommonName, "system:node:") {
		return err
	}
	if len(csr.Status.Conditions) == 0 {
		csr.Status.Conditions = []certificatesv1.CertificateSigningRequestCondition{
			{Type: certificatesv1.CertificateApproved, Status: corev1.ConditionTrue, Reason: "AutoApproved"},
		}
		return kube.Ignore(http.StatusConflict, c.client.Update(ctx, kube.CSRPath+"/"+csr.Name+"/approval", csr))
	}
	if csr.Status.Conditions[0].Type != certificatesv1.CertificateApproved {
		return nil
	}
	if csr.Status.Certificate, err = pki.Sign(c.ca, request, pki.Client, pki.Year); err != nil {
		return err
	}
	return kube.Ignore(http.StatusConflict, c.client.Update(ctx, kube.CSRPath+"/"+csr.Name+"/status", csr))
}

// createDefaultAccount gives a namespace the service account without which it admits no pod.
func (c *controllers) createDefaultAccount(ctx context.Context, namespace *corev1.Namespace) error {
	if namespace.DeletionTimestamp != nil {
		return nil
	}
	account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Name: "default"}}
	return kube.Ignore(http.StatusConflict, c.client.Create(ctx, "/api/v1/namespaces/"+namespace.Name+"/serviceaccounts", account))
}

// finishNamespace empties a namespace that is being deleted of the kinds that tests put there, and lets it go.
func (c *controllers) finishNamespace(ctx context.Context, namespace *corev1.Namespace) (err error) {
	path := "/api/v1/namespaces/" + namespace.Name
	switch {
	case namespace.DeletionTimestamp == nil:
		return nil
	case slices.Contains(namespace.Finalizers, metav1.FinalizerDeleteDependents):
		// A namespace gets the garbage collector's finalizer even where there is none.
		others := slices.DeleteFunc(slices.Clone(namespace.Finalizers), func(f string) bool { return f == metav1.FinalizerDeleteDependents })
		return kube.Ignore(http.StatusNotFound, c.client.Patch(ctx, path, object{"metadata": object{"finalizers": others}}))
	}
	for group, kinds := range map[string][]string{
		"/api/v1":                            {"pods", "services", "secrets", "configmaps", "serviceaccounts", "events"},
		"/apis/apps/v1":                      {daemonSets, deployments, "replicasets"},
		"/apis/rbac.authorization.k8s.io/v1": {"roles", "rolebindings"},
	} {
		for _, kind := range kinds {
			err = errors.Join(err, c.client.DeleteAll(ctx, group+"/namespaces/"+namespace.Name+"/"+kind))
		}
	}
	if err != nil {
		return err
	}
	finished := namespace.DeepCopy()
	finished.Spec.Finalizers = nil
	return kube.Ignore(http.StatusNotFound, c.client.Update(ctx, path+"/finalize", finished))
}
