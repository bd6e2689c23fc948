package machineconfig

import (
	"crypto/tls"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/siderolabs/talos/pkg/machinery/config"
	talosconfig "github.com/siderolabs/talos/pkg/machinery/config/config"
	"github.com/siderolabs/talos/pkg/machinery/constants"
	"k8s.io/apimachinery/pkg/runtime"
	kubeletconfig "k8s.io/kubelet/config/v1beta1"

	"github.com/hatalos/pulumi-hatalos/internal/plan"
	"github.com/hatalos/pulumi-hatalos/internal/talosversion"
)

// failsAtRunTime finds what passes Talos's validation, and what its boot, the kubelet or kube-apiserver then rejects.
func (c Cluster) failsAtRunTime(cfg config.Provider, node Node) []fault {
	found := slices.Concat(unwritableFiles(cfg), unmatchedKeys(cfg), kubeletLabels(cfg), c.kubeletSettings(cfg))
	if node.Plan.Pool.Role == plan.Worker {
		return append(found, forbiddenToWorkers(cfg)...)
	}
	return append(found, apiServerFaults(cfg)...)
}

func unwritableFiles(cfg config.Provider) (found []fault) {
	files, _ := cfg.Machine().Files() // It never fails.
	for _, file := range files {
		name := file.Path()
		writable := strings.HasPrefix(strings.TrimLeft(name, "/"), "var/") || path.Dir(name) == constants.ManifestsDirectory ||
			name == path.Join("/etc", constants.CRICustomizationConfigPart)
		switch op := file.Op(); {
		case !slices.Contains([]string{"create", "overwrite", "append"}, op):
			found = append(found, faultf("an entry of machine.files has no valid op, and the node's boot would fail; use create, overwrite or append"))
		case op == "create" && !writable:
			found = append(found, faultf("machine.files creates a file outside /var, and the node's boot would fail; put it under /var, "+
				"and mount it where it is needed"))
		}
	}
	return found
}

func unmatchedKeys(cfg config.Provider) []fault {
	for _, registry := range cfg.RegistryTLSConfigs() {
		if pair := registry.ClientIdentity(); pair != nil && len(pair.Crt)+len(pair.Key) > 0 {
			if _, err := tls.X509KeyPair(pair.Crt, pair.Key); err != nil {
				return []fault{faultf("the key of a registry's clientIdentity does not match its certificate, so nothing could be pulled from it; give the pair in PEM")}
			}
		}
	}
	return nil
}

// kubeletSettings reads extraConfig as Talos does before it starts the kubelet.
func (c Cluster) kubeletSettings(cfg config.Provider) (found []fault) {
	given := cfg.Machine().Kubelet().ExtraConfig()
	for _, key := range slices.Sorted(maps.Keys(given)) {
		err := runtime.DefaultUnstructuredConverter.FromUnstructuredWithValidation(map[string]any{key: given[key]}, &kubeletconfig.KubeletConfiguration{}, true)
		switch {
		case runtime.IsStrictDecodingError(err):
			unknown := faultf("Talos would not start the kubelet with machine.kubelet.extraConfig.%s (%v); check it against KubeletConfiguration", key, err)
			// A newer Talos may know it.
			unknown.warning = talosversion.UnknownKinds.In(c.Plan.Talos)
			found = append(found, unknown)
		case err != nil:
			found = append(found, faultf("machine.kubelet.extraConfig.%s has a value of the wrong type, and Talos would not start the kubelet; "+
				"check its quotes against KubeletConfiguration", key))
		}
	}
	return found
}

// nodeOwnedLabels are those in Kubernetes's own domains that a kubelet may set, beside two whole subdomains.
var nodeOwnedLabels = strings.Fields(`kubernetes.io/hostname kubernetes.io/os kubernetes.io/arch topology.kubernetes.io/zone
	topology.kubernetes.io/region failure-domain.beta.kubernetes.io/zone failure-domain.beta.kubernetes.io/region
	beta.kubernetes.io/instance-type beta.kubernetes.io/os beta.kubernetes.io/arch`)

func deniedToKubelet(key string) bool {
	domain, _, _ := strings.Cut("."+key, "/")
	return !kubeletMaySet(key) && !slices.Contains(nodeOwnedLabels, key) &&
		!strings.HasSuffix(domain, ".node.kubernetes.io") && !strings.HasSuffix(domain, ".kubelet.kubernetes.io")
}

