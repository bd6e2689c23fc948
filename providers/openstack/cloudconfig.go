package openstack

import (
	"cmp"
	"crypto/x509"
	"net/url"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/hatalos/pulumi-hatalos/internal/addons"
	binding "github.com/hatalos/pulumi-hatalos/internal/bindings/openstack"
	"github.com/hatalos/pulumi-hatalos/internal/cloudconf"
	"github.com/hatalos/pulumi-hatalos/internal/input"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
	"github.com/hatalos/pulumi-hatalos/providers"
)

const pathCloudConfig = "openstack.cloudConfig"

// CloudConfigArgs go into the cloud.conf of the cloud controller and the Cinder driver. Without credentials here, the
// cluster gets an application credential of its own.
type CloudConfigArgs struct {
	// AuthURL is Keystone's address as the nodes reach it. It defaults to the public one in the cloud's catalog.
	AuthURL pulumi.StringInput `pulumi:"authUrl"`
	// CACertificate is the cloud's certificate authority in PEM, if it is not a public one.
	CACertificate pulumi.StringInput `pulumi:"caCertificate"`
	// ApplicationCredentialID is that of an application credential of your own.
	ApplicationCredentialID pulumi.StringInput `pulumi:"applicationCredentialId"`
	// ApplicationCredentialSecret goes with applicationCredentialId.
	ApplicationCredentialSecret pulumi.StringInput `pulumi:"applicationCredentialSecret" schema:"secret"`
	// Username is a user of the cluster's project, for a cloud without application credentials.
	Username pulumi.StringInput `pulumi:"username"`
	// Password goes with username.
	Password pulumi.StringInput `pulumi:"password" schema:"secret"`
	// UserDomain is the name of the user's domain. It defaults to that of the provider's user.
	UserDomain pulumi.StringInput `pulumi:"userDomain"`
	// ControllerExtra is INI text for the end of each cloud controller's file, where its settings win.
	ControllerExtra pulumi.StringInput `pulumi:"controllerExtra"`
	// CSIExtra is INI text for the end of the Cinder driver's file.
	CSIExtra pulumi.StringInput `pulumi:"csiExtra"`
}

// cloudConfig is CloudConfigArgs settled, and what Keystone said.
type cloudConfig struct {
	auth                      cloudconf.Auth
	controllerExtra, csiExtra string
	// hasCA and supplied hold even while the values are unknown.
	hasCA, supplied, unknown bool
	session                  binding.AuthScope
}

func callsCloud(cluster *plan.Cluster) bool {
	return cluster.CloudController || cluster.Addons.On[plan.CSI]
}

func (b *backend) CheckAddons(in *providers.Inputs, cluster *plan.Cluster) {
	if !callsCloud(cluster) {
		if b.args.CloudConfig != nil {
			in.Warnf(pathCloudConfig, "it has no effect while %s and %s are off", plan.CloudController.Path(), plan.CSI.Path())
		}
		return
	}
	for _, region := range cluster.Regions {
		if len(region.Key) > addons.MaxRegionKey {
			in.Addf(region.Path+".name", "the add-ons are named after it, which allows %d characters; give the region's id", addons.MaxRegionKey)
		}
	}
	c := &b.cloudConfig
	c.settle(in, cmp.Or(b.args.CloudConfig, &CloudConfigArgs{}))

	cloud := b.cloud(in)
	if len(cluster.Regions) > 0 {
		cloud.region = &cluster.Regions[0].Name
	}
	var err error
	if c.session, err = binding.LookupAuthScope(in.Ctx, binding.AuthScopeQuery{Region: cloud.region, Name: "hatalos"}, cloud.parent); err != nil {
		in.Addf(pathCloudConfig, "cannot ask Keystone about the provider's session; check its credentials: %s", reason(err, input.Of("hatalos")))
	}
	if c.session.ProjectID == "" {
		c.unknown = true
		return
	}
	c.auth.URL = cmp.Or(c.auth.URL, c.session.PublicURL("identity", c.session.Region), c.session.PublicURL("identity", ""))
	if c.auth.URL == "" && !c.unknown {
		in.Addf(pathCloudConfig+".authUrl", "is required, since the cloud's catalog does not list Keystone")
	}
	if c.auth.Username != "" {
		c.auth.ProjectID, c.auth.UserDomain = c.session.ProjectID, cmp.Or(c.auth.UserDomain, c.session.UserDomainName)
	}
	if !c.supplied && len(c.roles()) == 0 {
		in.Addf(pathCloudConfig, "the provider's user has no role but admin, which the cluster must not get; "+
			"give the user the role member, or set applicationCredentialId and applicationCredentialSecret")
	}
}

