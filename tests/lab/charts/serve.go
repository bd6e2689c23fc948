package charts

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"os"
	"strconv"
	"strings"
	"sync"

	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/tests/lab"
)

var (
	starting sync.Once
	errStart error
)

// Serve answers for the repositories in the operator's namespace, until the process ends. Any test may call it.
func Serve(t lab.T, l *lab.Lab) {
	t.Helper()
	starting.Do(func() { errStart = start(l) })
	require.NoError(t, errStart)
}

func start(l *lab.Lab) error {
	pages, err := publish()
	if err != nil {
		return err
	}
	var hosts []string
	for address := range pages {
		host, _, _ := strings.Cut(address, "/")
		hosts = append(hosts, host)
	}
	certificate, err := l.Fabric.ServeHTTPS(netip.MustParseAddr("127.0.0.81"), hosts, pages)
	if err != nil {
		return err
	}
	trusted, err := os.OpenFile(os.Getenv("SSL_CERT_FILE"), os.O_APPEND|os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	_, err = trusted.Write(certificate)
	return errors.Join(err, trusted.Close())
}

// site holds pages by their host and path.
type site map[string]page

type page struct{ mediaType, content string }

func (p page) digest() string { return fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(p.content))) }

func (s site) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	found, exists := s[r.Host+r.URL.Path]
	if !exists {
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Content-Type", found.mediaType)
	w.Header().Set("Content-Length", strconv.Itoa(len(found.content)))
	w.Header().Set("Docker-Content-Digest", found.digest())
	_, _ = w.Write([]byte(found.content)) // The client may have gone.
}

func publish() (site, error) {
	s := site{}
	for _, c := range catalog {
		for _, repository := range []string{c.repository, Mirror} {
			scheme, address, _ := strings.Cut(repository, "://")
			archives := map[string]string{}
			for _, version := range c.versions {
				archive, err := c.archive(version)
				if err != nil {
					return nil, err
				}
				archives[version] = string(archive)
			}
			if scheme == "oci" {
				s.addToRegistry(address, c, archives)
			} else {
				s.addToRepository(address, c, archives)
			}
		}
	}
	return s, nil
}

func (s site) addToRepository(address string, c chart, archives map[string]string) {
	index, started := s[address+"/index.yaml"]
	if !started {
		index = page{"text/yaml", "apiVersion: v1\nentries:\n"}
	}
	index.content += "  " + c.name + ":\n"
	for _, version := range c.versions {
		file := c.name + "-" + version + ".tgz"
		s[address+"/"+file] = page{"application/gzip", archives[version]}
		index.content += fmt.Sprintf("    - {apiVersion: v2, name: %s, version: %s, urls: [%s]}\n", c.name, version, file)
	}
	s[address+"/index.yaml"] = index
}

// addToRegistry follows the OCI distribution specification, as far as an anonymous pull goes.
func (s site) addToRegistry(address string, c chart, archives map[string]string) {
	host, folder, _ := strings.Cut(address, "/")
	base := host + "/v2/" + folder + "/" + c.name
	blob := func(p page) string {
		s[base+"/blobs/"+p.digest()] = p
		return fmt.Sprintf(`{"mediaType": %q, "digest": %q, "size": %d}`, p.mediaType, p.digest(), len(p.content))
	}
	for version, archive := range archives {
		const mediaType = "application/vnd.oci.image.manifest.v1+json"
		manifest := page{mediaType, fmt.Sprintf(`{"schemaVersion": 2, "mediaType": %q, "config": %s, "layers": [%s]}`, mediaType,
			blob(page{"application/vnd.cncf.helm.config.v1+json", c.metadata(version)}),
			blob(page{"application/vnd.cncf.helm.chart.content.v1.tar+gzip", archive}))}
		s[base+"/manifests/"+version], s[base+"/manifests/"+manifest.digest()] = manifest, manifest
	}
	s[base+"/tags/list"] = page{"application/json", `{"tags": ["` + strings.Join(c.versions, `", "`) + `"]}`}
	s[host+"/v2/"] = page{"application/json", "{}"}
}
