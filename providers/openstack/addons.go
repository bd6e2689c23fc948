package openstack

import (
	"net/netip"
	"slices"
	"strconv"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumix"

	"github.com/hatalos/pulumi-hatalos/internal/addons"
	binding "github.com/hatalos/pulumi-hatalos/internal/bindings/openstack"
	"github.com/hatalos/pulumi-hatalos/internal/cloudconf"
	"github.com/hatalos/pulumi-hatalos/internal/input"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
	"github.com/hatalos/pulumi-hatalos/internal/plugin"
	"github.com/hatalos/pulumi-hatalos/providers"
)

// The ports on which Kubernetes offers Services to load balancers.
const firstNodePort, lastNodePort = 30000, 32767

func (b *backend) NewAddons(scope providers.Scope, cluster *plan.Cluster, ids providers.IDs, clusterID pulumi.StringOutput) (providers.CloudAddons, error) {
	made := providers.CloudAddons{OwnsNetwork: b.subnet == nil}
	var err error
	if made.Rules, err = b.openAddonPorts(scope, cluster, ids.Regions); err != nil || !callsCloud(cluster) {
		return made, err
	}
	auth, err := b.newAuth(scope, ids.Regions[0].Name)
	if err != nil {
		return made, err
	}

	cloud := addons.OpenStack{ClusterID: clusterID}
	if c := b.cloudConfig; c.hasCA {
		cloud.CA = providers.StringOutput(input.Value[string]{V: c.auth.CA, Unknown: c.auth.CA == ""})
	}
	var names pulumi.StringArray
	for i, region := range ids.Regions {
		own := addons.OpenStackRegion{Key: region.Key, ControllerConf: b.controllerConf(cluster, auth, region)}
		if b.regional() {
			own.Name = cluster.Regions[i].Name
		}
		cloud.Regions, names = append(cloud.Regions, own), append(names, region.Name)
	}
	cloud.CinderConf = pulumix.Cast[pulumi.StringOutput](pulumix.Apply2(auth, names.ToStringArrayOutput(), func(auth cloudconf.Auth, names []string) string {
		clouds := make([]cloudconf.Cloud, len(names))
		for i, name := range names {
			clouds[i] = cloudconf.Cloud{Name: ids.Regions[i].Key, Region: name}
		}
		return cloudconf.Cinder(auth, clouds, b.cloudConfig.csiExtra)
	}))
	made.Addons = cloud.Addons(cluster)
	stored := pulumix.ApplyErr(auth, plugin.Properties[cloudconf.Auth])
	made.Octavia = pulumi.Map{"auth": pulumix.Cast[pulumi.MapOutput](stored), "regions": names, "clusterId": clusterID}
	return made, nil
}

// newAuth returns how the add-ons sign in, as a secret. Unless the user gave credentials, it makes some.
func (b *backend) newAuth(scope providers.Scope, region pulumi.StringInput) (pulumix.Output[cloudconf.Auth], error) {
	c := b.cloudConfig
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

// balancesServices reports whether the cloud controller gives Services load balancers. With listed regions it does
// not: every region's controller would build one for each Service.
func (b *backend) balancesServices(cluster *plan.Cluster) bool {
	session := b.cloudConfig.session
	return cluster.CloudController && !b.regional() && session.PublicURL("load-balancer", session.Region) != ""
}

func (b *backend) controllerConf(cluster *plan.Cluster, auth pulumix.Output[cloudconf.Auth], region providers.RegionIDs) pulumi.StringOutput {
	external, public := pulumi.String("").ToStringOutput(), pulumi.String("").ToStringOutput()
	if region.ExternalNetwork != nil {
		external = region.ExternalNetwork.ToStringOutput()
	}
	if i := slices.IndexFunc(cluster.Regions, func(r *plan.Region) bool { return r.Key == region.Key }); i >= 0 {
		public = providers.StringOutput(b.regions[cluster.Regions[i].Name].external.name)
	}
	return pulumix.Cast[pulumi.StringOutput](pulumix.Apply5(auth, region.Name.ToStringOutput(), region.Subnet.ToStringOutput(), external, public,
		func(auth cloudconf.Auth, name, subnet, external, public string) string {
			settings := cloudconf.Region{Name: name, PublicNetwork: public}
			if b.balancesServices(cluster) {
				settings.Balancers = &cloudconf.Balancers{SubnetID: subnet, ExternalNetworkID: external, Provider: cluster.Endpoint.OctaviaProvider}
			}
			return cloudconf.Controller(auth, settings, b.cloudConfig.controllerExtra)
		}))
}

// opening admits some ranges to ports of the nodes in one group.
type opening struct {
	plan.Rule
	from  input.List[netip.Prefix]
	group pulumi.StringInput
}

func (b *backend) openingsIn(cluster *plan.Cluster, region providers.RegionIDs) []opening {
	var openings []opening
	if region.IngressSecurityGroup != nil {
		for _, port := range plan.IngressPorts {
			openings = append(openings, opening{plan.Rule{
				Name: "ingress-" + strconv.Itoa(port), Description: "Ingress", Protocol: plan.TCP, FirstPort: port, LastPort: port,
			}, cluster.Addons.Ingress.Clients, region.IngressSecurityGroup})
		}
	}
	if b.balancesServices(cluster) {
		groups := map[plan.Role]pulumi.StringInput{plan.ControlPlane: region.ControlPlaneSecurityGroup, plan.Worker: region.WorkerSecurityGroup}
		// An amphora calls from an address of its own in the nodes' subnet.
		for _, protocol := range []plan.Protocol{plan.TCP, plan.UDP} {
			openings = append(openings, opening{plan.Rule{
				Name: "node-ports-" + string(protocol), Description: "Load balancers of Services",
				Protocol: protocol, FirstPort: firstNodePort, LastPort: lastNodePort,
			}, cluster.Network.Nodes, groups[cluster.WorkloadRole()]})
		}
	}
	return openings
}

func (b *backend) openAddonPorts(scope providers.Scope, cluster *plan.Cluster, regions []providers.RegionIDs) ([]pulumi.Resource, error) {
	var rules []pulumi.Resource
	for _, region := range regions {
		local := scope
		if region.Key != "" {
			local = scope.Within(region.Key)
		}
		for _, o := range b.openingsIn(cluster, region) {
			made, err := newRangeRules(local, o.Name, o.Rule, o.from, binding.SecGroupRuleArgs{
				Region: region.Name.ToStringOutput().ToStringPtrOutput(), SecurityGroupID: o.group,
			})
			if err != nil {
				return nil, err
			}
			rules = append(rules, made...)
		}
	}
	return rules, nil
}
