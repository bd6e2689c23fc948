package metal

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"net"
	"regexp"
	"strings"

	"github.com/hatalos/pulumi-hatalos/internal/input"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
	"github.com/hatalos/pulumi-hatalos/internal/problem"
)

var (
	linkName = regexp.MustCompile(`^[A-Za-z0-9_.-]{1,15}$`)
	// devicePath leaves out what the eye cannot see, which would only show once the machine fails to install.
	devicePath = regexp.MustCompile(`^/dev/[^\pC]+$`)
)

func listNodes(problems *problem.List, c *plan.Cluster, pool *plan.Pool, req plan.PoolRequest) (nodes []plan.Node) {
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
		{"securityGroupIds", len(req.SecurityGroupIDs) > 0},
		{"dataDisks", len(req.DataDisks) > 0},
	}
	for _, field := range cloudOnly {
		if field.given {
			problems.Addf(pool.Path+"."+field.name, "it does not apply on %s, where a pool is its list of machines; remove it", c.Platform.Name)
		}
	}
	if len(req.Machines) == 0 && pool.Role == plan.ControlPlane {
		problems.Addf(pool.Path+".machines", "it is required on %s; list each machine's address", c.Platform.Name)
	}
	if len(req.Machines) == 0 && pool.Role == plan.Worker {
		problems.Warnf(pool.Path+".machines", "it is empty or missing, so pool %s has no machines", pool.Name)
	}
	selector := parseSelector(problems, pool.Path+".installDiskSelector", req.DiskSelector)
	for i, typed := range req.Machines {
		machine := parseMachine(problems, problem.Index(pool.Path+".machines", i), typed)
		if !machine.DiskNamed && selector != nil {
			machine.DiskSelector, machine.DiskNamed = selector, true
		}
		hostname := hostnameOf(problems, c.Name+"-"+pool.Name+"-", machine, typed.Hostname)
		hostname = cmp.Or(hostname, fmt.Sprintf("unknown-%d", len(c.Nodes)+i))
		nodes = append(nodes, plan.Node{Pool: pool, Number: i + 1, Key: hostname, Hostname: hostname, Machine: machine})
	}
	return nodes
}

func parseMachine(problems *problem.List, path string, req plan.MachineRequest) *plan.Machine {
	m := &plan.Machine{
		Path:         path,
		InstallDisk:  cmp.Or(strings.TrimSpace(req.InstallDisk), plan.DefaultInstallDisk),
		DiskNamed:    strings.TrimSpace(req.InstallDisk) != "",
		DiskSelector: parseSelector(problems, path+".installDiskSelector", req.DiskSelector),
		Patches:      plan.ParsePatches(problems, path+".configPatches", req.Patches),
		Link:         strings.TrimSpace(req.Link),
	}
	if m.DiskNamed && m.DiskSelector != nil {
		problems.Addf(path+".installDiskSelector", "it and installDisk both pick the disk; keep one")
	}
	m.DiskNamed = m.DiskNamed || m.DiskSelector != nil
	if input.Given(req.Address) {
		m.Address, _ = plan.ParseValue(problems, path+".address", req.Address, plan.ParseAddress)
	} else {
		problems.Addf(path+".address", "it is required; give the address at which the machine waits in maintenance mode")
	}
	if input.Given(req.MaintenanceAddress) && (req.MaintenanceAddress.Unknown || req.MaintenanceAddress.V != req.Address.V) {
		m.MaintenanceAddress, _ = plan.ParseValue(problems, path+".maintenanceAddress", req.MaintenanceAddress, plan.ParseAddress)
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

// hostnameOf defaults to a name made from the address, so that editing the list renames nobody. It is empty
// while the address is unknown.
func hostnameOf(problems *problem.List, prefix string, m *plan.Machine, typed string) string {
	if name := strings.ToLower(strings.TrimSpace(typed)); name != "" {
		if plan.IsDNSLabel(name) {
			return name
		}
		problems.Addf(m.Path+".hostname", "%q is not a short host name; %s, and leave out the domain", typed, plan.LabelRule)
	}
	addr := m.Address.V
	switch {
	case !addr.IsValid():
		return ""
	case m.Address.Secret:
		problems.Addf(m.Path+".hostname", "it is required when the address is secret, which the default would show; name the machine")
		return ""
	case addr.Is4():
		return prefix + strings.ReplaceAll(addr.String(), ".", "-")
	default:
		sum := sha256.Sum256(addr.AsSlice())
		return fmt.Sprintf("%s%x", prefix, sum[:4])
	}
}
