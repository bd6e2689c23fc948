package machineconfig

import (
	"maps"
	"slices"
	"strings"

	"github.com/siderolabs/talos/pkg/machinery/config"
	"github.com/siderolabs/talos/pkg/machinery/config/types/v1alpha1"

	"github.com/hatalos/pulumi-hatalos/internal/plan"
	"github.com/hatalos/pulumi-hatalos/internal/talosversion"
)

// flagRule lists the flags that Talos keeps to itself. It accepts a config that sets one, and then does not start the
// component, or leaves the old one running until the next reboot.
type flagRule struct {
	section string
	flags   func(config.Provider) map[string][]string
	// since is zero for a rule that holds in every release.
	since talosversion.Change
	names string
}

func apiServerFlags(c config.Provider) map[string][]string {
	return c.Cluster().APIServer().ExtraArgs()
}
func proxyFlags(c config.Provider) map[string][]string { return c.Cluster().Proxy().ExtraArgs() }

var kubeletRule = flagRule{
	"machine.kubelet", func(c config.Provider) map[string][]string { return c.Machine().Kubelet().ExtraArgs() }, 0,
	"bootstrap-kubeconfig kubeconfig container-runtime container-runtime-endpoint config cert-dir",
}

var controlPlaneRules = []flagRule{
	{"cluster.apiServer", apiServerFlags, 0, `etcd-servers etcd-cafile etcd-certfile etcd-keyfile client-ca-file requestheader-client-ca-file
		proxy-client-cert-file proxy-client-key-file encryption-provider-config kubelet-client-certificate kubelet-client-key
		service-account-key-file service-account-signing-key-file tls-cert-file tls-private-key-file authorization-config`},
	{"cluster.apiServer", apiServerFlags, talosversion.MoreOwnFlags, "tls-min-version"},
	{"cluster.controllerManager", func(c config.Provider) map[string][]string { return c.Cluster().ControllerManager().ExtraArgs() }, 0,
		`cluster-signing-cert-file cluster-signing-key-file authentication-kubeconfig authorization-kubeconfig root-ca-file
		service-account-private-key-file`},
	{"cluster.scheduler", func(c config.Provider) map[string][]string { return c.Cluster().Scheduler().ExtraArgs() }, 0,
		"kubeconfig authentication-kubeconfig authorization-kubeconfig config"},
	{"cluster.proxy", proxyFlags, 0, "kubeconfig"},
	{"cluster.proxy", proxyFlags, talosversion.MoreOwnFlags, "config"},
	{"cluster.etcd", func(c config.Provider) map[string][]string { return c.Cluster().Etcd().ExtraArgs() }, 0,
		`name data-dir auto-tls peer-auto-tls listen-peer-urls listen-client-urls client-cert-auth cert-file key-file trusted-ca-file
		peer-client-cert-auth peer-cert-file peer-key-file peer-trusted-ca-file`},
	kubeletRule,
}

// Args gives each flag its one value, in machinery's form.
func Args(flags map[string]string) v1alpha1.Args {
	args := v1alpha1.Args{}
	for name, value := range flags {
		args[name] = v1alpha1.NewArgValue(value, nil)
	}
	return args
}

func rulesFor(node Node) []flagRule {
	if node.Plan.Pool.Role == plan.ControlPlane {
		return controlPlaneRules
	}
	return []flagRule{kubeletRule}
}

func (c Cluster) deniedFlags(cfg config.Provider, node Node) (found []fault) {
	for _, rule := range rulesFor(node) {
		flags := rule.flags(cfg)
		for name := range strings.FieldsSeq(rule.names) {
			if _, set := flags[name]; set && rule.since.In(c.Plan.Talos) {
				found = append(found, faultf("Talos %s sets %s itself, and does not start the component if %s.extraArgs has it; remove that flag",
					c.Plan.Talos, name, rule.section))
			}
		}
		for _, name := range slices.Sorted(maps.Keys(flags)) {
			if strings.HasPrefix(name, "-") {
				found = append(found, faultf("Talos puts the dashes before each flag of %s.extraArgs, and the component would not start; "+
					"write %s without them", rule.section, name))
			}
		}
	}
	return found
}
