// Package kube connects client-go to a cluster whose endpoint may be broken or moving, and reads Nodes and pods.
package kube

import (
	"context"
	"errors"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	appsclient "k8s.io/client-go/kubernetes/typed/apps/v1"
	batchclient "k8s.io/client-go/kubernetes/typed/batch/v1"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"
	discoveryclient "k8s.io/client-go/kubernetes/typed/discovery/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/restmapper"

	"github.com/hatalos/pulumi-hatalos/internal/pki"
)

// FieldManager names the package in the managed fields of what it writes.
const FieldManager = "hatalos"

// Client is an administrator's client of the Kubernetes API. It is safe for concurrent use.
type Client struct {
	Core           coreclient.CoreV1Interface
	Apps           appsclient.AppsV1Interface
	Batch          batchclient.BatchV1Interface
	EndpointSlices discoveryclient.EndpointSlicesGetter
	// Config is for libraries that make clients of their own.
	Config *rest.Config
}

// New returns a client that uses whichever of the URLs answers. It dials nothing yet.
func New(authorities pki.Authorities, urls []string, replaced ...pki.KeyPair) (*Client, error) {
	transport, err := newFailover(append(pki.Trust{authorities.Kubernetes}, replaced...), urls)
	if err != nil {
		return nil, err
	}
	config := &rest.Config{
		Host: urls[0], Transport: transport, UserAgent: FieldManager,
		ContentConfig: rest.ContentConfig{ContentType: "application/json"},
		// A rollout bounds its own parallel calls, and warnings would end up in Pulumi's output.
		QPS: -1, WarningHandler: rest.NoWarnings{},
	}
	core, coreErr := coreclient.NewForConfig(config)
	apps, appsErr := appsclient.NewForConfig(config)
	batch, batchErr := batchclient.NewForConfig(config)
	endpoints, endpointsErr := discoveryclient.NewForConfig(config)
	if err := errors.Join(coreErr, appsErr, batchErr, endpointsErr); err != nil {
		return nil, err
	}
	return &Client{
		Core:           coreclient.New(once{core.RESTClient()}),
		Apps:           appsclient.New(once{apps.RESTClient()}),
		Batch:          batchclient.New(once{batch.RESTClient()}),
		EndpointSlices: discoveryclient.New(once{endpoints.RESTClient()}),
		Config:         config,
	}, nil
}

// once turns client-go's retries off. Callers poll, and must see at once how a call failed.
type once struct{ rest.Interface }

func (o once) Get() *rest.Request  { return o.Interface.Get().MaxRetries(0) }
func (o once) Post() *rest.Request { return o.Interface.Post().MaxRetries(0) }

// Ready fails unless an API server answers and is ready. The error names the checks that fail.
func (c *Client) Ready(ctx context.Context) error {
	report, err := c.Core.RESTClient().Get().AbsPath("/readyz").DoRaw(ctx)
	var failed []string
	for line := range strings.Lines(string(report)) {
		if strings.HasPrefix(line, "[-]") {
			failed = append(failed, strings.TrimSpace(line))
		}
	}
	if err != nil && len(failed) > 0 {
		return &apierrors.StatusError{ErrStatus: metav1.Status{Code: StatusCode(err), Message: "/readyz: " + strings.Join(failed, "; ")}}
	}
	return err
}

// Objects returns a function that finds the API of an object of any kind that the cluster serves now.
func (c *Client) Objects() (func(*unstructured.Unstructured) (dynamic.ResourceInterface, error), error) {
	catalog, catalogErr := discovery.NewDiscoveryClientForConfig(c.Config)
	objects, objectsErr := dynamic.NewForConfig(c.Config)
	if err := errors.Join(catalogErr, objectsErr); err != nil {
		return nil, err
	}
	groups, err := restmapper.GetAPIGroupResources(catalog)
	if err != nil {
		return nil, err
	}
	mapper := restmapper.NewDiscoveryRESTMapper(groups)
	return func(object *unstructured.Unstructured) (dynamic.ResourceInterface, error) {
		kind := object.GroupVersionKind()
		mapping, err := mapper.RESTMapping(kind.GroupKind(), kind.Version)
		if err != nil {
			return nil, err
		}
		if mapping.Scope.Name() == meta.RESTScopeNameRoot {
			return objects.Resource(mapping.Resource), nil
		}
		return objects.Resource(mapping.Resource).Namespace(object.GetNamespace()), nil
	}, nil
}

// StatusCode returns the HTTP status of an API server's refusal, and zero for any other error.
func StatusCode(err error) int32 {
	if refusal, ok := errors.AsType[*apierrors.StatusError](err); ok {
		return refusal.Status().Code
	}
	return 0
}

// UnlessGone drops the error for an object that does not exist.
func UnlessGone(err error) error {
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}
