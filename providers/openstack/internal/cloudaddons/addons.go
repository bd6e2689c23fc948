// Package cloudaddons describes OpenStack's cloud controller and Cinder's driver, and makes what they need in the cloud.
package cloudaddons

import (
	"cmp"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumix"

	"github.com/hatalos/pulumi-hatalos/internal/input"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
	"github.com/hatalos/pulumi-hatalos/internal/plugin"
	"github.com/hatalos/pulumi-hatalos/providers"
	"github.com/hatalos/pulumi-hatalos/providers/openstack/internal/binding"
	"github.com/hatalos/pulumi-hatalos/providers/openstack/internal/cloudconf"
	"github.com/hatalos/pulumi-hatalos/providers/openstack/internal/firewall"
)

// Region is what the add-ons must know of one region.
type Region struct {
	// Key and Listed, the region's name, are empty unless the cluster lists its regions.
	Key, Listed string
	// Name is the cloud's, also where the user left it to the provider.
	Name     pulumi.StringInput
	Firewall *firewall.Firewall
	// PublicNetwork is the name of the external network, where servers have ports on it.
	PublicNetwork pulumi.StringInput
	// Balancers is nil where the cloud controller leaves Services alone.
	Balancers *Balancers
}

// Balancers says where the load balancers of Services go.
type Balancers struct {
	// ExternalNetworkID is nil in a cluster without one.
	SubnetID, ExternalNetworkID pulumi.StringInput
	// Provider is Octavia's, or empty for the controller's default.
	Provider string
	// Groups are those of the nodes' ports, where the controller adds its own. A change of the list drops those, and a
	// restart brings them back.
	Groups pulumi.StringArray
}

// named returns the name of the region's copy of something.
func (r Region) named(name string) string { return strings.TrimSuffix(name+"-"+r.Key, "-") }

// New makes what the add-ons need in the cloud, and returns the add-ons that call it.
func (c *Config) New(scope providers.Scope, cluster *plan.Cluster, clusterID pulumi.StringOutput, regions []Region, storage Storage) (providers.CloudAddons, error) {
	var made providers.CloudAddons
	var err error
	if made.Rules, err = openPorts(scope, cluster, regions); err != nil || !CallsCloud(cluster) {
		return made, err
	}
	auth, err := c.newAuth(scope, regions[0].Name)
	if err != nil {
		return made, err
	}

	cloud := charts{cluster: cluster, clusterID: clusterID}
	if c.hasCA {
		cloud.ca = providers.StringOutput(input.Value[string]{V: c.auth.CA, Unknown: c.auth.CA == ""})
	}
	var names pulumi.StringArray
	for _, region := range regions {
		names = append(names, region.Name)
		if cluster.CloudController {
			made.Addons = append(made.Addons, cloud.controller(region, c.controllerConf(auth, region)))
		}
	}
	if cluster.Addons.On[plan.CSI] {
		made.Addons = append(made.Addons, cloud.cinder(regions, c.cinderConf(auth, regions, names, storage.AnyZone), storage))
	}
	stored := pulumix.ApplyErr(auth, plugin.Properties[cloudconf.Auth])
	made.BalancerQuery = pulumi.Map{"auth": pulumix.Cast[pulumi.MapOutput](stored), "regions": names, "clusterId": clusterID}
	return made, nil
}

// newAuth returns how the add-ons sign in, as a secret. Unless the user gave credentials, it makes some.
func (c *Config) newAuth(scope providers.Scope, region pulumi.StringInput) (pulumix.Output[cloudconf.Auth], error) {
	id, secret := pulumi.String(c.auth.CredentialID).ToStringOutput(), pulumi.String(c.auth.CredentialSecret).ToStringOutput()
	if !c.supplied {
		// Any change would replace it, and another operator has other roles.
		credential, err := binding.NewApplicationCredential(scope.Ctx, scope.Child("cloud-credential"), binding.ApplicationCredentialArgs{
			Region:      region.ToStringOutput().ToStringPtrOutput(),
			Description: pulumi.String("Cloud controller and storage driver of " + scope.Label),
			Roles:       pulumi.ToStringArray(c.roles()),
		}, scope.Options(pulumi.IgnoreChanges([]string{"region", "description", "roles"}))...)
		if err != nil {
			return pulumix.Output[cloudconf.Auth]{}, err
		}
		id, secret = credential.ID().ToStringOutput(), credential.Secret
	}
	marks := providers.StringOutput(input.Value[string]{Unknown: c.unknown, Secret: true})
	return pulumix.Apply3(id, secret, marks, func(id, secret, _ string) cloudconf.Auth {
		auth := c.auth
		auth.CredentialID, auth.CredentialSecret = id, secret
		return auth
	}), nil
}

func (c *Config) controllerConf(auth pulumix.Output[cloudconf.Auth], region Region) pulumi.StringOutput {
	where := cmp.Or(region.Balancers, &Balancers{})
	return pulumix.Cast[pulumi.StringOutput](pulumix.Apply5(auth, region.Name.ToStringOutput(),
		providers.OrEmpty(where.SubnetID), providers.OrEmpty(where.ExternalNetworkID), providers.OrEmpty(region.PublicNetwork),
		func(auth cloudconf.Auth, name, subnet, external, public string) string {
			settings := cloudconf.Region{Name: name, PublicNetwork: public}
			if region.Balancers != nil {
				settings.Balancers = &cloudconf.Balancers{SubnetID: subnet, ExternalNetworkID: external, Provider: where.Provider}
			}
			return cloudconf.Controller(auth, settings, c.controllerExtra)
		}))
}

func (c *Config) cinderConf(auth pulumix.Output[cloudconf.Auth], regions []Region, names pulumi.StringArray, anyZone bool) pulumi.StringOutput {
	return pulumix.Cast[pulumi.StringOutput](pulumix.Apply2(auth, names.ToStringArrayOutput(), func(auth cloudconf.Auth, names []string) string {
		clouds := make([]cloudconf.Cloud, len(names))
		for i, name := range names {
			clouds[i] = cloudconf.Cloud{Name: regions[i].Key, Region: name}
		}
		return cloudconf.Cinder(auth, clouds, anyZone, c.csiExtra)
	}))
}
