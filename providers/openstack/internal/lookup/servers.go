package lookup

import (
	"fmt"
	"slices"

	"github.com/hatalos/pulumi-hatalos/internal/input"
	"github.com/hatalos/pulumi-hatalos/providers/openstack/internal/binding"
)

// ImageID takes a name or an id.
func (c Cloud) ImageID(path string, given input.Value[string]) input.Value[string] {
	if given.Unknown || IsID(given.V) {
		return given
	}
	found, err := binding.LookupImage(c.in.Ctx, binding.ImageQuery{Region: c.region, Name: given.V}, c.parent)
	if err != nil {
		c.in.Addf(path, "cannot find one image named %s%s; `openstack image list` shows the names and ids: %s",
			given, c.where(), Reason(err, given))
	}
	return input.Value[string]{V: found.ID, Unknown: found.ID == "", Secret: given.Secret}
}

// Flavor takes a name or an id, which need not be a UUID. What it returns is zero while the size is unknown.
func (c Cloud) Flavor(size input.Value[string]) (flavor binding.FlavorInfo, isID bool, err error) {
	if size.Unknown || size.V == "" {
		return flavor, false, nil
	}
	if flavor, err = binding.LookupFlavor(c.in.Ctx, binding.FlavorQuery{Region: c.region, Name: &size.V}, c.parent); err == nil {
		return flavor, false, nil
	}
	if flavor, err := binding.LookupFlavor(c.in.Ctx, binding.FlavorQuery{Region: c.region, ID: &size.V}, c.parent); err == nil {
		return flavor, true, nil
	}
	return flavor, false, fmt.Errorf("cannot find the flavor %s%s (%s)", size, c.where(), Reason(err, size))
}

// FirstPortOf returns the first of some names that a port of the project has, and that port's id. Both are empty if there
// is none, or if the cloud does not say.
func (c Cloud) FirstPortOf(names []string) (name, id string) {
	session, err := c.Session()
	if err != nil || session.ProjectID == "" {
		return "", ""
	}
	for _, name := range names {
		// An administrator would see every project's ports.
		found, err := binding.LookupPortsNamed(c.in.Ctx, binding.PortNameQuery{Region: c.region, ProjectID: session.ProjectID, Name: name}, c.parent)
		if err == nil && len(found.IDs) > 0 {
			return name, slices.Min(found.IDs)
		}
	}
	return "", ""
}
