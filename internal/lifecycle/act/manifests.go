package act

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/cosi-project/runtime/pkg/safe"
	"github.com/siderolabs/talos/pkg/machinery/resources/k8s"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	k8stypes "k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"github.com/hatalos/pulumi-hatalos/internal/kube"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/observe"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
)

// manifestAnnotation holds the digest of the manifest that an object was last brought to.
const manifestAnnotation = plan.LabelPrefix + "manifest"

// syncedManifests are those that follow Talos's or Kubernetes's version, or KubePrism's settings. Talos creates their
// objects, and never updates them.
var syncedManifests = []string{"05-flannel", "10-kube-proxy", "11-core-dns", "11-core-dns-svc", "11-kube-config-in-cluster"}

// kube-proxy finds the API in a ConfigMap, which it reads only as it starts.
const (
	proxyKubeconfig = "kubeconfig-in-cluster"
	// restartDue stands in the ConfigMap's annotation until kube-proxy is restarted, so that a later run can finish.
	restartDue = "restart-due"
)

// syncManifests is the last step of talosctl upgrade-k8s. An object is written only when its
// manifest has changed, so an edit by hand lasts until then.
func (a *Actor) syncManifests(ctx context.Context, s *observe.Survey) error {
	return a.callKubernetes(ctx, "kube-proxy and CoreDNS to match their manifests", func(ctx context.Context) error {
		manifests, err := safe.StateListAll[*k8s.Manifest](ctx, a.Talos.Node(s.Voter.Address).COSI)
		if err != nil {
			return err
		}
		apiOf, err := a.Kube.Objects()
		if err != nil {
			return err
		}
		for manifest := range manifests.All() {
			if !slices.Contains(syncedManifests, manifest.Metadata().ID()) {
				continue
			}
			for _, item := range manifest.TypedSpec().Items {
				wanted := &unstructured.Unstructured{Object: item.Object}
				api, err := apiOf(wanted)
				if err != nil {
					return err
				}
				if err := a.syncObject(ctx, api, wanted); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

func (a *Actor) syncObject(ctx context.Context, api dynamic.ResourceInterface, wanted *unstructured.Unstructured) error {
	text, err := json.Marshal(wanted.Object)
	if err != nil {
		return err
	}
	digest := fmt.Sprintf("%x", sha256.Sum256(text))
	live, err := api.Get(ctx, wanted.GetName(), metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		live, err = &unstructured.Unstructured{}, nil
	}
	if err != nil || live.GetAnnotations()[manifestAnnotation] == digest {
		return err
	}

	if a.Want.Adopt && live.GetName() != "" && live.GetAnnotations()[manifestAnnotation] == "" {
		// Its former owner may have edited it.
		patch := fmt.Appendf(nil, `{"metadata": {"annotations": {%q: %q}}}`, manifestAnnotation, digest)
		_, err := api.Patch(ctx, wanted.GetName(), k8stypes.MergePatchType, patch, metav1.PatchOptions{FieldManager: kube.FieldManager})
		return err
	}
	apply := func(mark string) error {
		annotations := map[string]string{}
		maps.Copy(annotations, wanted.GetAnnotations())
		annotations[manifestAnnotation] = mark
		wanted.SetAnnotations(annotations)
		_, err := api.Apply(ctx, wanted.GetName(), wanted, metav1.ApplyOptions{FieldManager: kube.FieldManager, Force: true})
		return err
	}
	changed := live.Object["data"] != nil && !reflect.DeepEqual(live.Object["data"], wanted.Object["data"])
	if wanted.GetKind() == "ConfigMap" && wanted.GetName() == proxyKubeconfig && (changed || live.GetAnnotations()[manifestAnnotation] == restartDue) {
		if err := apply(restartDue); err != nil {
			return err
		}
		if err := a.restartProxy(ctx, digest); err != nil {
			return err
		}
	}
	return apply(digest)
}

func (a *Actor) restartProxy(ctx context.Context, digest string) error {
	patch := kube.RestartPatch(manifestAnnotation, digest)
	_, err := a.Kube.Apps.DaemonSets(metav1.NamespaceSystem).Patch(ctx, "kube-proxy", k8stypes.MergePatchType, patch, metav1.PatchOptions{FieldManager: kube.FieldManager})
	return kube.UnlessGone(err)
}