func (c *cloudConfig) settle(in *providers.Inputs, args *CloudConfigArgs) {
	read := func(name string, value input.Value[string], into *string) (given bool) {
		if !cloudconf.Writable(value.V) {
			in.Addf(pathCloudConfig+"."+name, "it has a carriage return or bytes that are not text, which cloud.conf cannot hold; remove them")
		}
		*into, c.unknown = value.V, c.unknown || value.Unknown
		return input.Given(value)
	}
	word := func(name string, given pulumi.StringInput, into *string) bool {
		return read(name, in.String(pathCloudConfig+"."+name, given), into)
	}
	file := func(name string, given pulumi.StringInput, into *string) bool {
		text := in.Text(pathCloudConfig+"."+name, given)
		return read(name, input.Derive(text, cloudconf.Normalize(text.V)), into)
	}
	a := &c.auth
	word("authUrl", args.AuthURL, &a.URL)
	c.hasCA = file("caCertificate", args.CACertificate, &a.CA)
	id, secret := word("applicationCredentialId", args.ApplicationCredentialID, &a.CredentialID),
		word("applicationCredentialSecret", args.ApplicationCredentialSecret, &a.CredentialSecret)
	// A password may start or end with a space. The line end is that of the file which it came from.
	typed := in.Text(pathCloudConfig+".password", args.Password)
	user, password := word("username", args.Username, &a.Username), read("password", input.Derive(typed, strings.TrimRight(typed.V, "\r\n")), &a.Password)
	domain := word("userDomain", args.UserDomain, &a.UserDomain)
	c.supplied = id || user

	switch {
	case (id || secret) && (user || password):
		in.Addf(pathCloudConfig, "it has both an application credential and a user; keep one")
	case id != secret:
		in.Addf(pathCloudConfig, "applicationCredentialId and applicationCredentialSecret go together; give both, or neither")
	case user != password || domain && !user:
		in.Addf(pathCloudConfig, "username and password go together, and userDomain needs them; give both, or none of the three")
	}
	if u, err := url.Parse(a.URL); a.URL != "" && (err != nil || u.Host == "" || u.User != nil || u.Scheme != "https" && u.Scheme != "http") {
		in.Addf(pathCloudConfig+".authUrl", "write an https or http URL with no credentials, like https://keystone.example.com/v3")
	}
	if a.CA != "" && !x509.NewCertPool().AppendCertsFromPEM([]byte(a.CA)) {
		in.Addf(pathCloudConfig+".caCertificate", "it holds no certificate; give the PEM text itself, not a path")
	}
	extra := func(name string, given pulumi.StringInput, into *string) {
		file(name, given, into)
		if err := cloudconf.CheckExtra(*into); err != nil {
			in.Addf(pathCloudConfig+"."+name, "%v", err)
		}
	}
	extra("controllerExtra", args.ControllerExtra, &c.controllerExtra)
	extra("csiExtra", args.CSIExtra, &c.csiExtra)
}

// roles returns those of the provider's user that the cluster's own credential gets: a member's, or on a cloud that
// names its roles otherwise, all but admin.
func (c *cloudConfig) roles() []string {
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
	return slices.DeleteFunc(held, func(role string) bool { return !isMember(role) && role != "reader" && role != "load-balancer_member" })
}
