// Package machine is the contract between the lab's fabric and its nodes: the hardware that a node is given, the image
// that it boots, and the journal that it leaves behind.
//
// The fabric writes a [Spec] to a file and runs the stand-in's command with that path as its only argument, in fresh
// network, PID, mount and UTS namespaces whose links and routes are set up as DHCP would leave them. Killing the
// process is a power cut. Reboots happen inside the process; it exits with status 0 when the machine powers off.
//
// Real Talos takes only Dir, UserData, Hostname, BootDelay and Faults.WaitingServices from its spec, and its journal
// has only its boots.
package machine

import (
	"encoding/json"
	"fmt"
	"net/netip"
	"os"
	"time"
)

// Kind is what runs on a machine.
type Kind int

const (
	// StandIn is the lab's own imitation of Talos. It installs, upgrades and fails on demand, and runs no pods.
	StandIn Kind = iota
	// Real is Talos's own code in container mode. It runs pods, and has no disks.
	Real
)

func (k Kind) String() string {
	if k == Real {
		return "real Talos"
	}
	return "stand-in"
}

// Platform is the Talos platform that an image was built for.
type Platform string

// The platforms that the node knows.
const (
	Metal     Platform = "metal"
	OpenStack Platform = "openstack"
	AWS       Platform = "aws"
)

// Spec describes one machine. The node reads it again at every boot, and follows Faults while it runs.
type Spec struct {
	Platform Platform `json:"platform"`
	// Image boots while the disk holds no installation; an install or an upgrade supersedes it.
	Image Image `json:"image"`
	// Arch is the architecture the node reports; amd64 if empty.
	Arch string `json:"arch,omitempty"`
	// SecureBoot is what the node says of its firmware. The stand-in boots an unsigned Talos all the same.
	SecureBoot bool `json:"secureBoot,omitempty"`
	// MemoryMiB is the memory the node reports; 4096 if zero.
	MemoryMiB uint64 `json:"memoryMiB,omitempty"`

	// Dir holds everything that survives a power cut, and the journal.
	Dir string `json:"dir"`
	// Disks are the block devices the node reports; a cloud image boots from the first. If empty, there is one of
	// 20 GiB under the platform's usual name.
	Disks []Disk `json:"disks,omitempty"`

	// UserData is exactly what the platform's metadata service would serve, so it may be gzipped.
	UserData []byte `json:"userData,omitempty"`
	// Hostname is the name that DHCP or the platform offers, with or without a domain.
	Hostname string `json:"hostname,omitempty"`
	// ExternalAddresses are the public addresses in the platform's metadata, which Talos reads once a boot.
	ExternalAddresses []netip.Addr `json:"externalAddresses,omitempty"`
	// PhysicalLinks names the links that count as network cards, although they are veths.
	PhysicalLinks []string `json:"physicalLinks"`
	// DHCPv6 holds, by link, the addresses that the network leases to a config that asks for them.
	DHCPv6 map[string][]netip.Addr `json:"dhcpv6,omitempty"`

	// Etcd and KubeAPIServer are the paths of the real programs.
	Etcd          string `json:"etcd"`
	KubeAPIServer string `json:"kubeAPIServer"`

	// BootDelay is how long the machine stays silent at the start of every boot.
	BootDelay time.Duration `json:"bootDelay,omitempty"`
	// RealDelays makes the stand-in as slow to notice and to report a change as Talos and the kubelet are.
	RealDelays bool   `json:"realDelays,omitempty"`
	Faults     Faults `json:"faults,omitzero"`
}

// Disk is a block device.
type Disk struct {
	Model string `json:"model,omitempty"`
	// Path is the device's path, such as /dev/vda.
	Path    string `json:"path"`
	SizeGiB uint64 `json:"sizeGiB"`
}

// Faults are conditions outside the machine's config that a test can impose. Writing the spec again changes them
// within a second.
type Faults struct {
	// ClockNotInSync means that no time server answers. As in Talos, a node that has synchronised stays so until it
	// reboots, and machine.time.disabled makes the fault harmless.
	ClockNotInSync bool `json:"clockNotInSync,omitempty"`
	// UnpullableImages fails the pull of every image whose reference contains one of these strings: an installer,
	// etcd, the kubelet or a control plane component.
	UnpullableImages []string `json:"unpullableImages,omitempty"`
	// UnbootableVersions are Talos versions, such as v1.12.6, that install but do not boot, so that an upgrade to
	// one falls back to the previous installation.
	UnbootableVersions []string `json:"unbootableVersions,omitempty"`
	// WaitingServices are extension services, such as qemu-guest-agent, that wait for a device that the machine
	// lacks: /dev/<name>. They change at the next boot.
	WaitingServices []string `json:"waitingServices,omitempty"`
}

// Write stores the spec atomically, so that a running node never sees half of it.
func (s Spec) Write(path string) error {
	data, err := json.MarshalIndent(s, "", "  ")
	if err != nil {
		return err
	}
	if err := os.WriteFile(path+".new", data, 0o600); err != nil {
		return err
	}
	return os.Rename(path+".new", path)
}

// ReadSpec loads what [Spec.Write] stored.
func ReadSpec(path string) (Spec, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return Spec{}, err
	}
	var spec Spec
	if err := json.Unmarshal(data, &spec); err != nil {
		return Spec{}, fmt.Errorf("machine spec %s: %w", path, err)
	}
	return spec, nil
}
