package plan_test

import (
	"net/netip"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/internal/dev/plantest"
	"github.com/hatalos/pulumi-hatalos/internal/input"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
	"github.com/hatalos/pulumi-hatalos/internal/problem"
)

// refusals maps the start of a problem to the one mistake that must cause it, and nothing else.
type refusals map[string]func(r *plan.Request)

func (all refusals) check(t *testing.T, valid func() plan.Request, platform plan.Platform) {
	for want, mistake := range all {
		t.Run(want, func(t *testing.T) {
			req := valid()
			mistake(&req)
			var problems problem.List
			plan.Build(&problems, req, platform)
			require.Len(t, problems.Problems, 1)
			got := problems.Problems[0].String()
			assert.True(t, strings.HasPrefix(got, want), got)
			assert.Contains(t, got, "; ", "a problem names its fix")
		})
	}
}

func TestRefusalsOnAnyPlatform(t *testing.T) {
	refusals{
		`talosVersion: it is required`:                                                 func(r *plan.Request) { r.TalosVersion = " " },
		`talosVersion: "v1.12" is not an exact`:                                        func(r *plan.Request) { r.TalosVersion = "v1.12" },
		`talosVersion: Talos 1.8.4 is too old`:                                         func(r *plan.Request) { r.TalosVersion = "1.8.4" },
		`kubernetesVersion: "latest" is not an exact`:                                  func(r *plan.Request) { r.KubernetesVersion = "latest" },
		`kubernetesVersion: Talos 1.9.5 supports Kubernetes 1.27 to 1.32, not 1.33.0`:  func(r *plan.Request) { r.TalosVersion, r.KubernetesVersion = "v1.9.5", "1.33.0" },
		`kubernetesVersion: Talos 1.14.0 supports Kubernetes 1.32 to 1.37, not 1.31.0`: func(r *plan.Request) { r.TalosVersion, r.KubernetesVersion = "v1.14.0", "1.31.0" },
		`clusterName: "a: b" cannot start a host name`:                                 func(r *plan.Request) { r.ClusterName = "a: b" },
		`clusterName: no host name can be made`:                                        func(r *plan.Request) { r.ResourceName = "集群" },
		`controlPlanes: a cluster needs`:                                               func(r *plan.Request) { r.ControlPlanes = nil },
		`controlPlanes: 2 control planes tolerate no more failures than 1`:             func(r *plan.Request) { r.ControlPlanes[0].Count = 2 },
		`controlPlanes: 9 control planes slow`:                                         func(r *plan.Request) { r.ControlPlanes[0].Count = 9 },
		`workers[0].name: "cp" is also the name of controlPlanes[0]`:                   func(r *plan.Request) { r.Workers[0].Name = "CP" },
		`workers[0].name: "a_b" cannot be part`:                                        func(r *plan.Request) { r.Workers[0].Name = "a_b" },
		`workers[0].name: with the cluster's name it makes host names of over 63`:      func(r *plan.Request) { r.Workers[0].Name = strings.Repeat("w", 60) },
		`workers[0]: it takes the cluster past the limit`:                              func(r *plan.Request) { r.Workers[0].Count = 1 << 62 },
		`workers[0].labels: "a b" is not a label's key`:                                func(r *plan.Request) { r.Workers[0].Labels = map[string]string{"a b": "c"} },
		`workers[0].labels: "hatalos.io/pool" has a prefix`:                            func(r *plan.Request) { r.Workers[0].Labels = map[string]string{"hatalos.io/pool": "c"} },
		`workers[0].taints[0]: "gpu" is not a taint`:                                   func(r *plan.Request) { r.Workers[0].Taints = []string{"gpu"} },
		`workers[0].taints: a:NoSchedule has two values`:                               func(r *plan.Request) { r.Workers[0].Taints = []string{"a=1:NoSchedule", "a=2:NoSchedule"} },
		`configPatches[0]: it is 1048577 bytes`:                                        func(r *plan.Request) { r.Patches = input.ListOf(strings.Repeat("#", plan.MaxPatchBytes+1)) },
		`extensions[0]: "zfs:2.2" is not an extension`:                                 func(r *plan.Request) { r.Schematic.Extensions = []string{"zfs:2.2"} },
		`credentialsValidity: "6M" could mean months`:                                  func(r *plan.Request) { r.Lifecycle.CredentialsValidity = "6M" },
		`backup.directory: it is a URL`:                                                func(r *plan.Request) { r.Lifecycle.Backup.Directory = "s3://bucket/etcd" },
		`recovery.snapshot: "~root/db" starts with another user's home`:                func(r *plan.Request) { r.Lifecycle.RestoreSnapshot = "~root/db" },
		`timeouts.node: "600" is not a duration`:                                       func(r *plan.Request) { r.Lifecycle.NodeTimeout = "600" },
		`credentialsValidity: "99999d" is not a duration`:                              func(r *plan.Request) { r.Lifecycle.CredentialsValidity = "99999d" },
		`rollout.workerBatchSize: -1 workers`:                                          func(r *plan.Request) { r.Lifecycle.WorkerBatchSize = -1 },
		`recovery: snapshot and startEmpty contradict`:                                 func(r *plan.Request) { r.Lifecycle.RestoreSnapshot, r.Lifecycle.StartEmpty = "db", true },
		`addons.cloudController: it is not offered`:                                    func(r *plan.Request) { r.Addons.On = map[plan.Addon]bool{plan.CloudController: true} },
	}.check(t, plantest.CloudRequest, plantest.Cloud)
}

