package observe

import "github.com/hatalos/pulumi-hatalos/internal/lifecycle/probe"

// NeedsUpgrade reports whether a node runs another Talos version or schematic than it should.
func (o *Observer) NeedsUpgrade(report *probe.Report) bool {
	return !report.Talos.EQ(o.TalosVersion) || report.SchematicOrEmpty() != o.WantedSchematic(report)
}

func (o *Observer) keepsSchematics() bool { return o.Want.KeepsSchematic() && !o.dropsExtensions }

// WantedSchematic returns the schematic that a node should run.
func (o *Observer) WantedSchematic(report *probe.Report) string {
	if o.keepsSchematics() {
		return report.SchematicOrEmpty()
	}
	return o.Want.Installer.Schematic
}
