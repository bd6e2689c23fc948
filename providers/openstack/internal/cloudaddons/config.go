package cloudaddons

import (
	"cmp"
	"crypto/x509"
	"net/url"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/hatalos/pulumi-hatalos/internal/input"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
	"github.com/hatalos/pulumi-hatalos/providers"
	"github.com/hatalos/pulumi-hatalos/providers/openstack/internal/binding"
	"github.com/hatalos/pulumi-hatalos/providers/openstack/internal/cloudconf"
	"github.com/hatalos/pulumi-hatalos/providers/openstack/internal/lookup"
	"github.com/hatalos/pulumi-hatalos/providers/openstack/internal/octavia"
	"github.com/hatalos/pulumi-hatalos/providers/openstack/internal/property"
)

// Args are the fields of the public CloudConfigArgs, which converts to this type.
type Args struct {
	AuthURL, CACertificate                               pulumi.StringInput
	ApplicationCredentialID, ApplicationCredentialSecret pulumi.StringInput
	Username, Password, UserDomain                       pulumi.StringInput
	ControllerExtra, CSIExtra                            pulumi.StringInput
}

// Config is how the add-ons sign in, and what Keystone said. It is zero unless an add-on calls the cloud.
type Config struct {
	auth                      cloudconf.Auth
	controllerExtra, csiExtra string
	// hasCA and supplied hold even while the values are unknown.
	hasCA, supplied, unknown bool
	session                  binding.AuthScope
}

// CallsCloud reports whether an add-on signs in to OpenStack.
func CallsCloud(cluster *plan.Cluster) bool {
	return cluster.CloudController || cluster.Addons.On[plan.CSI]
}

// Check reads the args, which may be nil, and asks Keystone in a region about the provider's session.
func Check(in *providers.Inputs, cluster *plan.Cluster, args *Args, region binding.Region) (c Config) {
	if !CallsCloud(cluster) {
		if args != nil {
			in.Warnf(property.CloudConfig, "it has no effect while %s and %s are off", plan.CloudController.Path(), plan.CSI.Path())
		}
		return c
	}
	c.read(in, cmp.Or(args, &Args{}))

	var err error
	cloud := lookup.In(in, region)
	if c.session, err = cloud.Session(); err != nil {
		in.Addf(property.CloudConfig, "cannot ask Keystone about the provider's session; check its credentials: %s", lookup.Explain(err))
	}
	if c.session.ProjectID == "" {
		c.unknown = true
		return c
	}
	keystone := cmp.Or(c.session.PublicURL("identity", c.session.Region), c.session.PublicURL("identity", ""))
	c.auth.URL = cmp.Or(c.auth.URL, keystone)
	if c.auth.URL == "" && !c.unknown {
		in.Addf(property.CloudConfig+".authUrl", "is required, since the cloud's catalog does not list Keystone")
	}
	if c.auth.Username != "" {
		c.auth.ProjectID, c.auth.UserDomain = c.session.ProjectID, cmp.Or(c.auth.UserDomain, c.session.UserDomainName)
	}
	if !c.supplied && len(c.roles()) == 0 {
		in.Addf(property.CloudConfig, "the provider's user has no role but admin, which the cluster must not get; "+
			"give the user the role member, or set applicationCredentialId and applicationCredentialSecret")
	}
	if !c.supplied && cloud.Login(c.session).IsRestricted(in.Ctx.Context(), keystone) {
		in.Obstacles.ToCluster(property.CloudConfig, "the provider signs in with a restricted application credential, which cannot make one "+
			"for the add-ons; make one yourself, and set applicationCredentialId and applicationCredentialSecret")
	}
	if !c.supplied && cluster.CloudController && c.HasOctavia() && c.holds("admin") && !c.holds(balancerRole) {
		in.Obstacles.Suspect(property.CloudConfig, "the cluster does not get the role admin, and the provider's user lacks %s, without which "+
			"Octavia up to 2024.2 refuses the load balancers of Services; give the user that role first", balancerRole)
	}
	return c
}

