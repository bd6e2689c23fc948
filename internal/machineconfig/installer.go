package machineconfig

import (
	"cmp"
	"fmt"
	"reflect"
	"strings"

	"github.com/siderolabs/talos/pkg/machinery/config"
	"github.com/siderolabs/talos/pkg/machinery/config/types/v1alpha1"

	"github.com/hatalos/pulumi-hatalos/internal/plan"
	"github.com/hatalos/pulumi-hatalos/internal/problem"
	"github.com/hatalos/pulumi-hatalos/internal/talosversion"
)

// EmptySchematic is every Image Factory's id for Talos without extensions.
const EmptySchematic = "376567988ad370138ad8b2698212367b8edcb69b5fd68c80be1f2ec7d603b4ba"

// SecureBootSuffix ends the name of a repository of signed installers.
const SecureBootSuffix = "-secureboot"

// InstallerRepository returns the factory's registry path for the platform's installers.
func InstallerRepository(cluster *plan.Cluster, secureBoot bool) string {
	_, host, _ := strings.Cut(cluster.ImageFactory, "://")
	repository := host + "/" + cluster.Platform.Name + "-installer"
	if secureBoot {
		repository += SecureBootSuffix
	}
	return repository
}

// installerImage returns the image that installs the node's build of Talos.
func (c Cluster) installerImage(node Node) string {
	return fmt.Sprintf("%s/%s:v%s", InstallerRepository(c.Plan, node.Plan.Pool.Schematic.SecureBoot), cmp.Or(node.Schematic, c.Schematic), c.Plan.Talos)
}

func (c Cluster) configureInstall(install *v1alpha1.InstallConfig, node Node) {
	if m := node.Plan.Machine; m != nil && m.DiskSelector != nil {
		install.InstallDisk, install.InstallDiskSelector = "", m.DiskSelector
	}
	// Before this contract, GRUB takes its arguments from the config and not from the image.
	if c.Contract <= talosversion.LastSingleDocument {
		install.InstallExtraKernelArgs = node.Plan.Pool.Schematic.Contents().KernelArgs //nolint:staticcheck // as above
	}
}

// checkInstallDisk is apart from the invariants, since the machines of one pool may differ in it.
func checkInstallDisk(problems *problem.List, patched config.Provider, m *plan.Machine) {
	if !m.DiskNamed || !overridesDisk(patched, m) {
		return
	}
	property := ".installDisk"
	if m.DiskSelector != nil {
		property += "Selector"
	}
	problems.Addf(m.Path+property, "a patch of machine.install overrides it; name the disk in only one of the two")
}

func overridesDisk(patched config.Provider, m *plan.Machine) bool {
	install := patched.RawV1Alpha1().MachineConfig.MachineInstall
	if m.DiskSelector != nil {
		return install == nil || install.InstallDisk != "" || !reflect.DeepEqual(install.InstallDiskSelector, m.DiskSelector)
	}
	return install == nil || install.InstallDisk != m.InstallDisk || install.InstallDiskSelector != nil
}
