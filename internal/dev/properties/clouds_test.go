package properties_test

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/hatalos/pulumi-hatalos/internal/dev/graphtest"
)

// What the mock clouds hold before any program runs.
var (
	publicRange     = netip.MustParsePrefix("198.18.0.0/15")
	publicIPv6Range = netip.MustParsePrefix("2001:db8:1::/64")
	existingRange   = netip.MustParsePrefix("172.20.0.0/16")
	awsZones        = []string{"us-east-1a", "us-east-1b", "us-east-1c", "us-east-1d"}
	existing        = map[string]object{
		"public-ipv6":  {"cidr": publicIPv6Range.String()},
		"own-subnet":   {"networkId": "own-network", "cidr": "172.20.0.0/22", "gatewayIp": "172.20.0.1"},
		"subnet-a":     {"vpcId": "vpc-own", "availabilityZone": "us-east-1a", "cidrBlock": "172.20.0.0/20"},
		"subnet-b":     {"vpcId": "vpc-own", "availabilityZone": "us-east-1b", "cidrBlock": "172.20.16.0/20"},
		"subnet-pub-a": {"vpcId": "vpc-own", "availabilityZone": "us-east-1a", "cidrBlock": "172.20.32.0/20"},
		"subnet-pub-b": {"vpcId": "vpc-own", "availabilityZone": "us-east-1b", "cidrBlock": "172.20.48.0/20"},
	}
)

func (d *deployment) NewResource(args pulumi.MockResourceArgs) (string, resource.PropertyMap, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	r := &registered{
		Token: args.TypeToken, Name: args.Name, Inputs: reveal(args.Inputs),
	}
	for _, urn := range slices.Sorted(slices.Values(args.RegisterRPC.GetDependencies())) {
		r.Dependencies = append(r.Dependencies, graphtest.Kind(string(resource.URN(urn).Type()))+" "+resource.URN(urn).Name())
	}
	if d.resources[r.id()] != nil {
		return "", nil, fmt.Errorf("%s is registered twice", r.id())
	}
	if d.before != nil && d.before.resources[r.id()] != nil {
		for _, ignored := range args.RegisterRPC.GetIgnoreChanges() {
			if old, set := d.before.resources[r.id()].Inputs[ignored]; set {
				r.Inputs[ignored] = old
			}
		}
	}
	r.State = object{}
	maps.Copy(r.State, r.Inputs)
	maps.Copy(r.State, d.outputs(r))
	d.resources[r.id()] = r
	return r.id(), resource.NewPropertyMapFromMap(r.State), nil
}

// outputs follow from a resource's name, and never from the order in which resources arrive.
func (d *deployment) outputs(r *registered) object {
	sum := sha256.Sum256([]byte(r.id()))
	switch r.kind() {
	case "Guard":
		version := strings.Split(r.Inputs.object("versions").text("talos"), ".")
		return object{"contract": "v1." + min(fmt.Sprintf("%02s", version[1]), "12"), "bootKubernetes": ""}
	case "Network":
		return object{"mtu": 1450}
	case "Port":
		var addresses []any
		for _, fixed := range r.Inputs.objects("fixedIps") {
			address, chosen := fixed["ipAddress"]
			if !chosen {
				address = hostIn(d.state(fixed.text("subnetId")).text("cidr"), sum)
			}
			addresses = append(addresses, address)
		}
		if addresses == nil { // straight on the external network
			addresses = []any{hostIn(publicIPv6Range.String(), sum), hostIn(publicRange.String(), sum)}
		}
		return object{"allFixedIps": addresses, "macAddress": fmt.Sprintf("fa:16:3e:%02x:%02x:%02x", sum[0], sum[1], sum[2])}
	case "FloatingIp":
		return object{"address": hostIn(publicRange.String(), sum)}
	case "Vpc":
		if r.Inputs["assignGeneratedIpv6CidrBlock"] == true {
			return object{"ipv6CidrBlock": "2001:db8:2:100::/56"}
		}
	case "Eip":
		return object{"publicIp": hostIn(publicRange.String(), sum)}
	case "NetworkInterface":
		address := hostIn(d.state(r.Inputs.text("subnetId")).text("cidrBlock"), sum)
		ipv6 := hostIn(d.state(r.Inputs.text("subnetId")).text("ipv6CidrBlock"), sum)
		return object{"privateIp": address, "ipv6Addresses": asList(ipv6), "privateDnsName": fmt.Sprintf("ip-%x.ec2.internal", sum[:4])}
	case "Instance":
		for _, nic := range r.Inputs.objects("networkInterfaces") {
			subnet := d.state(d.state(nic.text("networkInterfaceId")).text("subnetId"))
			return object{"availabilityZone": subnet["availabilityZone"]}
		}
	case "LoadBalancer":
		if subnet := r.Inputs.text("vipSubnetId"); subnet != "" {
			return object{"vipPortId": r.id(), "vipAddress": cmp.Or(r.Inputs.text("vipAddress"), hostIn(d.state(subnet).text("cidr"), sum))}
		}
		return object{"arn": r.id(), "dnsName": fmt.Sprintf("lb-%x.elb.amazonaws.com", sum[:4])}
	case "TargetGroup":
		return object{"arn": r.id()}
	}
	return nil
}

