package talos

import (
	"archive/tar"
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"

	"github.com/opencontainers/go-digest"
	"github.com/opencontainers/image-spec/specs-go"
	oci "github.com/opencontainers/image-spec/specs-go/v1"

	"github.com/hatalos/pulumi-hatalos/tests/lab/tools"
)

// WebImage is the image of cmd/web, for tests' own pods.
const WebImage = "registry.example.com/web"

// anyTag serves for every tag of an image, of which the lab has one build.
const anyTag = "any"

// kubeletScript gives the kubelet its machine's boot id, in the /proc that its container has mounted afresh. The
// feature gate lets it do without the host's sysctls and /dev/kmsg.
const kubeletScript = `#!/bin/sh
mount --bind /run/lab/boot_id /proc/sys/kernel/random/boot_id
exec /usr/libexec/kubelet --feature-gates=KubeletInUserNamespace=true "$@"
`

// image is one program, at the path where Talos or its manifests expect it.
type image struct {
	name, tag          string
	source, entrypoint string
	// furnish adds what else the program needs. It may be nil.
	furnish func(*tree)
}

func (p parts) images() []image {
	images := []image{
		{"registry.k8s.io/pause", anyTag, p.of(helper), "/pause", nil},
		{"registry.k8s.io/etcd", anyTag, p.of(tools.Etcd), "/usr/local/bin/etcd", nil},
		{"registry.k8s.io/coredns/coredns", anyTag, p.of(coreDNS), "/coredns", nil},
		{"ghcr.io/siderolabs/flannel", anyTag, p.of(flanneld), "/opt/bin/flanneld", func(t *tree) {
			t.netfilter()
			t.shell()
		}},
		{WebImage, anyTag, p.of(web), "/web", nil},
		{"ghcr.io/siderolabs/talosctl", "v" + tools.TalosVersion, p.of(tools.Talosctl), "/talosctl", nil},
		{"ghcr.io/rclone/rclone", tools.RcloneVersion, p.of(tools.Rclone), "/usr/local/bin/rclone", (*tree).shell},
	}
	for _, version := range kubernetesVersions {
		component := func(repository, name string, furnish func(*tree)) image {
			return image{repository + name, "v" + version, p.of(kubernetes(version), name), "/usr/local/bin/" + name, furnish}
		}
		images = append(images,
			component("registry.k8s.io/", "kube-apiserver", nil),
			component("registry.k8s.io/", "kube-controller-manager", nil),
			component("registry.k8s.io/", "kube-scheduler", nil),
			component("registry.k8s.io/", "kube-proxy", (*tree).netfilter),
			component("ghcr.io/siderolabs/", "kubelet", furnishKubelet),
		)
	}
	return images
}

func furnishKubelet(t *tree) {
	const entrypoint = "usr/local/bin/kubelet"
	t.folders("usr/libexec")
	t.note(os.Rename(t.path(entrypoint), t.path("usr/libexec/kubelet")))
	t.write(entrypoint, []byte(kubeletScript), 0o755)
	t.netfilter()
	t.program(t.parts.of(debian, "bin/mount"), "usr/bin/mount")
	t.program(t.parts.of(debian, "bin/umount"), "usr/bin/umount")
	t.shell()
	t.text("etc/passwd", "root:x:0:0::/:/bin/sh\n")
	t.link("var/run", "../run")
}

// writeImages stores blobs under their digests, and links <name>/<tag> to each image's manifest.
func (p parts) writeImages(dir string) error {
	for _, i := range p.images() {
		layer, err := p.layerOf(i, filepath.Join(dir, "stage"))
		if err != nil {
			return err
		}
		store := &tree{dir: dir}
		config := oci.Image{
			Platform: oci.Platform{OS: "linux", Architecture: "amd64"},
			Config:   oci.ImageConfig{Entrypoint: []string{i.entrypoint}, Env: []string{"PATH=/usr/local/bin:/usr/bin"}},
			RootFS:   oci.RootFS{Type: "layers", DiffIDs: []digest.Digest{digest.FromBytes(layer)}},
		}
		manifest := store.document(oci.MediaTypeImageManifest, oci.Manifest{
			Versioned: specs.Versioned{SchemaVersion: 2},
			MediaType: oci.MediaTypeImageManifest,
			Config:    store.document(oci.MediaTypeImageConfig, config),
			Layers:    []oci.Descriptor{store.blob(oci.MediaTypeImageLayer, layer)},
		})
		store.folders(i.name)
		store.link(filepath.Join(i.name, i.tag), store.path(manifest.Digest.String()))
		if store.err != nil {
			return store.err
		}
	}
	return nil
}

// layerOf leaves the layer uncompressed, which spares every node the unpacking.
func (p parts) layerOf(i image, stage string) ([]byte, error) {
	t := p.newTree(stage)
	t.program(i.source, i.entrypoint)
	if i.furnish != nil {
		i.furnish(t)
	}
	var layer bytes.Buffer
	archive := tar.NewWriter(&layer)
	err := errors.Join(t.err, archive.AddFS(os.DirFS(stage)), archive.Close(), os.RemoveAll(stage))
	return layer.Bytes(), err
}

func (t *tree) blob(mediaType string, content []byte) oci.Descriptor {
	descriptor := oci.Descriptor{MediaType: mediaType, Digest: digest.FromBytes(content), Size: int64(len(content))}
	t.write(descriptor.Digest.String(), content, 0o644)
	return descriptor
}

func (t *tree) document(mediaType string, value any) oci.Descriptor {
	content, err := json.Marshal(value)
	t.note(err)
	return t.blob(mediaType, content)
}
