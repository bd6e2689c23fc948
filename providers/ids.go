package providers

import "github.com/pulumi/pulumi/sdk/v3/go/pulumi"

// IDs are what a program needs to build on the cluster. A platform leaves out what does not apply.
type IDs struct {
	// Network is the network's or the VPC's.
	Network                   pulumi.StringInput
	Subnets                   pulumi.StringArray
	ControlPlaneSecurityGroup pulumi.StringInput
	WorkerSecurityGroup       pulumi.StringInput
	// ControlPlaneRole and WorkerRole name the identities with which the machines call their cloud.
	ControlPlaneRole, WorkerRole pulumi.StringInput
	// Regions is for a platform on which a cluster can have several. Such a cluster has none of the ids above.
	Regions []RegionIDs
	// Firewalls has an entry for each place where control planes have one.
	Firewalls []FirewallIDs
	// IngressVIP is nil unless the site has reserved one.
	IngressVIP *IngressVIP
}

// RegionIDs are a cluster's IDs in one region.
type RegionIDs struct {
	// Name is the cloud's, also where the user left it to the provider.
	Name, Network                                  pulumi.StringInput
	Subnets                                        pulumi.StringArray
	ControlPlaneSecurityGroup, WorkerSecurityGroup pulumi.StringInput
	VIP, NATAddress                                pulumi.StringInput
}

// FirewallIDs are the security groups to which a control-plane ingress adds its rules.
type FirewallIDs struct {
	// Key is for the names of those rules. It is empty in a cluster that does not list its regions.
	Key                            string
	Region, ControlPlanes, Workers pulumi.StringInput
}
