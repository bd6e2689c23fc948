package controlplane

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"log"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/siderolabs/talos/pkg/machinery/config"
	"github.com/siderolabs/talos/pkg/machinery/resources/k8s"
	"github.com/siderolabs/talos/pkg/machinery/resources/secrets"

	"github.com/hatalos/pulumi-hatalos/tests/lab/node/internal/configs"
	"github.com/hatalos/pulumi-hatalos/tests/lab/node/internal/host"
	"github.com/hatalos/pulumi-hatalos/tests/lab/node/internal/kube"
	"github.com/hatalos/pulumi-hatalos/tests/lab/node/internal/pki"
)

const (
	admissionFile     = "admission-control-config.yaml"
	auditFile         = "auditpolicy.yaml"
	authorizationFile = "authorization-config.yaml"
	encryptionFile    = "encryptionconfig.yaml"
	servingFile       = "apiserver.pem"
)

func apiServerFile(disk host.Disk, name string) string { return disk.RunPath("kube-apiserver", name) }

// apiServerFlags are Talos's, less the audit log.
func apiServerFlags(h *host.Host, spec k8s.APIServerConfigSpec) (host.Flags, error) {
	file := func(name string) string { return apiServerFile(h.Disk, name) }
	protected := host.Flags{
		"authorization-config":             file(authorizationFile),
		"client-ca-file":                   file("ca.crt"),
		"encryption-provider-config":       file(encryptionFile),
		"etcd-cafile":                      file("etcd-ca.crt"),
		"etcd-certfile":                    file("etcd-client.pem"),
		"etcd-keyfile":                     file("etcd-client.pem"),
		"etcd-servers":                     strings.Join(spec.EtcdServers, ","),
		"kubelet-client-certificate":       file("kubelet-client.pem"),
		"kubelet-client-key":               file("kubelet-client.pem"),
		"proxy-client-cert-file":           file("front-proxy-client.pem"),
		"proxy-client-key-file":            file("front-proxy-client.pem"),
		"requestheader-client-ca-file":     file("aggregator-ca.crt"),
		"service-account-key-file":         file("service-account.key"),
		"service-account-signing-key-file": file("service-account.key"),
		"tls-cert-file":                    file(servingFile),
		"tls-private-key-file":             file(servingFile),
	}
	flags := host.Flags{
		"admission-control-config-file":      file(admissionFile),
		"advertise-address":                  spec.AdvertisedAddress,
		"allow-privileged":                   "true",
		"anonymous-auth":                     "false",
		"api-audiences":                      spec.ControlPlaneEndpoint,
		"audit-policy-file":                  file(auditFile),
		"bind-address":                       "0.0.0.0",
		"enable-admission-plugins":           "NodeRestriction",
		"enable-bootstrap-token-auth":        "true",
		"kubelet-preferred-address-types":    "InternalIP,ExternalIP,Hostname",
		"profiling":                          "false",
		"requestheader-allowed-names":        "front-proxy-client",
		"requestheader-extra-headers-prefix": "X-Remote-Extra-",
		"requestheader-group-headers":        "X-Remote-Group",
		"requestheader-username-headers":     "X-Remote-User",
		"secure-port":                        strconv.Itoa(spec.LocalPort),
		"service-account-issuer":             spec.ControlPlaneEndpoint,
		"service-cluster-ip-range":           strings.Join(spec.ServiceCIDRs, ","),
		"tls-min-version":                    "VersionTLS12",
	}
	if configs.Minor(h.Image.Version) >= 14 {
		protected["tls-min-version"] = "VersionTLS13"
	}
	maps.Copy(flags, protected)
	// Kubernetes 1.33 dropped this flag, and Talos before 1.10 passes it regardless. The lab's one binary always
	// rejects it, so it is passed only where the configured version would too.
	if spec.CloudProvider != "" && configs.Minor(h.Image.Version) < 10 && configs.Minor(host.ImageTag(spec.Image)) >= 33 {
		flags["cloud-provider"] = spec.CloudProvider
	}
	for name := range spec.ExtraArgs {
		if name == "authorization-mode" || strings.HasPrefix(name, "authorization-webhook-") {
			delete(flags, "authorization-config")
			flags["authorization-mode"] = "Node,RBAC"
		}
	}
	return flags, flags.Merge(host.Configured(spec.ExtraArgs), host.FlagRules{
		Denied:   slices.Collect(maps.Keys(protected)),
		Additive: []string{"enable-admission-plugins", "feature-gates", "authorization-mode"},
	})
}

func runAPIServer(ctx context.Context, h *host.Host, args []string, output io.Writer, serving func()) error {
	state := h.State()
	args, err := mountVolumes(h.Disk, state.Config, args)
	if err := errors.Join(err, writeFiles(h.Disk, state.Config), writeServingCertificate(h, servingNames(state))); err != nil {
		return err
	}
	helpers := host.NewGroup(ctx)
	defer helpers.Stop()
	helpers.Go(func(ctx context.Context) {
		// kube-apiserver picks a new certificate up without a restart.
		host.Supervise(ctx, h,
			func(s host.State) ([]string, bool) { return servingNames(s), true },
			func(ctx context.Context, names []string) {
				host.Retry(ctx, log.Default(), "reissuing kube-apiserver's certificate", func() error { return writeServingCertificate(h, names) })
			})
	})
	helpers.Go(func(ctx context.Context) {
		client := kube.AsAdmin(kube.Localhost(state.Config), state.Config).Connect(ctx)
		for host.Sleep(ctx, 500*time.Millisecond) {
			if client.Get(ctx, "/readyz", nil) == nil {
				serving()
				return
			}
		}
	})
	// The lab has no garbage collector, so a deletion must not wait for one.
	return host.Exec(ctx, h.Spec.KubeAPIServer, append(slices.Clone(args), "--enable-garbage-collector=false"), output)
}

