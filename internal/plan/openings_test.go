package plan_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hatalos/pulumi-hatalos/internal/dev/plantest"
	"github.com/hatalos/pulumi-hatalos/internal/input"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
	"github.com/hatalos/pulumi-hatalos/internal/problem"
)

func TestRulesAsPeopleTypeThem(t *testing.T) {
	req := plantest.CloudRequest()
	req.Rules = []plan.RuleRequest{
		{Ports: " 30000 - 32767 ", To: "Workers", Sources: input.ListOf("203.0.113.9", "Nodes")},
		{Ports: "30000-32767", Protocol: "TCP", Sources: input.ListOf("203.0.113.9/32", "192.0.2.0/24")},
		{Ports: "1-65535", Protocol: "udp", To: "controlPlanes", Sources: input.ListOf("nodes")},
	}
	var opened []string
	for _, o := range plantest.Build(t, req, plantest.Cloud).Openings {
		opened = append(opened, fmt.Sprint(o.Name, " ", o.FromNodes, " ", o.Ranges.Known()))
	}
	assert.Equal(t, []string{
		"rule-tcp-30000-32767-to-worker true [203.0.113.9/32 192.0.2.0/24]",
		"rule-tcp-30000-32767-to-controlplane false [192.0.2.0/24 203.0.113.9/32]",
		"rule-udp-1-65535-to-controlplane true []",
	}, opened)
}

func TestRefusalsOfRulesAndDisks(t *testing.T) {
	rule := func(ports, protocol, to string, sources ...string) func(*plan.Request) {
		return func(r *plan.Request) {
			r.Rules = []plan.RuleRequest{{Ports: ports, Protocol: protocol, To: to, Sources: input.ListOf(sources...)}}
		}
	}
	disks := func(disks ...plan.DataDisk) func(*plan.Request) {
		return func(r *plan.Request) { r.Workers[0].DataDisks = disks }
	}
	for want, edit := range map[string]func(*plan.Request){
		`access.rules[0].ports: "90-80" is not`:            rule("90-80", "", "", "nodes"),
		`access.rules[0].ports: "65536" is not`:            rule("65536", "", "", "nodes"),
		`access.rules[0].protocol: "gre" is not`:           rule("80", "gre", "", "nodes"),
		`access.rules[0].to: "general" is not`:             rule("80", "", "general", "nodes"),
		"access.rules[0].sources: it is required":          rule("80", "", ""),
		"access.rules[0].sources[1]: ":                     rule("80", "", "", "nodes", "office"),
		"past access.kubernetesCidrs; leave out port 6443": rule("6000-7000", "", "", "0.0.0.0/0"),
		"past access.talosCidrs; leave out port 50000":     rule("30000-60000", "", "workers", "192.0.2.1"),
		"workers[0].dataDisks[0].sizeGb: 0 is not a size":  disks(plan.DataDisk{}),
		`workers[0].dataDisks[1].name: "data" is also`:     disks(plan.DataDisk{SizeGB: 1}, plan.DataDisk{SizeGB: 2}),
		`workers[0].dataDisks[0].name: "a.b" cannot`:       disks(plan.DataDisk{Name: "a.b", SizeGB: 1}),
	} {
		req, problems := plantest.CloudRequest(), problem.List{}
		edit(&req)
		plan.Build(&problems, req, plantest.Cloud)
		assert.ErrorContains(t, problems.Err(), want)
	}

	req, problems := plantest.MetalRequest(), problem.List{}
	rule("80", "", "", "nodes")(&req)
	disks(plan.DataDisk{SizeGB: 1})(&req)
	req.Workers[0].Networks, req.Workers[0].SecurityGroupIDs = input.ListOf("san"), input.ListOf("web")
	plan.Build(&problems, req, plantest.Metal)
	for _, path := range []string{"access.rules", "workers[0].dataDisks", "workers[0].networks", "workers[0].securityGroupIds"} {
		assert.True(t, problems.Has(path), path)
	}
}
