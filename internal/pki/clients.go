package pki

import (
	"encoding/base64"
	"maps"
	"slices"
	"time"

	talosx509 "github.com/siderolabs/crypto/x509"
	clientconfig "github.com/siderolabs/talos/pkg/machinery/client/config"
	"go.yaml.in/yaml/v4"
)

// Talosconfig issues an administrator's talosconfig.
func (a Authorities) Talosconfig(cluster string, endpoints []string, node string, notAfter time.Time) (string, error) {
	admin, err := a.TalosAdmin(notAfter)
	if err != nil {
		return "", err
	}
	config := clientconfig.NewConfig(cluster, endpoints, []byte(a.Talos.Certificate),
		&talosx509.PEMEncodedCertificateAndKey{Crt: []byte(admin.Certificate), Key: []byte(admin.Key)})
	config.Contexts[cluster].Nodes = []string{node}
	text, err := config.Bytes()
	return string(text), err
}

// Kubeconfig issues an administrator's kubeconfig, with the names that talosctl would give it. Each of the spare
// servers gets a context under its own name.
func (a Authorities) Kubeconfig(cluster, server string, spares map[string]string, notAfter time.Time) (string, error) {
	admin, err := a.KubernetesAdmin(notAfter)
	if err != nil {
		return "", err
	}
	type settings map[string]string
	type entry struct {
		Name    string   `yaml:"name"`
		Cluster settings `yaml:"cluster,omitempty"`
		User    settings `yaml:"user,omitempty"`
		Context settings `yaml:"context,omitempty"`
	}
	encode := func(pem string) string { return base64.StdEncoding.EncodeToString([]byte(pem)) }
	user := "admin@" + cluster
	var clusters, contexts []entry
	add := func(name, server string) {
		clusters = append(clusters, entry{Name: name, Cluster: settings{"server": server, "certificate-authority-data": encode(a.Kubernetes.Certificate)}})
		contexts = append(contexts, entry{Name: "admin@" + name, Context: settings{"cluster": name, "user": user, "namespace": "default"}})
	}
	add(cluster, server)
	for _, name := range slices.Sorted(maps.Keys(spares)) {
		add(name, spares[name])
	}
	text, err := yaml.Marshal(struct {
		APIVersion     string  `yaml:"apiVersion"`
		Kind           string  `yaml:"kind"`
		Clusters       []entry `yaml:"clusters"`
		Users          []entry `yaml:"users"`
		Contexts       []entry `yaml:"contexts"`
		CurrentContext string  `yaml:"current-context"`
	}{
		APIVersion:     "v1",
		Kind:           "Config",
		Clusters:       clusters,
		Users:          []entry{{Name: user, User: settings{"client-certificate-data": encode(admin.Certificate), "client-key-data": encode(admin.Key)}}},
		Contexts:       contexts,
		CurrentContext: user,
	})
	return string(text), err
}