// servingNames are the SANs of kube-apiserver's certificate. machine.certSANs is not among them.
func servingNames(s host.State) []string {
	cluster := s.Config.Cluster()
	names := slices.Concat(cluster.CertSANs(), s.OwnNames(), []string{
		cluster.Endpoint().Hostname(), "localhost", "127.0.0.1",
		"kubernetes", "kubernetes.default", "kubernetes.default.svc", "kubernetes.default.svc." + cluster.Network().DNSDomain(),
	})
	serviceIPs, _ := cluster.Network().APIServerIPs() // kube-apiserver itself reports a bad service range.
	for _, address := range serviceIPs {
		names = append(names, address.String())
	}
	return names
}

func writeServingCertificate(h *host.Host, names []string) error {
	sans := secrets.NewCertSAN(secrets.NamespaceName, secrets.CertSANKubernetesID)
	sans.TypedSpec().Append(names...)
	sans.TypedSpec().Sort()
	h.Resources.Put(sans)
	leaf := pki.Leaf{CommonName: "kube-apiserver", Organization: []string{"kube-master"}, SANs: names, Usage: pki.Server, Lifetime: pki.Year}
	return writeLeaf(h.Disk, servingFile, leaf, h.State().Config.Cluster().IssuingCA())
}

func writeLeaf(disk host.Disk, name string, leaf pki.Leaf, ca *pki.Authority) error {
	pair, err := leaf.Issue(ca)
	if err != nil {
		return err
	}
	return host.WriteFile(apiServerFile(disk, name), pair.PEM())
}

func writeFiles(disk host.Disk, cfg config.Provider) error {
	cluster := cfg.Cluster()
	if cluster.ServiceAccount() == nil {
		return errors.New("the config holds no service account key")
	}
	write := func(name string, data []byte) error { return host.WriteFile(apiServerFile(disk, name), data) }
	client := func(name string, groups ...string) pki.Leaf {
		return pki.Leaf{CommonName: name, Organization: groups, Usage: pki.Client, Lifetime: pki.Year}
	}
	err := errors.Join(
		write("ca.crt", pki.Bundle(cluster.IssuingCA(), cluster.AcceptedCAs())),
		write("etcd-ca.crt", pki.Bundle(cluster.Etcd().CA(), nil)),
		write("aggregator-ca.crt", pki.Bundle(cluster.AggregatorCA(), nil)),
		write("service-account.key", cluster.ServiceAccount().Key),
		writeLeaf(disk, "etcd-client.pem", client("kube-apiserver"), cluster.Etcd().CA()),
		writeLeaf(disk, "kubelet-client.pem", client("apiserver-kubelet-client", "system:masters"), cluster.IssuingCA()),
		writeLeaf(disk, "front-proxy-client.pem", client("front-proxy-client"), cluster.AggregatorCA()),
	)
	for name, document := range host.With(configFiles(cfg), encryptionFile, encryptionConfig(cfg)) {
		data, encodeErr := json.Marshal(document)
		err = errors.Join(err, encodeErr, write(name, data))
	}
	return err
}

type object = map[string]any

const apiServerConfigVersion = "apiserver.config.k8s.io/v1"

func configFiles(cfg config.Provider) map[string]object {
	settings := cfg.Cluster().APIServer()
	var plugins, authorizers []object
	for _, plugin := range settings.AdmissionControl() {
		plugins = append(plugins, object{"name": plugin.Name(), "configuration": plugin.Configuration()})
	}
	for _, authorizer := range settings.AuthorizationConfig() {
		entry := object{"type": authorizer.Type(), "name": authorizer.Name()}
		if len(authorizer.Webhook()) > 0 {
			entry["webhook"] = authorizer.Webhook()
		}
		authorizers = append(authorizers, entry)
	}
	for position, required := range []string{"Node", "RBAC"} {
		if !slices.ContainsFunc(authorizers, func(entry object) bool { return entry["type"] == required }) {
			authorizers = slices.Insert(authorizers, position, object{"type": required, "name": strings.ToLower(required)})
		}
	}
	return map[string]object{
		admissionFile:     {"apiVersion": apiServerConfigVersion, "kind": "AdmissionConfiguration", "plugins": plugins},
		authorizationFile: {"apiVersion": apiServerConfigVersion, "kind": "AuthorizationConfiguration", "authorizers": authorizers},
		auditFile:         settings.AuditPolicy(),
	}
}

func encryptionConfig(cfg config.Provider) object {
	var providers []object
	add := func(kind, name, secret string) {
		if secret != "" {
			providers = append(providers, object{kind: object{"keys": []object{{"name": name, "secret": secret}}}})
		}
	}
	add("secretbox", "key2", cfg.Cluster().SecretboxEncryptionSecret())
	add("aescbc", "key1", cfg.Cluster().AESCBCEncryptionSecret())
	providers = append(providers, object{"identity": object{}})
	return object{
		"apiVersion": apiServerConfigVersion, "kind": "EncryptionConfiguration",
		"resources": []object{{"resources": []string{"secrets"}, "providers": providers}},
	}
}
