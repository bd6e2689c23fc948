package controlplane

import (
	"bytes"
	"cmp"
	"context"
	"embed"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"maps"
	"net/http"
	"slices"
	"strings"
	"text/template"

	"github.com/cosi-project/runtime/pkg/resource"
	"github.com/siderolabs/talos/pkg/machinery/config"
	configtypes "github.com/siderolabs/talos/pkg/machinery/config/config"
	"github.com/siderolabs/talos/pkg/machinery/constants"
	"github.com/siderolabs/talos/pkg/machinery/resources/k8s"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/hatalos/pulumi-hatalos/tests/lab/node/internal/etcd"
	"github.com/hatalos/pulumi-hatalos/tests/lab/node/internal/host"
	"github.com/hatalos/pulumi-hatalos/tests/lab/node/internal/kube"
)

// Each file is one of Talos's bootstrap manifests, under the same id and cut down to what a client looks at.
//
//go:embed manifests/*.yaml
var manifestFiles embed.FS

var manifestTemplates = template.Must(template.New("").Funcs(template.FuncMap{
	"base64": func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) },
	"json": func(value any) (string, error) {
		data, err := json.Marshal(value)
		return string(data), err
	},
}).ParseFS(manifestFiles, "manifests/*.yaml"))

// ApplyManifests publishes the bootstrap manifests, and creates their missing objects whenever they change or etcd
// turns healthy. Like Talos, it never updates or deletes an object.
func ApplyManifests(ctx context.Context, h *host.Host) {
	want := func(s host.State) (config.Provider, bool) { return s.Config, true }
	host.Supervise(ctx, h, want, func(ctx context.Context, cfg config.Provider) {
		manifests, err := renderManifests(cfg)
		if err != nil {
			log.Println("rendering manifests:", err)
		}
		ids := slices.Sorted(maps.Keys(manifests))
		var (
			published []resource.Resource
			objects   []object
		)
		for _, id := range ids {
			manifest := k8s.NewManifest(k8s.ControlPlaneNamespaceName, id)
			for _, one := range manifests[id] {
				manifest.TypedSpec().Items = append(manifest.TypedSpec().Items, k8s.SingleManifest{Object: one})
			}
			published, objects = append(published, manifest), append(objects, manifests[id]...)
		}
		h.Resources.Replace(k8s.NewManifest(k8s.ControlPlaneNamespaceName, ""), published)

		client := kube.AsAdmin(kube.Localhost(cfg), cfg).Connect(ctx)
		etcdUp := func(s host.State) (struct{}, bool) { return struct{}{}, s.Services[etcd.ServiceID].Up() }
		host.Supervise(ctx, h, etcdUp, func(ctx context.Context, _ struct{}) {
			if host.Retry(ctx, log.Default(), "applying manifests", func() error { return createMissing(ctx, client, objects) }) {
				h.Resources.Put(host.Filled(k8s.NewManifestStatus(k8s.ControlPlaneNamespaceName), k8s.ManifestStatusSpec{ManifestsApplied: ids}))
			}
		})
	})
}

