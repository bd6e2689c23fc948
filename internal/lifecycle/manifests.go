package lifecycle

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/cosi-project/runtime/pkg/safe"
	"github.com/siderolabs/talos/pkg/machinery/resources/k8s"

	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/cluster"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
)

// manifestAnnotation holds the digest of the manifest that an object was last brought to.
const manifestAnnotation = plan.LabelPrefix + "manifest"

// syncedManifests are those that follow Talos's or Kubernetes's version, or KubePrism's settings. Talos creates their
// objects, and never updates them.
var syncedManifests = []string{"05-flannel", "10-kube-proxy", "11-core-dns", "11-core-dns-svc", "11-kube-config-in-cluster"}

// kube-proxy finds the API in a ConfigMap, which it reads only as it starts.
const (
	proxyKubeconfig = "/api/v1/namespaces/kube-system/configmaps/kubeconfig-in-cluster"
	proxyDaemonSet  = "/apis/apps/v1/namespaces/kube-system/daemonsets/kube-proxy"
	// restartDue stands in the ConfigMap's annotation until kube-proxy is restarted, so that a later run can finish.
	restartDue = "restart-due"
)

// syncManifests is the last step of talosctl upgrade-k8s. An object is written only when its
// manifest has changed, so an edit by hand lasts until then.
func (r *rollout) syncManifests(ctx context.Context, s *survey) error {
	return r.callKubernetes(ctx, "kube-proxy and CoreDNS to match their manifests", func(ctx context.Context) error {
		manifests, err := safe.StateListAll[*k8s.Manifest](ctx, r.talos.Node(s.voter.Address).COSI)
		if err != nil {
			return err
		}
		for manifest := range manifests.All() {
			if !slices.Contains(syncedManifests, manifest.Metadata().ID()) {
				continue
			}
			for _, item := range manifest.TypedSpec().Items {
				if err := r.syncObject(ctx, item.Object); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

type kubeObject struct {
	APIVersion string               `json:"apiVersion"`
	Kind       string               `json:"kind"`
	Metadata   cluster.KubeMetadata `json:"metadata"`
	Data       map[string]string    `json:"data"`
}

func (r *rollout) syncObject(ctx context.Context, object map[string]any) error {
	text, err := json.Marshal(object)
	if err != nil {
		return err
	}
	var wanted, live kubeObject
	if err := json.Unmarshal(text, &wanted); err != nil {
		return err
	}
	digest := fmt.Sprintf("%x", sha256.Sum256(text))
	if err := r.kube.Get(ctx, wanted.path(), &live); unlessGone(err) != nil || live.Metadata.Annotations[manifestAnnotation] == digest {
		return err
	}
	apply := func(mark string) error {
		metadata := wanted.Metadata
		metadata.Annotations = map[string]string{manifestAnnotation: mark}
		maps.Copy(metadata.Annotations, wanted.Metadata.Annotations)
		object := maps.Clone(object)
		object["metadata"] = metadata
		return r.kube.Apply(ctx, wanted.path(), object, nil)
	}
	changed := live.Data != nil && !maps.Equal(live.Data, wanted.Data)
	if wanted.path() == proxyKubeconfig && (changed || live.Metadata.Annotations[manifestAnnotation] == restartDue) {
		if err := apply(restartDue); err != nil {
			return err
		}
		patch := fmt.Sprintf(`{"spec": {"template": {"metadata": {"annotations": {%q: %q}}}}}`, manifestAnnotation, digest)
		if err := r.kube.Patch(ctx, proxyDaemonSet, cluster.MergePatch, json.RawMessage(patch), nil); unlessGone(err) != nil {
			return err
		}
	}
	return apply(digest)
}

// path holds for the kinds in syncedManifests, whose plurals are all regular.
func (o kubeObject) path() string {
	prefix := "/apis"
	if !strings.Contains(o.APIVersion, "/") {
		prefix = "/api"
	}
	scope := ""
	if o.Metadata.Namespace != "" && !strings.HasPrefix(o.Kind, "Cluster") {
		scope = "namespaces/" + o.Metadata.Namespace
	}
	return path.Join(prefix, o.APIVersion, scope, strings.ToLower(o.Kind)+"s", o.Metadata.Name)
}
