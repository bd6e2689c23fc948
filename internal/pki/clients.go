package pki

import (
	"encoding/base64"
	"maps"
	"slices"
	"time"

	clientconfig "github.com/siderolabs/talos/pkg/machinery/client/config"
	"go.yaml.in/yaml/v4"
)

// Talosconfig issues a talosconfig with the holder's role.
func (a Authorities) Talosconfig(holder Holder, cluster string, endpoints, nodes []string, notAfter time.Time) (string, error) {
	client, err := a.Talos.issueClient(holder.Name, []string{string(holder.TalosRole)}, notAfter)
	if err != nil {
		return "", err
	}
	config := clientconfig.NewConfig(cluster, endpoints, []byte(a.Talos.Certificate), client.Encoded())
	config.Contexts[cluster].Nodes = nodes
	text, err := config.Bytes()
	return string(text), err
}

// Kubeconfig issues a holder's kubeconfig, with the names that talosctl would give it. Each of the spare
// servers gets a context under its own name.
func (a Authorities) Kubeconfig(holder Holder, cluster, server string, spares map[string]string, notAfter time.Time) (string, error) {
	client, err := a.Kubernetes.issueClient(holder.Name, holder.Groups, notAfter)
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
	user := holder.Name + "@" + cluster
	var clusters, contexts []entry
	add := func(name, server string) {
		clusters = append(clusters, entry{Name: name, Cluster: settings{"server": server, "certificate-authority-data": encode(a.Kubernetes.Certificate)}})
		contexts = append(contexts, entry{Name: holder.Name + "@" + name, Context: settings{"cluster": name, "user": user, "namespace": "default"}})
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
		Users:          []entry{{Name: user, User: settings{"client-certificate-data": encode(client.Certificate), "client-key-data": encode(client.Key)}}},
		Contexts:       contexts,
		CurrentContext: user,
	})
	return string(text), err
}