// renderManifests returns the manifests by id, leaving out and reporting those that are broken.
func renderManifests(cfg config.Provider) (map[string][]object, error) {
	cluster := cfg.Cluster()
	proxyFlags := host.Flags{
		"cluster-cidr": strings.Join(cluster.Network().PodCIDRs(), ","),
		"kubeconfig":   "/etc/kubernetes/kubeconfig",
		"proxy-mode":   cmp.Or(cluster.Proxy().Mode(), "nftables"),
	}
	problems := proxyFlags.Merge(cluster.Proxy().ExtraArgs(), host.FlagRules{Denied: []string{"kubeconfig"}})
	values := struct {
		Cluster              configtypes.ClusterConfig
		Server, FlannelImage string
		ProxyCommand         []string
	}{
		Cluster: cluster, Server: kube.ForComponents(cfg).URL, FlannelImage: "ghcr.io/siderolabs/flannel:" + constants.FlannelVersion,
		ProxyCommand: append([]string{"/usr/local/bin/kube-proxy"}, proxyFlags.Args()...),
	}

	manifests := map[string][]object{}
	add := func(id string, text io.Reader) {
		objects, err := parseManifest(text)
		if err != nil {
			problems = errors.Join(problems, fmt.Errorf("%s: %w", id, err))
		} else if len(objects) > 0 {
			manifests[id] = objects
		}
	}
	for _, file := range manifestTemplates.Templates() {
		if id, ok := strings.CutSuffix(file.Name(), ".yaml"); ok {
			var text bytes.Buffer
			problems = errors.Join(problems, file.Execute(&text, values))
			add(id, &text)
		}
	}
	for _, inline := range cluster.InlineManifests() {
		add("99-"+inline.Name(), strings.NewReader(inline.Contents()))
	}
	return manifests, problems
}

func parseManifest(text io.Reader) ([]object, error) {
	var objects []object
	for decoder := yaml.NewYAMLToJSONDecoder(text); ; {
		var data json.RawMessage
		if err := decoder.Decode(&data); errors.Is(err, io.EOF) {
			return objects, nil
		} else if err != nil {
			return nil, err
		}
		if len(data) == 0 || string(data) == "null" {
			continue
		}
		var one unstructured.Unstructured
		if err := one.UnmarshalJSON(data); err != nil {
			return nil, err
		}
		objects = append(objects, one.Object)
	}
}

// createMissing makes one pass: namespaces, then CRDs, then the rest in order. An object that the server cannot
// understand is skipped, but any other failure ends the pass.
func createMissing(ctx context.Context, client *kube.Client, objects []object) error {
	rank := func(one object) int {
		return -slices.Index([]any{"CustomResourceDefinition", "Namespace"}, one["kind"])
	}
	objects = slices.Clone(objects)
	slices.SortStableFunc(objects, func(a, b object) int { return rank(a) - rank(b) })

	var skipped error
	discovered := map[string][]metav1.APIResource{}
	for _, fields := range objects {
		one := (&unstructured.Unstructured{Object: fields}).DeepCopy()
		path, err := collectionOf(ctx, client, discovered, one)
		if err == nil {
			if err = client.Get(ctx, path+"/"+one.GetName(), nil); kube.Code(err) == http.StatusNotFound {
				err = kube.Ignore(http.StatusConflict, client.Create(ctx, path+"?fieldManager=talos", one))
			}
		}
		if err == nil {
			continue
		}
		err = fmt.Errorf("error creating %s %s: %w", one.GetKind(), one.GetName(), err)
		switch kube.Code(err) {
		case http.StatusBadRequest, http.StatusNotFound, http.StatusMethodNotAllowed, http.StatusUnprocessableEntity:
			skipped = errors.Join(skipped, err)
		default:
			return err
		}
	}
	return skipped
}

func collectionOf(ctx context.Context, client *kube.Client, discovered map[string][]metav1.APIResource, one *unstructured.Unstructured) (string, error) {
	group := "/apis/" + one.GetAPIVersion()
	if one.GetAPIVersion() == "v1" {
		group = "/api/v1"
	}
	if discovered[group] == nil {
		var list metav1.APIResourceList
		if err := client.Get(ctx, group, &list); err != nil {
			return "", err
		}
		discovered[group] = list.APIResources
	}
	for _, served := range discovered[group] {
		switch {
		case served.Kind != one.GetKind() || strings.Contains(served.Name, "/"):
		case served.Namespaced:
			return group + "/namespaces/" + cmp.Or(one.GetNamespace(), metav1.NamespaceDefault) + "/" + served.Name, nil
		default:
			return group + "/" + served.Name, nil
		}
	}
	return "", &kube.StatusError{Code: http.StatusNotFound, Message: "no matches for kind in " + one.GetAPIVersion()}
}