func TestRefusalsOfRanges(t *testing.T) {
	nodes := func(r *plan.Request, ranges ...string) { r.NodeCIDRs = input.ListOf(ranges...) }
	refusals{
		`network.nodeCidrs: 10.100.0.0/24 overlaps the default 10.96.0.0/12 of network.serviceCidrs`: func(r *plan.Request) { nodes(r, "10.100.0.0/24") },
		`network.nodeCidrs: 10.244.1.0/24 overlaps the default 10.244.0.0/16 of network.podCidrs`:    func(r *plan.Request) { nodes(r, "10.244.1.0/24") },
		`network.podCidrs: 10.0.0.0/16 overlaps the default 10.0.0.0/24 of network.nodeCidrs`:        func(r *plan.Request) { r.PodCIDRs = input.ListOf("10.0.0.0/16") },
		`network.nodeCidrs: 10.0.0.0/29 is too small for 5 nodes`:                                    func(r *plan.Request) { nodes(r, "10.0.0.0/29") },
		`network.nodeCidrs: the default 10.0.0.0/24 is too small for 253 nodes`:                      func(r *plan.Request) { r.Workers[0].Count = 250 },
		`network.nodeCidrs: 10.1.0.0/24 is a second range`:                                           func(r *plan.Request) { nodes(r, "10.0.0.0/24", "10.1.0.0/24") },
		`network.nodeCidrs: 127.0.0.0/24 is not a range of ordinary`:                                 func(r *plan.Request) { nodes(r, "127.0.0.0/24") },
		`network.nodeCidrs[0]: "10.0.0/24" is not a CIDR`:                                            func(r *plan.Request) { nodes(r, "10.0.0/24") },
		`network.podCidrs: 10.244.0.0/22 is too small for 5 nodes`:                                   func(r *plan.Request) { r.PodCIDRs = input.ListOf("10.244.0.0/22") },
		`network.podCidrs: the default 10.244.0.0/16 is too small for 303 nodes`:                     func(r *plan.Request) { nodes(r, "10.0.0.0/16"); r.Workers[0].Count = 300 },
		`network.podCidrs: 100.0.0.0/7 is too large`:                                                 func(r *plan.Request) { r.PodCIDRs = input.ListOf("100.0.0.0/7") },
		`network.serviceCidrs: 10.96.0.0/11 is too large`:                                            func(r *plan.Request) { r.ServiceCIDRs = input.ListOf("10.96.0.0/11") },
		`network.serviceCidrs: 10.96.0.0/29 is too small`:                                            func(r *plan.Request) { r.ServiceCIDRs = input.ListOf("10.96.0.0/29") },
	}.check(t, plantest.CloudRequest, plantest.Cloud)

	existing := plantest.Cloud
	existing.ExistingNodeRanges = input.ListOf(netip.MustParsePrefix("172.16.0.0/24"))
	refusals{
		`network.nodeCidrs: 10.0.0.0/24 is not the range of the existing network`:        func(r *plan.Request) { nodes(r, "10.0.0.0/24") },
		`network.podCidrs: 172.16.0.0/16 overlaps 172.16.0.0/24 of the existing network`: func(r *plan.Request) { r.PodCIDRs = input.ListOf("172.16.0.0/16") },
	}.check(t, plantest.CloudRequest, existing)
}

