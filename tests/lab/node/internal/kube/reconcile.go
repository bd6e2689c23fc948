package kube

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"log"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/hatalos/pulumi-hatalos/tests/lab/node/internal/host"
)

// CSRPath is where kubelets ask for their certificates.
const CSRPath = "/apis/certificates.k8s.io/v1/certificatesigningrequests"

// CNIAnnotation marks a Node on which a CNI's DaemonSet would have written its config.
const CNIAnnotation = "lab.hatalos.io/cni"

// Collection is a list of objects that can be watched.
type Collection struct {
	Path          string
	FieldSelector string
}

// PodsOn selects the pods bound to a node.
func PodsOn(node string) Collection {
	return Collection{Path: "/api/v1/pods", FieldSelector: "spec.nodeName=" + node}
}

// URL is the path and query that list the collection.
func (c Collection) URL() string {
	return c.Path + "?fieldSelector=" + url.QueryEscape(c.FieldSelector)
}

// PodPath locates a pod.
func PodPath(pod *corev1.Pod) string {
	return "/api/v1/namespaces/" + pod.Namespace + "/pods/" + pod.Name
}

// Object is a pointer to a Kubernetes type.
type Object[T any] interface {
	*T
	GetUID() types.UID
}

// Loop is a control loop over one collection.
type Loop[T any, P Object[T]] struct {
	Collection
	Log *log.Logger
	// Act receives every object of the collection, which it must not change, after each change and each Wake. It is
	// called again while it fails.
	Act  func([]P) error
	Wake <-chan time.Time
}

// Run follows the collection until ctx ends.
func (l Loop[T, P]) Run(ctx context.Context, client *Client) {
	newest := make(chan []P, 1)
	watcher := host.NewGroup(ctx)
	defer watcher.Stop()
	watcher.Go(func(ctx context.Context) {
		offer := func(objects []P) {
			select {
			case <-newest:
			default:
			}
			newest <- objects
		}
		for host.Retry(ctx, l.Log, "watching "+l.Path, func() error { return l.watch(ctx, client, offer) }) {
			host.Sleep(ctx, time.Second)
		}
	})

	var (
		objects []P
		wake    <-chan time.Time
	)
	for {
		select {
		case <-ctx.Done():
			return
		case objects = <-newest:
			wake = l.Wake
		case <-wake:
		}
		host.Retry(ctx, l.Log, "acting on "+l.Path, func() error {
			select {
			case objects = <-newest:
			default:
			}
			return l.Act(objects)
		})
	}
}

// watch lists the collection and follows it until the server ends the stream.
func (l Loop[T, P]) watch(ctx context.Context, client *Client, offer func([]P)) error {
	var list struct {
		Metadata metav1.ListMeta
		Items    []T
	}
	if err := client.Get(ctx, l.URL(), &list); err != nil {
		return err
	}
	known := map[types.UID]P{}
	for i := range list.Items {
		known[P(&list.Items[i]).GetUID()] = &list.Items[i]
	}
	offer(slices.Collect(maps.Values(known)))

	stream, err := client.open(ctx, http.MethodGet, l.URL()+"&watch=true&resourceVersion="+list.Metadata.ResourceVersion, nil)
	if err != nil {
		return err
	}
	defer stream.Close()
	for decoder := json.NewDecoder(stream); ; offer(slices.Collect(maps.Values(known))) {
		var event struct {
			Type   string
			Object T
		}
		switch err := decoder.Decode(&event); {
		case errors.Is(err, io.EOF) || event.Type == "ERROR":
			return nil
		case err != nil:
			return err
		case event.Type == "DELETED":
			delete(known, P(&event.Object).GetUID())
		default:
			known[P(&event.Object).GetUID()] = &event.Object
		}
	}
}

// NodeReady returns a node's Ready condition, which is empty if it has none.
func NodeReady(node *corev1.Node) corev1.NodeCondition {
	for _, condition := range node.Status.Conditions {
		if condition.Type == corev1.NodeReady {
			return condition
		}
	}
	return corev1.NodeCondition{}
}

// PodReady reports whether a pod's Ready condition holds.
func PodReady(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}