func (d *deployment) state(id string) object {
	if r := d.resources[id]; r != nil {
		return r.State
	}
	return existing[id]
}

func asList(address string) []any {
	if address == "" {
		return []any{}
	}
	return []any{address}
}

// addressesClash is true if two links got one address, which outputs that ignore each other cannot rule out.
func (d *deployment) addressesClash() bool {
	var addresses []string
	for _, r := range d.all("Port", "NetworkInterface") {
		addresses = append(addresses, r.addresses()...)
	}
	slices.Sort(addresses)
	return len(addresses) != len(slices.Compact(addresses))
}

// addresses are those of a port or an interface.
func (r *registered) addresses() []string {
	if address := r.State.text("privateIp"); address != "" {
		return append(r.State.texts("ipv6Addresses"), address)
	}
	return r.State.texts("allFixedIps")
}

// hostIn picks an address in the upper half of a range, which generated programs leave to the cloud.
func hostIn(cidr string, noise [sha256.Size]byte) string {
	prefix, err := netip.ParsePrefix(cidr)
	if err != nil {
		return "" // a preview does not know the range
	}
	bytes := prefix.Addr().AsSlice()
	for bit := prefix.Bits(); bit < len(bytes)*8; bit++ {
		if mask := byte(0x80 >> (bit % 8)); bit == prefix.Bits() || noise[bit/8]&mask != 0 {
			bytes[bit/8] |= mask
		}
	}
	address, _ := netip.AddrFromSlice(bytes)
	return address.String()
}

func (d *deployment) Call(args pulumi.MockCallArgs) (resource.PropertyMap, error) {
	answer := lookUp(graphtest.Kind(args.Token), reveal(args.Args))
	if answer == nil {
		return nil, errors.New("your query returned no results")
	}
	return resource.NewPropertyMapFromMap(answer), nil
}

func lookUp(function string, query object) object {
	switch function {
	case "getNetwork":
		return map[string]object{
			"public":      {"id": "public-id", "name": "public"},
			"shared":      {"id": "shared-id", "name": "shared", "mtu": 9000},
			"own-network": {"id": "own-network", "mtu": 1400, "shared": "true"},
		}[query.text("name")+query.text("networkId")]
	case "getSubnet":
		id := query.text("subnetId") + query.text("id")
		subnet := maps.Clone(existing[id])
		if subnet != nil {
			subnet["id"] = id
		}
		return subnet
	case "getPortIds":
		return object{"ids": []string{}}
	case "getSubnetIdsV2":
		return object{"ids": []string{"public-ipv6"}}
	case "getAuthScope":
		service := func(kind string) object {
			return object{"type": kind, "endpoints": []any{object{"interface": "public", "url": "https://" + kind + ".example"}}}
		}
		return object{
			"projectId": "project", "userDomainName": "Default", "roles": []any{object{"roleName": "member"}},
			"serviceCatalogs": []any{service("identity"), service("load-balancer"), service("volumev3")},
		}
	case "getFlavor":
		return object{"id": "42"}
	case "getImage":
		return object{"id": "talos-id"}
	case "getAvailabilityZones":
		return object{"id": "us-east-1", "names": awsZones, "zoneIds": []string{"use1-az1", "use1-az2", "use1-az4", "use1-az5"}}
	case "getVpc":
		return object{"enableDnsHostnames": true, "cidrBlockAssociations": []any{object{"cidrBlock": existingRange.String()}}}
	case "getInstanceType":
		if strings.HasSuffix(query.text("instanceType"), ".large") {
			return object{"memorySize": 8192, "supportedArchitectures": []string{"x86_64"}}
		}
	case "getAmiIds":
		return object{"ids": []string{"ami-talos"}}
	}
	return nil
}
