package aws

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"

	"github.com/hatalos/pulumi-hatalos/tests/lab/machine"
	"github.com/hatalos/pulumi-hatalos/tests/lab/tools"
)

const (
	sideroAccount   = "540036508848"
	strangerAccount = "111122223333"
	// officialSchematic is the one that Talos's release tooling builds its AMIs from.
	officialSchematic = "10e276a06c1f86b182757a962258ac00655d3425e5957f617bdc82f06894e39b"
)

// AMI is a public image in the lab's region.
type AMI struct {
	Version, Arch, Owner string
}

// OfficialAMI is Sidero Labs's image of a Talos version, such as v1.12.6, for amd64 or arm64.
func OfficialAMI(version, arch string) AMI {
	return AMI{Version: version, Arch: arch, Owner: sideroAccount}
}

// catalog is in order of publication. A search for the newest image, or by name alone, finds a wrong one.
func catalog() []AMI {
	var images []AMI
	for _, arch := range []string{"amd64", "arm64"} {
		for _, version := range []string{"v1.9.5", "v" + tools.TalosVersion, "v1.12.7"} {
			images = append(images, OfficialAMI(version, arch))
		}
		images = append(images, AMI{Version: "v" + tools.TalosVersion, Arch: arch, Owner: strangerAccount})
	}
	return images
}

// ID is the image's id in EC2.
func (a AMI) ID() string {
	sum := sha256.Sum256(fmt.Append(nil, a))
	return fmt.Sprintf("ami-0%x", sum[:8])
}

func (a AMI) image() machine.Image {
	return machine.Image{Version: a.Version, Schematic: officialSchematic}
}

// catalogFile returns the catalog as moto reads it.
func catalogFile() ([]byte, error) {
	var entries []map[string]any
	for day, a := range catalog() {
		entries = append(entries, map[string]any{
			"ami_id":              a.ID(),
			"name":                fmt.Sprintf("talos-%s-%s-%s", a.Version, Region, a.Arch),
			"owner_id":            a.Owner,
			"public":              true,
			"architecture":        map[string]string{"amd64": "x86_64", "arm64": "arm64"}[a.Arch],
			"creation_date":       fmt.Sprintf("2026-03-%02dT00:00:00.000Z", day+1),
			"virtualization_type": "hvm",
			"root_device_type":    "ebs",
			"root_device_name":    "/dev/xvda",
		})
	}
	return json.Marshal(entries)
}
