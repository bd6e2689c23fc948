package controlplane

import (
	"github.com/siderolabs/talos/pkg/machinery/config"
	"sigs.k8s.io/yaml"

	"github.com/hatalos/pulumi-hatalos/tests/lab/node/internal/kube"
	"github.com/hatalos/pulumi-hatalos/tests/lab/node/internal/pki"
)

// AdminKubeconfig issues a kubeconfig for the cluster endpoint. It needs no running cluster.
func AdminKubeconfig(cfg config.Provider) ([]byte, error) {
	cluster := cfg.Cluster()
	admin := cluster.AdminKubeconfig()
	pair, err := pki.Leaf{
		CommonName: admin.CommonName(), Organization: []string{admin.CertOrganization()}, Usage: pki.Client, Lifetime: admin.CertLifetime(),
	}.Issue(cluster.IssuingCA())
	if err != nil {
		return nil, err
	}
	user := "admin@" + cluster.Name()
	return yaml.Marshal(object{
		"apiVersion":      "v1",
		"kind":            "Config",
		"current-context": user,
		"clusters": []object{{"name": cluster.Name(), "cluster": object{
			"server": cluster.Endpoint().String(), "certificate-authority-data": kube.Endpoint(cfg).CAs,
		}}},
		"users":    []object{{"name": user, "user": object{"client-certificate-data": pair.Crt, "client-key-data": pair.Key}}},
		"contexts": []object{{"name": user, "context": object{"cluster": cluster.Name(), "namespace": "default", "user": user}}},
	})
}
