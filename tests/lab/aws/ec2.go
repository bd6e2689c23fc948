package aws

import (
	"errors"
	"net/netip"
	"slices"
)

// ec2State is what EC2 says about the region. Each Describe call fills in its own field.
type ec2State struct {
	VPCs             []vpcState        `xml:"vpcSet>item"`
	Subnets          []subnet          `xml:"subnetSet>item"`
	RouteTables      []routeTable      `xml:"routeTableSet>item"`
	InternetGateways []internetGateway `xml:"internetGatewaySet>item"`
	EgressGateways   []egressGateway   `xml:"egressOnlyInternetGatewaySet>item"`
	NATGateways      []natGateway      `xml:"natGatewaySet>item"`
	Groups           []securityGroup   `xml:"securityGroupInfo>item"`
	Interfaces       []Interface       `xml:"networkInterfaceSet>item"`
	Instances        []Instance        `xml:"reservationSet>item>instancesSet>item"`
}

type vpcState struct {
	ID      string       `xml:"vpcId"`
	Range   netip.Prefix `xml:"cidrBlock"`
	IPv6    netip.Prefix `xml:"ipv6CidrBlockAssociationSet>item>ipv6CidrBlock"`
	Default bool         `xml:"isDefault"`
}

type subnet struct {
	ID    string       `xml:"subnetId"`
	VPC   string       `xml:"vpcId"`
	Range netip.Prefix `xml:"cidrBlock"`
	IPv6  netip.Prefix `xml:"ipv6CidrBlockAssociationSet>item>ipv6CidrBlock"`
	Zone  string       `xml:"availabilityZone"`
}

// router is the address that AWS keeps for itself in a subnet.
func (s subnet) router() netip.Addr { return s.Range.Addr().Next() }

type routeTable struct {
	VPC          string `xml:"vpcId"`
	Associations []struct {
		Subnet string `xml:"subnetId"`
		Main   bool   `xml:"main"`
	} `xml:"associationSet>item"`
	Routes []route `xml:"routeSet>item"`
}

type route struct {
	Destination     string `xml:"destinationCidrBlock"`
	IPv6Destination string `xml:"destinationIpv6CidrBlock"`
	InternetGateway string `xml:"gatewayId"`
	EgressGateway   string `xml:"egressOnlyInternetGatewayId"`
	NATGateway      string `xml:"natGatewayId"`
}

type internetGateway struct {
	ID  string `xml:"internetGatewayId"`
	VPC string `xml:"attachmentSet>item>vpcId"`
}

type egressGateway struct {
	ID  string `xml:"egressOnlyInternetGatewayId"`
	VPC string `xml:"attachmentSet>item>vpcId"`
}

type natGateway struct {
	ID     string     `xml:"natGatewayId"`
	Subnet string     `xml:"subnetId"`
	State  string     `xml:"state"`
	Public netip.Addr `xml:"natGatewayAddressSet>item>publicIp"`
}

type securityGroup struct {
	ID      string       `xml:"groupId"`
	Ingress []permission `xml:"ipPermissions>item"`
	Egress  []permission `xml:"ipPermissionsEgress>item"`
}

type permission struct {
	Protocol   string         `xml:"ipProtocol"`
	FromPort   int            `xml:"fromPort"`
	ToPort     int            `xml:"toPort"`
	Ranges     []netip.Prefix `xml:"ipRanges>item>cidrIp"`
	IPv6Ranges []netip.Prefix `xml:"ipv6Ranges>item>cidrIpv6"`
	Groups     []string       `xml:"groups>item>groupId"`
}

// Interface is an elastic network interface.
type Interface struct {
	ID       string       `xml:"networkInterfaceId"`
	VPC      string       `xml:"vpcId"`
	Subnet   string       `xml:"subnetId"`
	Address  netip.Addr   `xml:"privateIpAddress"`
	IPv6     []netip.Addr `xml:"ipv6AddressesSet>item>ipv6Address"`
	Public   netip.Addr   `xml:"association>publicIp"`
	Groups   []string     `xml:"groupSet>item>groupId"`
	Instance string       `xml:"attachment>instanceId"`
}

// Instance is an EC2 instance.
type Instance struct {
	ID         string     `xml:"instanceId"`
	VPC        string     `xml:"vpcId"`
	State      string     `xml:"instanceState>name"`
	Image      string     `xml:"imageId"`
	Type       string     `xml:"instanceType"`
	Zone       string     `xml:"placement>availabilityZone"`
	Address    netip.Addr `xml:"privateIpAddress"`
	Public     netip.Addr `xml:"ipAddress"`
	DNSName    string     `xml:"privateDnsName"`
	HTTPTokens string     `xml:"metadataOptions>httpTokens"`
	Profile    string     `xml:"iamInstanceProfile>arn"`
	Volumes    []string   `xml:"blockDeviceMapping>item>ebs>volumeId"`
	Tags       Element    `xml:"tagSet"`
}

// Name is the instance's Name tag.
func (i Instance) Name() string { return i.Tags.Pairs()["Name"] }

func readEC2(api API) (state ec2State, err error) {
	for _, kind := range []string{
		"Vpcs", "Subnets", "RouteTables", "InternetGateways", "EgressOnlyInternetGateways", "NatGateways",
		"SecurityGroups", "NetworkInterfaces", "Instances",
	} {
		err = errors.Join(err, api.Call(EC2, "Describe"+kind, &state))
	}
	state.VPCs = slices.DeleteFunc(state.VPCs, func(vpc vpcState) bool { return vpc.Default })
	state.Instances = slices.DeleteFunc(state.Instances, func(i Instance) bool { return i.State == "terminated" })
	return state, err
}

// find returns the first item that matches, or the zero value.
func find[T any](items []T, matches func(T) bool) (found T) {
	if i := slices.IndexFunc(items, matches); i >= 0 {
		found = items[i]
	}
	return found
}

func (e ec2State) subnet(id string) subnet {
	return find(e.Subnets, func(s subnet) bool { return s.ID == id })
}

// routes are those of the subnet's own table, or else of its VPC's main one.
func (e ec2State) routes(s subnet) []route {
	var routes []route
	for _, table := range e.RouteTables {
		for _, association := range table.Associations {
			if association.Subnet == s.ID || association.Main && table.VPC == s.VPC && routes == nil {
				routes = table.Routes
			}
		}
	}
	return routes
}

func (e ec2State) defaultRoute(s subnet) route {
	return find(e.routes(s), func(r route) bool { return r.Destination == "0.0.0.0/0" })
}

func (e ec2State) defaultIPv6Route(s subnet) route {
	return find(e.routes(s), func(r route) bool { return r.IPv6Destination == "::/0" })
}

// isPublic reports whether a subnet's public addresses work.
func (e ec2State) isPublic(s subnet) bool {
	via := e.defaultRoute(s).InternetGateway
	return slices.Contains(e.InternetGateways, internetGateway{ID: via, VPC: s.VPC})
}

// natAddress is the address that a subnet's traffic leaves from, if its NAT gateway can reach the internet.
func (e ec2State) natAddress(s subnet) netip.Addr {
	via := e.defaultRoute(s).NATGateway
	gateway := find(e.NATGateways, func(g natGateway) bool { return g.ID == via && g.State == "available" })
	if gateway.ID == "" || !e.isPublic(e.subnet(gateway.Subnet)) {
		return netip.Addr{}
	}
	return gateway.Public
}

func (e ec2State) isOnline(nic Interface) bool {
	s := e.subnet(nic.Subnet)
	return nic.Public.IsValid() && e.isPublic(s) || e.natAddress(s).IsValid()
}