func (c *Config) read(in *providers.Inputs, args *Args) {
	keep := func(name string, value input.Value[string], into *string) (given bool) {
		if !cloudconf.Writable(value.V) {
			in.Addf(property.CloudConfig+"."+name, "it has a carriage return or bytes that are not text, which cloud.conf cannot hold; remove them")
		}
		*into, c.unknown = value.V, c.unknown || value.Unknown
		return input.Given(value)
	}
	word := func(name string, given pulumi.StringInput, into *string) bool {
		return keep(name, in.String(property.CloudConfig+"."+name, given), into)
	}
	file := func(name string, given pulumi.StringInput, into *string) bool {
		text := in.Text(property.CloudConfig+"."+name, given)
		return keep(name, input.Derive(text, cloudconf.Normalize(text.V)), into)
	}
	a := &c.auth
	word("authUrl", args.AuthURL, &a.URL)
	c.hasCA = file("caCertificate", args.CACertificate, &a.CA)
	id, secret := word("applicationCredentialId", args.ApplicationCredentialID, &a.CredentialID),
		word("applicationCredentialSecret", args.ApplicationCredentialSecret, &a.CredentialSecret)
	// A password may start or end with a space. The line end is that of the file which it came from.
	typed := in.Text(property.CloudConfig+".password", args.Password)
	user, password := word("username", args.Username, &a.Username), keep("password", input.Derive(typed, strings.TrimRight(typed.V, "\r\n")), &a.Password)
	domain := word("userDomain", args.UserDomain, &a.UserDomain)
	c.supplied = id || user

	switch {
	case (id || secret) && (user || password):
		in.Addf(property.CloudConfig, "it has both an application credential and a user; keep one")
	case id != secret:
		in.Addf(property.CloudConfig, "applicationCredentialId and applicationCredentialSecret go together; give both, or neither")
	case user != password || domain && !user:
		in.Addf(property.CloudConfig, "username and password go together, and userDomain needs them; give both, or none of the three")
	}
	if u, err := url.Parse(a.URL); a.URL != "" && (err != nil || u.Host == "" || u.User != nil || u.Scheme != "https" && u.Scheme != "http") {
		in.Addf(property.CloudConfig+".authUrl", "write an https or http URL with no credentials, like https://keystone.example.com/v3")
	}
	if a.CA != "" && !x509.NewCertPool().AppendCertsFromPEM([]byte(a.CA)) {
		in.Addf(property.CloudConfig+".caCertificate", "it holds no certificate; give the PEM text itself, not a path")
	}
	extra := func(name string, given pulumi.StringInput, into *string) {
		file(name, given, into)
		if err := cloudconf.CheckExtra(*into); err != nil {
			in.Addf(property.CloudConfig+"."+name, "%v", err)
		}
	}
	extra("controllerExtra", args.ControllerExtra, &c.controllerExtra)
	extra("csiExtra", args.CSIExtra, &c.csiExtra)
}

const balancerRole = "load-balancer_member"

// usefulRoles are those that the add-ons need besides a member's. A creator may store certificates in Barbican.
var usefulRoles = []string{"reader", balancerRole, "creator"}

func (c *Config) holds(name string) bool {
	for _, role := range c.session.Roles {
		if strings.EqualFold(role.Name, name) {
			return true
		}
	}
	return false
}

// roles returns those of the provider's user that the cluster's own credential gets: a member's, or on a cloud that
// names its roles otherwise, all but admin.
func (c *Config) roles() []string {
	var held []string
	for _, role := range c.session.Roles {
		if !strings.EqualFold(role.Name, "admin") {
			held = append(held, role.Name)
		}
	}
	slices.Sort(held)
	isMember := func(role string) bool { return strings.EqualFold(strings.Trim(role, "_"), "member") }
	if !slices.ContainsFunc(held, isMember) {
		return held
	}
	return slices.DeleteFunc(held, func(role string) bool { return !isMember(role) && !slices.Contains(usefulRoles, role) })
}

// HasOctavia reports whether the cloud's catalog lists it in the session's region.
func (c *Config) HasOctavia() bool {
	return c.session.PublicURL(octavia.ServiceType, c.session.Region) != ""
}
