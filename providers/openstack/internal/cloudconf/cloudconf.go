// Package cloudconf writes the cloud.conf that OpenStack's cloud controller and Cinder's driver read. It is pure.
package cloudconf

import (
	"fmt"
	"strconv"
	"strings"

	"gopkg.in/gcfg.v1"

	"github.com/hatalos/pulumi-hatalos/internal/yamltext"
)

// Where the pods find the files of their Secret.
const (
	Directory = "/etc/config"
	CAFile    = "ca.pem"
)

// Auth signs in to Keystone: with an application credential, or else as a user.
type Auth struct {
	URL string `json:"url"`
	// CA is PEM, or empty for the public authorities.
	CA string `json:"ca,omitempty"`

	CredentialID     string `json:"credentialId,omitempty"`
	CredentialSecret string `json:"credentialSecret,omitempty"`

	Username   string `json:"username,omitempty"`
	Password   string `json:"password,omitempty"`
	UserDomain string `json:"userDomain,omitempty"`
	ProjectID  string `json:"projectId,omitempty"`
}

// Balancers says where a controller builds the load balancers of Services.
type Balancers struct {
	SubnetID, ExternalNetworkID string
	// Provider is Octavia's, or empty for the default.
	Provider string
}

// Region is what one cloud controller serves.
type Region struct {
	Name string
	// PublicNetwork names the network whose addresses count as a Node's external ones, if servers have ports on one.
	PublicNetwork string
	// Balancers is nil where the controller leaves Services alone.
	Balancers *Balancers
}

// Controller returns the file of one region's cloud controller. The user's extra text comes last, where its settings win.
func Controller(auth Auth, region Region, extra string) string {
	var f file
	f.global("", auth, region.Name)
	f.section("Networking", "")
	f.set("public-network-name", region.PublicNetwork)
	balancers := region.Balancers
	f.section("LoadBalancer", "")
	f.set("enabled", strconv.FormatBool(balancers != nil))
	if balancers != nil {
		f.set("subnet-id", balancers.SubnetID)
		f.set("floating-network-id", balancers.ExternalNetworkID)
		f.set("internal-lb", strconv.FormatBool(balancers.ExternalNetworkID == ""))
		// Without a monitor, a dead node keeps its share of the connections.
		f.set("create-monitor", "true")
		f.set("lb-provider", balancers.Provider)
		if balancers.Provider == "ovn" {
			f.set("lb-method", "SOURCE_IP_PORT")
			// OVN keeps the client's address, so each Service needs rules for its own clients.
			f.set("manage-security-groups", "true")
		}
	}
	return f.finish(extra)
}

// Cloud is a region under the name by which Cinder's driver selects it. The name is empty if there is only one.
type Cloud struct{ Name, Region string }

// Cinder returns the file of Cinder's controller. With anyZone, a volume is not tied to nodes in a zone of its Cinder
// zone's name, which Nova may not have.
func Cinder(auth Auth, clouds []Cloud, anyZone bool, extra string) string {
	var f file
	for _, cloud := range clouds {
		f.global(cloud.Name, auth, cloud.Region)
	}
	f.section("BlockStorage", "")
	f.set("ignore-volume-az", strconv.FormatBool(anyZone))
	return f.finish(extra)
}

type file struct{ strings.Builder }

func (f *file) global(name string, auth Auth, region string) {
	f.section("Global", name)
	f.set("auth-url", auth.URL)
	f.set("region", region)
	if auth.CA != "" {
		f.set("ca-file", Directory+"/"+CAFile)
	}
	f.set("application-credential-id", auth.CredentialID)
	f.set("application-credential-secret", auth.CredentialSecret)
	f.set("username", auth.Username)
	f.set("password", auth.Password)
	f.set("user-domain-name", auth.UserDomain)
	f.set("tenant-id", auth.ProjectID)
}

func (f *file) section(name, subsection string) {
	if f.Len() > 0 {
		f.WriteString("\n")
	}
	if subsection != "" {
		name += " " + quote(subsection)
	}
	f.WriteString("[" + name + "]\n")
}

// set leaves out an empty value.
func (f *file) set(key, value string) {
	if value != "" {
		f.WriteString(key + " = " + quote(value) + "\n")
	}
}

func (f *file) finish(extra string) string {
	if extra != "" {
		f.WriteString("\n" + extra + "\n")
	}
	return f.String()
}

var escapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "\t", `\t`)

// quote writes a value as gcfg, the readers' parser, takes it. That knows only these four escapes.
func quote(value string) string { return `"` + escapes.Replace(value) + `"` }

// Writable reports whether a value would be read back as it is.
func Writable(value string) bool {
	return !strings.ContainsAny(value, "\r\x00") && strings.ToValidUTF8(value, "") == value
}

// Normalize drops what an editor adds to a text.
func Normalize(text string) string { return strings.TrimRight(yamltext.Normalize(text), " \t\n") }

// CheckExtra finds the typing errors at which a reader would exit, with the readers' own parser. It quotes nothing of the
// text, which may hold a password.
func CheckExtra(text string) error {
	// Settings that this empty struct lacks are only warnings.
	err := gcfg.FatalOnly(gcfg.ReadStringInto(&struct{}{}, text))
	if err == nil {
		return nil
	}
	line, _, _ := strings.Cut(err.Error(), ":")
	return fmt.Errorf(`line %s is not INI; write a [Section] and below it key-name = value, with a value that has a quote or a backslash as "a\"b\\c"`, line)
}