func kubeletLabels(cfg config.Provider) []fault {
	for label := range strings.SplitSeq(strings.Join(cfg.Machine().Kubelet().ExtraArgs()["node-labels"], ","), ",") {
		if key, _, _ := strings.Cut(strings.TrimSpace(label), "="); deniedToKubelet(key) {
			return []fault{faultf("the kubelet does not start with a label of Kubernetes's own in node-labels; put it in the pool's labels")}
		}
	}
	return nil
}

// forbiddenToWorkers finds what Kubernetes refuses a kubelet. Talos sends all labels and taints in one update, so
// one that is refused holds up the rest.
func forbiddenToWorkers(cfg config.Provider) (found []fault) {
	for _, key := range slices.Sorted(maps.Keys(cfg.Machine().NodeLabels())) {
		if deniedToKubelet(key) {
			found = append(found, faultf("a worker may not give itself the label %s, and the refusal would hold up its other labels too; put it in the pool's labels", key))
		}
	}
	registered, _ := cfg.Machine().Kubelet().ExtraConfig()["registerWithTaints"].([]any)
	flag := strings.Join(cfg.Machine().Kubelet().ExtraArgs()["register-with-taints"], ",")
	for _, key := range slices.Sorted(maps.Keys(cfg.Machine().NodeTaints())) {
		has := func(taint any) bool { fields, _ := taint.(map[string]any); return fields["key"] == key }
		if !slices.ContainsFunc(registered, has) && !strings.Contains(flag, key) {
			found = append(found, faultf("a worker may not taint itself with %s, and the refusal would hold up its other labels too; put it in the pool's taints", key))
		}
	}
	return found
}

// fileFlags name a file that kube-apiserver reads as it starts.
var fileFlags = strings.Fields(`admission-control-config-file audit-policy-file audit-webhook-config-file authentication-config
	authentication-token-webhook-config-file authorization-webhook-config-file egress-selector-config-file oidc-ca-file tracing-config-file`)

// mountedByTalos has the folders that kube-apiserver's container always has.
var mountedByTalos = []string{"/system", "/etc/ssl", constants.KubernetesAuditLogDir}

func apiServerFaults(cfg config.Provider) (found []fault) {
	server, mounted := cfg.Cluster().APIServer(), slices.Clone(mountedByTalos)
	flags := server.ExtraArgs()
	for _, volume := range server.ExtraVolumes() {
		mounted = append(mounted, path.Clean(volume.MountPath()))
	}
	if hasRepeats(mounted[len(mountedByTalos):], func(dir string) string { return dir }) {
		found = append(found, faultf("merging leaves a mountPath twice in cluster.apiServer.extraVolumes, and the kubelet would refuse the pod; give it once"))
	}
	if hasRepeats(server.AuthorizationConfig(), talosconfig.AuthorizationConfigAuthorizer.Name) {
		found = append(found, faultf("merging leaves a name twice in cluster.apiServer.authorizationConfig, and kube-apiserver would not start; give it once"))
	}
	for _, name := range fileFlags {
		for _, file := range flags[name] {
			if !slices.ContainsFunc(mounted, func(dir string) bool {
				return strings.HasPrefix(path.Clean(file)+"/", strings.TrimSuffix(dir, "/")+"/")
			}) {
				found = append(found, faultf("kube-apiserver could not see the file of its flag %s, and would not start; mount it with cluster.apiServer.extraVolumes", name))
			}
		}
	}
	if len(flags["authentication-config"]) > 0 && len(flags["oidc-issuer-url"]) > 0 {
		found = append(found, faultf("kube-apiserver does not start with both authentication-config and the oidc flags; keep one"))
	}
	if (len(flags["oidc-issuer-url"]) > 0) != (len(flags["oidc-client-id"]) > 0) {
		found = append(found, faultf("kube-apiserver does not start with only one of oidc-issuer-url and oidc-client-id; give both"))
	}
	return found
}

func hasRepeats[T any](list []T, key func(T) string) bool {
	seen := map[string]bool{}
	for _, entry := range list {
		seen[key(entry)] = true
	}
	return len(seen) < len(list)
}
