package properties_test

import (
	"fmt"
	"net/netip"

	"pgregory.net/rapid"

	"github.com/hatalos/pulumi-hatalos/internal/dev/graphtest"
)

// platform draws the part of a program that is a platform's own.
type platform struct {
	name string
	draw func(g *generator)
}

var (
	metal     = platform{"metal", (*generator).metal}
	openstack = platform{"openstack", (*generator).openstack}
	regions   = platform{"regions", (*generator).regions}
	aws       = platform{"aws", (*generator).aws}
)

// generator draws settings one by one without regard to the others, so that validation decides what goes together.
type generator struct {
	*rapid.T
	program, network, endpoint, addons object
	pools                              []object
	nodeRange                          netip.Prefix
}

func pick[T any](g *generator, choices ...T) T { return rapid.SampledFrom(choices).Draw(g.T, "choice") }

// sometimes is true once in about n times, and shrinks to false. Rapid favours small numbers, so it draws bits.
func (g *generator) sometimes(n int) bool {
	for ; n > 1; n /= 2 {
		if !rapid.Bool().Draw(g.T, "coin") {
			return false
		}
	}
	return true
}

func (g *generator) maybe(into object, key string, choices ...any) {
	if g.sometimes(2) {
		into[key] = pick(g, choices...)
	}
}

func (g *generator) rarely(into object, key string, choices ...any) {
	if g.sometimes(4) {
		into[key] = pick(g, choices...)
	}
}

func list[T any](entries ...T) []T { return entries }

// poolNames start or end like one another, and like the package's own resources.
var poolNames = []string{"cp", "a", "a-1", "a-1-1", "1", "worker", "controlplane", "zone1", "talos", "endpoint", "floating-ip", "GPU"}

func drawProgram(t *rapid.T, p platform) object {
	g := &generator{T: t, network: object{}, endpoint: object{}}
	pair := pick(g, [2]string{"v1.12.6", "1.34.3"}, [2]string{"1.11.5", "v1.33.4"}, [2]string{"v1.10.7", "1.32.3"},
		[2]string{"v1.9.5", "1.32.3"}, [2]string{"v1.13.0", "1.35.0"})
	g.program = object{"talosVersion": pair[0], "kubernetesVersion": pair[1], "network": g.network, "endpoint": g.endpoint}
	g.maybe(g.program, "clusterName", "a", "7", "internal", "sg-1", "Prod-EU", "a-long-name-for-the-cluster-of-one-team")
	g.rarely(g.program, "extensions", list("iscsi-tools"))
	g.rarely(g.program, "configPatches", list(patches[0]), patches)
	g.rarely(g.endpoint, "dnsName", "api.example.com", "K8s.Example.COM.")
	g.maybe(g.endpoint, "extraSans", list("*.example.org"), list("192.0.2.9", "2001:db8::9", "true"))
	g.drawRanges()
	g.drawPools()
	g.drawAddons()
	p.draw(g)

	program := g.program.clone()
	t.Log(program)
	program["secrets"] = graphtest.Secrets()
	return program
}

var patches = []string{
	"machine: {sysctls: {vm.swappiness: '7'}, certSANs: [more.example.com]}",
	"machine: {kubelet: {extraConfig: {maxPods: 200}}}\n---\ncluster: {network: {dnsDomain: cluster.example}}",
}

// drawRange draws from a few neighbourhoods, so that ranges overlap often.
func (g *generator) drawRange(fewestBits, mostBits int) netip.Prefix {
	base := pick(g, "10.0.0.0", "172.20.0.0", "192.168.0.0", "10.8.0.0", "100.64.0.0", "172.24.0.0", "10.100.0.0", "10.244.0.0")
	return netip.PrefixFrom(netip.MustParseAddr(base), rapid.IntRange(fewestBits, mostBits).Draw(g.T, "bits")).Masked()
}

func (g *generator) drawRanges() {
	g.nodeRange = g.drawRange(16, 24)
	g.rarely(g.network, "podCidrs", list(g.drawRange(12, 21)))
	g.rarely(g.network, "serviceCidrs", list(g.drawRange(12, 28)))
}

// drawNodeRanges makes half of the clusters dual-stack, and reports whether this one is.
func (g *generator) drawNodeRanges(ipv6Bits int) bool {
	ipv6 := netip.PrefixFrom(netip.MustParseAddr("fd60::"), ipv6Bits)
	ranges := pick(g, list(g.nodeRange), list(g.nodeRange, ipv6), list(g.nodeRange), list(ipv6, g.nodeRange))
	g.network["nodeCidrs"] = ranges
	return len(ranges) > 1
}

func (g *generator) host(number int) string {
	address := g.nodeRange.Addr()
	for range number {
		address = address.Next()
	}
	return address.String()
}

func (g *generator) drawPools() {
	names := rapid.Permutation(poolNames).Draw(g.T, "pool names")
	for _, role := range []struct {
		key    string
		counts []int
	}{
		{"controlPlanes", pick(g, list(1), list(3), list(1, 2), list(2, 1))},
		{"workers", pick(g, list(1), nil, list(1, 1), list(2, 0), list(0, 1, 1))},
	} {
		var pools []object
		for _, count := range role.counts {
			pool := object{"name": names[len(g.pools)], "count": count}
			g.rarely(pool, "labels", object{"example.com/tier": "true"}, object{"node-role.kubernetes.io/db": "", "rack": "007"})
			g.rarely(pool, "taints", list("dedicated=db:NoSchedule"))
			g.rarely(pool, "configPatches", list(patches[1]))
			pools, g.pools = append(pools, pool), append(g.pools, pool)
		}
		g.program[role.key] = pools
	}
}