func TestRefusalsOnACloud(t *testing.T) {
	refusals{
		`workers[0].size: it is required`:                                        func(r *plan.Request) { r.Workers[0].Size = input.Of("") },
		`workers[0].count: it cannot be negative`:                                func(r *plan.Request) { r.Workers[0].Count = -1 },
		`workers[0].diskGb: 4 GB is too small`:                                   func(r *plan.Request) { r.Workers[0].DiskGB = 4 },
		`workers[0].machines: openstack creates`:                                 func(r *plan.Request) { r.Workers[0].Machines = make([]plan.MachineRequest, 1) },
		`workers[0].retired[0]: "cp-1" is not a node of`:                         func(r *plan.Request) { r.Workers[0].Retired = []string{"cp-1"} },
		`workers[0].retired: general-10 comes after the pool's last`:             func(r *plan.Request) { r.Workers[0].Retired = []string{"general-10"} },
		`access.talosCidrs[0]: 198.51.100.7/3 would admit a large part`:          func(r *plan.Request) { r.Endpoint.TalosCIDRs = input.ListOf("198.51.100.7/3") },
		`access.talosCidrs: a public endpoint requires it`:                       func(r *plan.Request) { r.Endpoint.TalosCIDRs = input.ListOf(" ") },
		`access.talosCidrs[0]: "me" is not a CIDR`:                               func(r *plan.Request) { r.Endpoint.TalosCIDRs = input.ListOf("me") },
		`access.talosCidrs[0]: 0.0.0.0 alone admits nobody`:                      func(r *plan.Request) { r.Endpoint.TalosCIDRs = input.ListOf("0.0.0.0") },
		`endpoint.kind: "nlb" is not offered on openstack`:                       func(r *plan.Request) { r.Endpoint.Kind = "nlb" },
		`endpoint.kubernetesPort: 50000 is the Talos API's`:                      func(r *plan.Request) { r.Endpoint.KubernetesPort = 50000 },
		`endpoint.kubernetesPort: 70000 is not a port`:                           func(r *plan.Request) { r.Endpoint.KubernetesPort = 70000 },
		`endpoint.octaviaProvider: "f5" is not offered`:                          func(r *plan.Request) { r.Endpoint.Driver = "f5" },
		`endpoint.bootstrapVia: "handover" is not offered without a floating IP`: func(r *plan.Request) { r.Endpoint.Public, r.Endpoint.BootstrapVia = new(false), "handover" },
		`endpoint.dnsName: "https://api.example.com" is not a DNS name`:          func(r *plan.Request) { r.Endpoint.DNSName = input.Of("https://api.example.com") },
		`endpoint.extraSans[0]: "a\nb: c" is not an address or`:                  func(r *plan.Request) { r.Endpoint.ExtraSANs = input.ListOf("a\nb: c") },
	}.check(t, plantest.CloudRequest, plantest.Cloud)
}

func TestRefusalsOnMetal(t *testing.T) {
	vip := func(r *plan.Request, address string) { r.Endpoint.VIP = input.Of(address) }
	worker := func(r *plan.Request) *plan.MachineRequest { return &r.Workers[0].Machines[0] }
	const path = "workers[0].machines[0]"
	refusals{
		`endpoint.vip: 10.6.0.10 is outside the node network`:                                                          func(r *plan.Request) { vip(r, "10.6.0.10") },
		`endpoint.vip: 10.5.0.255 is the network or broadcast`:                                                         func(r *plan.Request) { vip(r, "10.5.0.255") },
		`endpoint.vip: 10.5.0.0 is the network or broadcast`:                                                           func(r *plan.Request) { vip(r, "10.5.0.0") },
		`endpoint.vip: 10.5.0.21 is the address of ` + path:                                                            func(r *plan.Request) { vip(r, "10.5.0.21") },
		`endpoint.vip: "127.0.0.1" is not an address that`:                                                             func(r *plan.Request) { vip(r, "127.0.0.1") },
		`endpoint.vip: kind dns has no VIP`:                                                                            func(r *plan.Request) { r.Endpoint.Kind, r.Endpoint.DNSName = "dns", input.Of("api.example.com") },
		`endpoint.dnsName: kind dns requires it`:                                                                       func(r *plan.Request) { r.Endpoint = plan.EndpointRequest{Kind: "dns"} },
		`endpoint.kubernetesPort: a VIP does not translate`:                                                            func(r *plan.Request) { r.Endpoint.KubernetesPort = 443 },
		`endpoint.bootstrapVia: "loadBalancer" is not offered for kind vip (the VIP exists only while etcd is healthy`: func(r *plan.Request) { r.Endpoint.BootstrapVia = "loadBalancer" },
		`network.nodeCidrs: a VIP requires it`:                                                                         func(r *plan.Request) { r.NodeCIDRs = nil },
		`workers[0].size: it does not apply on metal`:                                                                  func(r *plan.Request) { r.Workers[0].Size = input.Of("big") },
		path + `.address: it is required`:                                                                              func(r *plan.Request) { worker(r).Address = input.Of("") },
		path + `.address: 10.5.0.11 is also at controlPlanes[0].machines[0].address`:                                   func(r *plan.Request) { worker(r).Address = input.Of(" 10.5.0.11/24") },
		path + `.address: 10.6.0.21 is outside`:                                                                        func(r *plan.Request) { worker(r).Address = input.Of("10.6.0.21") },
		path + `.address: 10.100.0.1 is inside the default 10.96.0.0/12`: func(r *plan.Request) {
			r.NodeCIDRs, r.Endpoint = nil, plan.EndpointRequest{Kind: "dns", DNSName: input.Of("api.example.com")}
			worker(r).Address = input.Of("10.100.0.1")
		},
		path + `.hostname: prod-cp-10-5-0-11 is also at`:              func(r *plan.Request) { worker(r).Hostname = "prod-cp-10-5-0-11" },
		path + `.hostname: "w1.example.com" is not a short`:           func(r *plan.Request) { worker(r).Hostname = "w1.example.com" },
		path + `.hostname: it is required when the address is secret`: func(r *plan.Request) { worker(r).Address.Secret = true },
		path + `.installDisk: "sda" is not a device`:                  func(r *plan.Request) { worker(r).InstallDisk = "sda" },
		path + `.mac: "\" || true" is not a MAC`:                      func(r *plan.Request) { worker(r).MAC = `" || true` },
		path + `.link: mac and link both`:                             func(r *plan.Request) { worker(r).MAC, worker(r).Link = "52-54-00-12-34-56", "bond0" },
	}.check(t, plantest.MetalRequest, plantest.Metal)
}

