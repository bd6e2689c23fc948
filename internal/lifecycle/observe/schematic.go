package observe

import (
	"context"
	"fmt"
	"strings"

	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/probe"
	"github.com/hatalos/pulumi-hatalos/internal/machineconfig"
)

// NeedsUpgrade reports whether a node runs another Talos version or schematic than it should.
func (o *Observer) NeedsUpgrade(n *Node) bool {
	return !n.Report.Talos.EQ(o.TalosVersion) || n.Report.SchematicOrEmpty() != o.wantedSchematic(n)
}

func (o *Observer) keepsSchematic(n *Node) bool {
	return o.Want.KeepsSchematic(n.Node) && !n.dropsSchematic
}

func (o *Observer) wantedSchematic(n *Node) string {
	if o.keepsSchematic(n) {
		return n.Report.SchematicOrEmpty()
	}
	return o.Want.InstallerOf(n.Node).Schematic
}

// InstallerImage returns the image that upgrades a node. A machine under Secure Boot gets the signed one, whatever the
// program says, since it would start no other.
func (o *Observer) InstallerImage(ctx context.Context, n *Node) (string, error) {
	repository := o.Want.InstallerOf(n.Node).Repository
	// A cloud's server that is listed as a machine would lose its platform with the installer for metal.
	platform, err := probe.Platform(ctx, o.Talos.Node(n.Address))
	if err != nil {
		return "", err
	}
	if platform != "" && platform != "container" {
		repository = strings.Replace(repository, "/metal-installer", "/"+platform+"-installer", 1)
	}
	secure, err := probe.SecureBoot(ctx, o.Talos.Node(n.Address))
	if secure && !strings.HasSuffix(repository, machineconfig.SecureBootSuffix) {
		repository += machineconfig.SecureBootSuffix
	}
	return fmt.Sprintf("%s/%s:v%s", repository, o.wantedSchematic(n), o.TalosVersion), err
}
