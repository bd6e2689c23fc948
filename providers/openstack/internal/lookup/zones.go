package lookup

import (
	"slices"

	"github.com/hatalos/pulumi-hatalos/providers/openstack/internal/binding"
)

// Zones are a region's availability zones. Both lists are empty while the cloud cannot be asked.
type Zones struct {
	Servers, Volumes []string
}

// Zones asks Nova and Cinder. The path is that of the setting which needs volumes.
func (c Cloud) Zones(path string) Zones {
	query := binding.ZonesQuery{Region: c.region}
	volumes, err := binding.LookupVolumeZones(c.in.Ctx, query, c.parent)
	if err != nil {
		c.in.Addf(path, "it needs Cinder%s, which does not list its zones; remove it if the cloud has none: %s", c.where(), Explain(err))
	}
	servers, err := binding.LookupServerZones(c.in.Ctx, query, c.parent)
	if err != nil {
		c.in.Addf(path, "Nova%s does not list its zones: %s", c.where(), Explain(err))
	}
	return Zones{Servers: servers.Names, Volumes: volumes.Names}
}

// ForAllVolumes is empty where volumes go to their servers' zones. Where Cinder lacks one of those, it is one of Cinder's own.
func (z Zones) ForAllVolumes() string {
	const usual = "nova"
	switch {
	case len(z.Volumes) == 0 || !slices.ContainsFunc(z.Servers, func(zone string) bool { return !slices.Contains(z.Volumes, zone) }):
		return ""
	case slices.Contains(z.Volumes, usual):
		return usual
	}
	return slices.Min(z.Volumes)
}
