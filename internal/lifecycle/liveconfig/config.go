// Package liveconfig compares a machine config with the one that a node holds, and makes the configs
// that lie between the two during a Kubernetes upgrade. It is pure, and its errors quote no config.
package liveconfig

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/netip"
	"slices"
	"strings"

	"github.com/siderolabs/talos/pkg/machinery/config"

	"github.com/siderolabs/talos/pkg/machinery/config/encoder"
	"go.yaml.in/yaml/v4"

	"github.com/hatalos/pulumi-hatalos/internal/machineconfig"
)

// errUnreadable stands in for the parser's error, which may quote secrets.
var errUnreadable = errors.New("the machine config cannot be parsed")

// Config is a parsed machine config.
type Config struct {
	provider config.Provider
	// source is the text that it was read from, with its comments.
	source string
	// values maps a path, such as machine.kubelet.image, to its value. A list is one value.
	values map[string]string
}

// Parse reads a whole machine config, also one with settings of a newer Talos.
func Parse(text string) (*Config, error) {
	provider, unread, err := machineconfig.Parse(text)
	if err != nil {
		return nil, errUnreadable
	}
	c, err := from(provider)
	if err != nil {
		return nil, err
	}
	c.source = text
	for _, path := range unread {
		c.values[path] = "unread"
	}
	return c, nil
}

func from(provider config.Provider) (*Config, error) {
	if raw := provider.RawV1Alpha1(); raw == nil || raw.MachineConfig == nil || raw.ClusterConfig == nil {
		return nil, errors.New("the machine config lacks its machine or cluster section")
	}
	text, err := encode(provider)
	if err != nil {
		return nil, err
	}
	c := &Config{provider: provider, values: map[string]string{}}
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var document map[string]any
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return c, nil
		} else if err != nil {
			return nil, errUnreadable
		}
		c.flatten(documentPath(document), document)
	}
}

func encode(provider config.Provider) ([]byte, error) {
	text, err := provider.EncodeBytes(encoder.WithComments(encoder.CommentsDisabled))
	if err != nil {
		return nil, errUnreadable
	}
	return text, nil
}

// documentPath is empty for the v1alpha1 document, and like UserVolumeConfig[data] for the others.
func documentPath(document map[string]any) string {
	kind, _ := document["kind"].(string)
	if name, named := document["name"]; named {
		return fmt.Sprintf("%s[%v]", kind, name)
	}
	return kind
}

func (c *Config) flatten(path string, value any) {
	fields, isMap := value.(map[string]any)
	if !isMap {
		c.values[path] = fmt.Sprintf("%#v", value)
		return
	}
	// An empty section can mean something, so its presence is a value too.
	c.values[path] = "section"
	for key, field := range fields {
		c.flatten(strings.TrimPrefix(path+"."+key, "."), field)
	}
}

// ControlPlane reports whether the config makes a control plane.
func (c *Config) ControlPlane() bool { return c.provider.Machine().Type().IsControlPlane() }

// HasCNI reports whether Talos installs a pod network, without which no Node becomes Ready.
func (c *Config) HasCNI() bool { return c.provider.Cluster().Network().CNI().Name() != "none" }

// PinsEtcd reports whether the config names etcd's image, which otherwise follows Talos's version.
func (c *Config) PinsEtcd() bool { return c.values["cluster.etcd.image"] != "" }

// AdvertisesNode reports whether the API server puts its node's address behind the kubernetes Service.
func (c *Config) AdvertisesNode() bool {
	flags := c.Flags(APIServer)
	return flags["advertise-address"] == "" && flags["endpoint-reconciler-type"] == ""
}

// HasLabel reports whether the config puts a label on its Node.
func (c *Config) HasLabel(key string) bool {
	_, found := c.provider.Machine().NodeLabels()[key]
	return found
}

// Changes returns the sorted paths whose values differ. A section that only one side has is one path.
func Changes(from, to *Config) []string {
	return changesWhere(from, to, func(string) bool { return true })
}

// Reverted returns the paths at which next would change a live config, although it says there what known did.
func Reverted(live, known, next *Config) []string {
	return changesWhere(live, next, func(path string) bool { return known.values[path] == next.values[path] })
}

func changesWhere(from, to *Config, counts func(path string) bool) []string {
	changed := map[string]bool{}
	for _, side := range []*Config{from, to} {
		for path := range side.values {
			if from.values[path] != to.values[path] && counts(path) {
				changed[path] = true
			}
		}
	}
	var paths []string
	for path := range changed {
		if !insideAny(path, changed) {
			paths = append(paths, path)
		}
	}
	slices.Sort(paths)
	return paths
}

func insideAny(path string, sections map[string]bool) bool {
	for i := range len(path) {
		if path[i] == '.' && sections[path[:i]] {
			return true
		}
	}
	return false
}

// HasPod reports whether the config has a static pod of that name in machine.pods.
func (c *Config) HasPod(name string) bool {
	return slices.ContainsFunc(c.provider.Machine().Pods(), func(pod map[string]any) bool {
		metadata, _ := pod["metadata"].(map[string]any)
		return metadata["name"] == name
	})
}

// HasUnknown reports whether the config has documents that only its node can judge.
func (c *Config) HasUnknown() bool { return machineconfig.HasUnknown(c.provider) }

// WithoutUnknown returns the config without those documents.
func (c *Config) WithoutUnknown() (*Config, error) {
	provider, err := machineconfig.WithoutUnknown(c.provider)
	if err != nil {
		return nil, errUnreadable
	}
	return from(provider)
}

// StaticLink returns the name of the link on which the config puts an address, if it does.
func (c *Config) StaticLink(address netip.Addr) string {
	return machineconfig.StaticLink(c.provider, address)
}