func (g *generator) drawAddons() {
	g.addons = object{}
	g.program["addons"] = g.addons
	for _, addon := range []string{"cilium", "metricsServer", "localPath", "ingress"} {
		g.rarely(g.addons, addon, true)
	}
}

func (g *generator) metal() {
	g.program["metal"] = object{}
	g.drawNodeRanges(64)
	if g.sometimes(4) {
		g.endpoint["kind"], g.endpoint["dnsName"] = "dns", "api.example.com"
		g.maybe(g.network, "nodeCidrs", nil)
	} else {
		g.endpoint["vip"] = g.host(pick(g, 10, 5, 100, 11))
	}
	number := 10
	for _, pool := range g.pools {
		machines := make([]object, pool["count"].(int))
		for i := range machines {
			number++
			machines[i] = object{"address": g.host(number)}
			g.rarely(machines[i], "hostname", fmt.Sprint("Rack-", number), fmt.Sprint(number))
			g.rarely(machines[i], "installDisk", "/dev/nvme0n1", "/dev/disk/by-id/ata-a:b #1")
			g.maybe(machines[i], pick(g, "mac", "link"), nil, nil, fmt.Sprintf("52-54-00-AB-CD-%02d", number))
			if machines[i]["link"] != nil {
				machines[i]["link"] = "bond0.10"
			}
		}
		pool["machines"] = machines
		delete(pool, "count")
	}
}

// cloud draws what both clouds take.
func (g *generator) cloud(size string, zones ...string) {
	access := object{}
	for _, key := range []string{"kubernetesCidrs", "talosCidrs"} {
		entries := []string{"198.51.100.0/24", "198.51.100.7", "192.0.2.130/25", "203.0.113.8/29", "10.0.0.0/16", "172.20.0.0/22"}
		access[key] = rapid.SliceOfN(rapid.SampledFrom(entries), 1, 3).Draw(g.T, key)
	}
	if g.program["access"] = access; g.sometimes(4) {
		g.endpoint["public"] = false
		g.maybe(g.program, "access", nil)
	}
	g.rarely(g.program, "tags", object{"team": "platform", "empty": ""})
	if g.sometimes(4) {
		g.addons["cloudController"] = true
		g.maybe(g.addons, "csi", true)
	}
	if g.addons["ingress"] == true {
		g.pools[len(g.pools)-1]["public"] = true
		g.maybe(g.addons, "ingressCidrs", list("192.0.2.0/28"))
	}
	for _, pool := range g.pools {
		pool["size"] = size
		g.rarely(pool, "zones", zones[:1], zones)
		g.rarely(pool, "public", true)
		g.rarely(pool, "diskGb", 40)
		g.rarely(pool, "retired", list(fmt.Sprint(pool["name"], "-1")))
	}
}

func (g *generator) openstack() {
	settings := object{"externalNetwork": "public"}
	g.program["openstack"] = settings
	g.cloud("m1.medium", "az1", "az2")
	g.rarely(settings, "image", "talos")
	g.rarely(settings, "antiAffinity", "strict", "none")
	if g.sometimes(4) {
		settings["subnetId"] = "own-subnet"
	} else if g.sometimes(2) {
		g.drawNodeRanges(64)
		g.rarely(g.endpoint, "vip", g.host(10))
	}
	switch g.endpoint["kind"] = pick(g, "octavia", "vip", "octavia", "dns"); g.endpoint["kind"] {
	case "octavia":
		g.maybe(g.endpoint, "octaviaProvider", "ovn")
		g.maybe(g.endpoint, "bootstrapVia", "loadBalancer", "direct")
		g.rarely(g.endpoint, "kubernetesPort", 443)
	case "dns":
		g.endpoint["dnsName"] = "api.example.com"
	}
}

func (g *generator) regions() {
	g.cloud("m1.medium", "az1", "az2")
	names := list("GRA7", "cp", "eu_west.1")[:pick(g, 2, 3, 1)]
	numbers := rapid.Permutation(list(1, 2, 9, 16)).Draw(g.T, "numbers")
	var listed []object
	for i, name := range names {
		listed = append(listed, object{"name": name, "number": numbers[i]})
	}
	g.program["openstack"] = object{"externalNetwork": "public", "sharedNetwork": "shared", "regions": listed}
	for _, pool := range g.pools {
		pool["region"] = pick(g, names...)
	}
	g.nodeRange = g.drawRange(16, 19)
	dualStack := g.drawNodeRanges(56)
	if g.endpoint["public"] == false {
		delete(g.program, "access")
	} else if dualStack {
		g.maybe(g.program.object("access"), "talosCidrs", list("2001:db8:7::/48"), list("2001:db8:7::7", "198.51.100.7"))
	}
}

func (g *generator) aws() {
	settings := object{}
	g.program["aws"] = settings
	g.cloud("m6i.large", awsZones[:2]...)
	if g.sometimes(4) {
		settings["vpcId"] = "vpc-own"
		settings["privateSubnetIds"], settings["publicSubnetIds"] = list("subnet-b", "subnet-a"), list("subnet-pub-a", "subnet-pub-b")
	} else {
		g.maybe(g.network, "nodeCidrs", list(g.nodeRange))
		g.rarely(settings, "natGateways", "single")
		g.rarely(settings, "dualStack", true)
		g.rarely(settings, "zones", awsZones[:2], awsZones[:3])
	}
	g.maybe(g.endpoint, "kind", "elb")
	g.rarely(g.endpoint, "bootstrapVia", "direct")
	g.rarely(g.endpoint, "kubernetesPort", 443)
}
