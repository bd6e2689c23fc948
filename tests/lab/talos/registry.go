package talos

import (
	"net/http"
	"net/netip"
	"os"
	"path"
	"path/filepath"
	"strings"

	oci "github.com/opencontainers/image-spec/specs-go/v1"

	"github.com/hatalos/pulumi-hatalos/tests/lab/fabric"
)

// RegistryAddress is where the registries' names lead. It is on the operator's host, and a machine needs a way out of
// its network to reach it.
var RegistryAddress = netip.MustParseAddr("192.0.2.80")

// ServeRegistries serves the images in [Files] under their real names, until the process ends. It returns the
// certificate that clients must trust, in PEM.
func ServeRegistries(f *fabric.Fabric, files string) ([]byte, error) {
	dir := filepath.Join(files, imagesDir)
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	var hosts []string
	for _, entry := range entries {
		if entry.IsDir() {
			hosts = append(hosts, entry.Name())
		}
	}
	if err := f.Operator.IP("address", "add", RegistryAddress.String(), "dev", "lo"); err != nil {
		return nil, err
	}
	mux := http.NewServeMux()
	mux.Handle("GET /v2/", registry(dir))
	return f.ServeHTTPS(RegistryAddress, hosts, mux)
}

// registry answers /v2/<name>/manifests/<tag or digest> and /v2/<name>/blobs/<digest> from a folder.
type registry string

func (dir registry) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	collection, reference := path.Split(strings.TrimPrefix(r.URL.Path, "/v2/"))
	if name, ok := strings.CutSuffix(collection, "/manifests/"); ok {
		w.Header().Set("Content-Type", oci.MediaTypeImageManifest)
		if !strings.HasPrefix(reference, "sha256:") {
			reference = dir.digestOf(path.Join(r.Host, name), reference)
		}
	}
	if reference == "" {
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Docker-Content-Digest", reference)
	http.ServeFile(w, r, filepath.Join(string(dir), reference))
}

// digestOf returns nothing for an image that the lab lacks.
func (dir registry) digestOf(name, tag string) string {
	for _, tag := range []string{tag, anyTag} {
		if manifest, err := os.Readlink(filepath.Join(string(dir), name, tag)); err == nil {
			return filepath.Base(manifest)
		}
	}
	return ""
}