func TestRefusalsOfOperations(t *testing.T) {
	bucket := func(url string) func(*plan.Request) {
		return func(r *plan.Request) { r.Lifecycle.Backup.URL = input.Of(url) }
	}
	scheduled := func(edit func(*plan.BackupRequest)) func(*plan.Request) {
		return func(r *plan.Request) {
			r.Lifecycle.Backup = plan.BackupRequest{Schedule: "@daily", URL: input.Of("s3://backups"), AccessKeyID: input.Of("a"), SecretAccessKey: input.Of("b")}
			edit(&r.Lifecycle.Backup)
		}
	}
	people := func(all ...plan.CredentialRequest) func(*plan.Request) {
		return func(r *plan.Request) { r.Lifecycle.Credentials = all }
	}
	refusals{
		`adopt: on `: func(r *plan.Request) { r.Lifecycle.Adopt = true },
		`rollout.maxUnavailable: "110%" is not a count`:      func(r *plan.Request) { r.Lifecycle.MaxUnavailable = "110%" },
		`rollout.skip[0]: "nobody" is not a node`:            func(r *plan.Request) { r.Lifecycle.Skip = []string{"nobody"} },
		`rollout.skip[0]: cp-1 is a control plane`:           func(r *plan.Request) { r.Lifecycle.Skip = []string{"cp-1"} },
		`backup.url: it is not a bucket's URL`:               bucket("https://s3.example.com/backups"),
		`backup.url: it holds a key`:                         bucket("s3://key:secret@backups"),
		`backup.url: its endpoint is not a store's`:          bucket("s3://backups?endpoint=https://s3.example.com/backups"),
		`backup.url: its folder has unusual`:                 bucket("s3://backups/$(reboot)"),
		`backup.url: backup.schedule requires it`:            scheduled(func(b *plan.BackupRequest) { b.URL = input.Of("") }),
		`backup.accessKeyId: it and backup.secretAccessKey`:  scheduled(func(b *plan.BackupRequest) { b.AccessKeyID = input.Of("") }),
		`backup.schedule: "0 0 31 2 *" is not a cron`:        scheduled(func(b *plan.BackupRequest) { b.Schedule = "0 0 31 2 *" }),
		`backup.keep: 0 would keep no snapshot`:              scheduled(func(b *plan.BackupRequest) { b.Keep = new(0) }),
		`credentials[0].name: "system:admin" is not a user`:  people(plan.CredentialRequest{Name: "system:admin"}),
		`credentials[1].name: "a.b" is too like`:             people(plan.CredentialRequest{Name: "a-b"}, plan.CredentialRequest{Name: "a.b"}),
		`credentials[0].groups[0]: "dev,ops" is not a group`: people(plan.CredentialRequest{Name: "a", Groups: []string{"dev,ops"}}),
	}.check(t, plantest.CloudRequest, plantest.Cloud)
}
