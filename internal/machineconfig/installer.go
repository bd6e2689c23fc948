package machineconfig

import (
	"fmt"
	"strings"

	"github.com/hatalos/pulumi-hatalos/internal/plan"
)

// EmptySchematic is every Image Factory's id for Talos without extensions.
const EmptySchematic = "376567988ad370138ad8b2698212367b8edcb69b5fd68c80be1f2ec7d603b4ba"

// InstallerRepository returns the factory's registry path for the platform's installers.
func InstallerRepository(cluster *plan.Cluster) string {
	_, host, _ := strings.Cut(cluster.ImageFactory, "://")
	return host + "/" + cluster.Platform.Name + "-installer"
}

// InstallerImage returns the image that installs the cluster's Talos version with a schematic.
func InstallerImage(cluster *plan.Cluster, schematic string) string {
	return fmt.Sprintf("%s/%s:v%s", InstallerRepository(cluster), schematic, cluster.Talos)
}

// Schematic returns the factory's description of Talos with checked extension names.
func Schematic(extensions []string) string {
	if len(extensions) == 0 {
		return "customization: {}\n"
	}
	var text strings.Builder
	text.WriteString("customization:\n  systemExtensions:\n    officialExtensions:\n")
	for _, name := range extensions {
		fmt.Fprintf(&text, "      - %q\n", name)
	}
	return text.String()
}
