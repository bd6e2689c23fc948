package adopt

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/hatalos/pulumi-hatalos/internal/input"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
)

// program has the inputs of a HATalosCluster, under their names in Pulumi YAML.
type program struct {
	Adopt             bool     `yaml:"adopt"`
	ClusterName       string   `yaml:"clusterName"`
	TalosVersion      string   `yaml:"talosVersion"`
	KubernetesVersion string   `yaml:"kubernetesVersion"`
	Secrets           value    `yaml:"secrets"`
	ImageFactoryURL   string   `yaml:"imageFactoryUrl,omitempty"`
	Metal             struct{} `yaml:"metal"`
	Network           struct {
		NodeCIDRs    []string `yaml:"nodeCidrs,omitempty,flow"`
		PodCIDRs     []string `yaml:"podCidrs,flow"`
		ServiceCIDRs []string `yaml:"serviceCidrs,flow"`
	} `yaml:"network"`
	Endpoint struct {
		Kind           string `yaml:"kind,omitempty"`
		VIP            string `yaml:"vip,omitempty"`
		DNSName        string `yaml:"dnsName,omitempty"`
		KubernetesPort int    `yaml:"kubernetesPort,omitempty"`
	} `yaml:"endpoint"`
	ConfigPatches []value `yaml:"configPatches,omitempty"`
	ControlPlanes []*pool `yaml:"controlPlanes"`
	Workers       []*pool `yaml:"workers,omitempty"`

	// secrets are the values that come from the stack's config.
	secrets []value
}

type pool struct {
	Name          string     `yaml:"name"`
	Schematic     string     `yaml:"schematic,omitempty"`
	SecureBoot    bool       `yaml:"secureBoot,omitempty"`
	ConfigPatches []value    `yaml:"configPatches,omitempty"`
	Machines      []*machine `yaml:"machines"`
}

type machine struct {
	Hostname      string  `yaml:"hostname"`
	Address       string  `yaml:"address"`
	InstallDisk   string  `yaml:"installDisk,omitempty"`
	ConfigPatches []value `yaml:"configPatches,omitempty"`

	edits []edit
}

// value is a text. One with a key is a secret, which the program takes from the stack's config.
type value struct{ text, key string }

// interpolation is what Pulumi YAML would not take as it is written.
var interpolation = regexp.MustCompile(`\$+[{$]`)

// MarshalYAML implements yaml.Marshaler.
func (v value) MarshalYAML() (any, error) {
	if v.key != "" {
		return "${" + v.key + "}", nil
	}
	return interpolation.ReplaceAllStringFunc(v.text, func(found string) string { return strings.ReplaceAll(found, "$", "$$") }), nil
}

func (p *program) secret(key, text string) value {
	p.secrets = append(p.secrets, value{text, key})
	return value{text, key}
}

func (p *program) pathOf(secret value, directory string) string {
	return filepath.Join(directory, p.ClusterName+"-"+secret.key+".yaml")
}

// text returns a whole Pulumi.yaml, which starts with the commands that deploy it.
func (p *program) text(directory string) (string, error) {
	lines := []string{"# This program takes over the cluster " + p.ClusterName + " as it is. To deploy it:", "#   pulumi stack init"}
	config := tree{}
	for _, secret := range p.secrets {
		config[secret.key] = tree{"type": "string", "secret": true}
		lines = append(lines, fmt.Sprintf("#   pulumi config set --secret %s < %q", secret.key, p.pathOf(secret, directory)))
	}
	lines = append(lines, "#   pulumi up", "# Then move those files to a safe place. A patch that deletes a setting of the package's keeps a node as it is.")

	type resource struct {
		Type       string   `yaml:"type"`
		Properties *program `yaml:"properties"`
	}
	text, err := encode(struct {
		Name      string              `yaml:"name"`
		Runtime   string              `yaml:"runtime"`
		Config    tree                `yaml:"config"`
		Resources map[string]resource `yaml:"resources"`
		Outputs   tree                `yaml:"outputs"`
	}{
		p.ClusterName, "yaml", config, map[string]resource{"cluster": {"hatalos:HATalosCluster", p}},
		tree{"kubeconfig": "${cluster.kubeconfig}", "talosconfig": "${cluster.talosconfig}", "secrets": "${cluster.secrets}", "nodes": "${cluster.nodes}"},
	})
	return strings.Join(append(lines, text), "\n"), err
}

// request is the program as a deployment will read it.
func (p *program) request() plan.Request {
	patches := func(values []value) (list input.List[string]) {
		for _, v := range values {
			list = append(list, input.Value[string]{V: v.text, Secret: v.key != ""})
		}
		return list
	}
	pools := func(all []*pool) (requests []plan.PoolRequest) {
		for _, pool := range all {
			request := plan.PoolRequest{
				Name: pool.Name, Patches: patches(pool.ConfigPatches),
				Schematic: plan.SchematicRequest{Given: input.Of(pool.Schematic), SecureBoot: &pool.SecureBoot},
			}
			for _, m := range pool.Machines {
				request.Machines = append(request.Machines, plan.MachineRequest{
					Address: input.Of(m.Address), Hostname: m.Hostname, InstallDisk: m.InstallDisk, Patches: patches(m.ConfigPatches),
				})
			}
			requests = append(requests, request)
		}
		return requests
	}
	n, e := p.Network, p.Endpoint
	return plan.Request{
		ClusterName: p.ClusterName, TalosVersion: p.TalosVersion, KubernetesVersion: p.KubernetesVersion, ImageFactory: p.ImageFactoryURL,
		NodeCIDRs: input.ListOf(n.NodeCIDRs...), PodCIDRs: input.ListOf(n.PodCIDRs...), ServiceCIDRs: input.ListOf(n.ServiceCIDRs...),
		Endpoint: plan.EndpointRequest{Kind: e.Kind, VIP: input.Of(e.VIP), DNSName: input.Of(e.DNSName), KubernetesPort: e.KubernetesPort},
		Patches:  patches(p.ConfigPatches), ControlPlanes: pools(p.ControlPlanes), Workers: pools(p.Workers),
		Lifecycle: plan.LifecycleRequest{Adopt: p.Adopt},
	}
}
