package plan

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"net"
	"regexp"
	"strings"

	"github.com/hatalos/pulumi-hatalos/internal/input"
	"github.com/hatalos/pulumi-hatalos/internal/problem"
)

// DefaultInstallDisk stands in a config until the machine has been asked for its disks.
const DefaultInstallDisk = "/dev/sda"

var (
	linkName = regexp.MustCompile(`^[A-Za-z0-9_.-]{1,15}$`)
	// devicePath leaves out what the eye cannot see, which would only show once the machine fails to install.
	devicePath = regexp.MustCompile(`^/dev/[^\pC]+$`)
)

func (c *Cluster) addMetalNodes(problems *problem.List, pool *Pool, req PoolRequest) {
	cloudOnly := []struct {
		name  string
		given bool
	}{
		{"count", req.Count != 0 && req.Count != len(req.Machines)},
		{"size", input.Given(req.Size)},
		{"image", input.Given(req.Image)},
		{"retired", len(req.Retired) > 0},
		{"region", pool.Region != ""},
		{"zones", len(req.Zones) > 0},
		{"diskGb", req.DiskGB != 0},
		{"public", req.Public},
		{"tags", len(req.Tags) > 0},
	}
	for _, field := range cloudOnly {
		if field.given {
			problems.Addf(pool.Path+"."+field.name, "it does not apply on %s, where a pool is its list of machines; remove it", c.Platform.Name)
		}
	}
	if len(req.Machines) == 0 && pool.Role == ControlPlane {
		problems.Addf(pool.Path+".machines", "it is required on %s; list each machine's address", c.Platform.Name)
	}
	if len(req.Machines) == 0 && pool.Role == Worker {
		problems.Warnf(pool.Path+".machines", "it is empty or missing, so pool %s has no machines", pool.Name)
	}
	for i, typed := range req.Machines {
		machine := parseMachine(problems, problem.Index(pool.Path+".machines", i), typed)
		hostname := c.machineHostname(problems, pool, machine, typed.Hostname)
		c.addNode(problems, Node{Pool: pool, Number: i + 1, Key: hostname, Hostname: hostname, Machine: machine})
	}
}

func parseMachine(problems *problem.List, path string, req MachineRequest) *Machine {
	m := &Machine{
		Path:        path,
		InstallDisk: cmp.Or(strings.TrimSpace(req.InstallDisk), DefaultInstallDisk),
		DiskNamed:   strings.TrimSpace(req.InstallDisk) != "",
		Link:        strings.TrimSpace(req.Link),
	}
	if input.Given(req.Address) {
		m.Address, _ = parseLeaf(problems, path+".address", req.Address, ParseAddress)
	} else {
		problems.Addf(path+".address", "it is required; give the address at which the machine waits in maintenance mode")
	}
	if !devicePath.MatchString(m.InstallDisk) {
		problems.Addf(path+".installDisk", "%q is not a device; write a path like /dev/nvme0n1", req.InstallDisk)
	}
	if typed := strings.TrimSpace(req.MAC); typed != "" {
		mac, err := net.ParseMAC(typed)
		if err != nil {
			problems.Addf(path+".mac", "%q is not a MAC address; write one like 52:54:00:12:34:56", req.MAC)
		}
		m.MAC = mac.String()
	}
	switch {
	case m.Link != "" && m.MAC != "":
		problems.Addf(path+".link", "mac and link both pick the VIP's link; keep one")
	case m.Link != "" && !linkName.MatchString(m.Link):
		problems.Addf(path+".link", "%q is not a link's name; write one like bond0", req.Link)
	}
	return m
}

// machineHostname defaults to a name made from the address, so that editing the list renames nobody.
func (c *Cluster) machineHostname(problems *problem.List, pool *Pool, m *Machine, typed string) string {
	if name := strings.ToLower(strings.TrimSpace(typed)); name != "" {
		if dnsLabel.MatchString(name) {
			return name
		}
		problems.Addf(m.Path+".hostname", "%q is not a short host name; %s, and leave out the domain", typed, labelRule)
	}
	prefix, addr := c.Name+"-"+pool.Name+"-", m.Address.V
	switch {
	case !addr.IsValid():
		return fmt.Sprintf("unknown-%d", len(c.Nodes))
	case m.Address.Secret:
		problems.Addf(m.Path+".hostname", "it is required when the address is secret, which the default would show; name the machine")
		return fmt.Sprintf("unknown-%d", len(c.Nodes))
	case addr.Is4():
		return prefix + strings.ReplaceAll(addr.String(), ".", "-")
	default:
		sum := sha256.Sum256(addr.AsSlice())
		return fmt.Sprintf("%s%x", prefix, sum[:4])
	}
}
