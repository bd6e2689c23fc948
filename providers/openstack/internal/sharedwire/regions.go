package sharedwire

import (
	"slices"
	"strings"

	"github.com/siderolabs/talos/pkg/machinery/labels"

	"github.com/hatalos/pulumi-hatalos/internal/plan"
	"github.com/hatalos/pulumi-hatalos/internal/problem"
)

// listedRegion is an entry of openstack.regions.
type listedRegion struct {
	// Path is its property path, such as openstack.regions[1].
	Path string
	// Name is the cloud's. Key is its form in the names of resources.
	Name, Key string
	// Number alone decides the region's addresses, so that other regions may come and go.
	Number int
}

// parseRegions returns a region for each request, in the same order, or none past the limit.
func parseRegions(problems *problem.List, path string, requests []RegionSettings) []listedRegion {
	if len(requests) > maxRegions {
		problems.Addf(path, "it has %d entries and the limit is %d; remove some", len(requests), maxRegions)
		return nil
	}
	var regions []listedRegion
	for i, req := range requests {
		r := listedRegion{Path: problem.Index(path, i), Name: strings.TrimSpace(req.Name), Number: req.Number}
		r.Key = plan.AsDNSLabel(r.Name)
		sameName := slices.IndexFunc(regions, func(other listedRegion) bool { return other.Key == r.Key })
		switch {
		case r.Name == "":
			problems.Addf(r.Path+".name", "it is required; `openstack region list` shows the choices")
		case labels.ValidateLabelValue(r.Name) != nil:
			problems.Addf(r.Path+".name", "%q cannot be the value of the label %s; give the region's id, like GRA9", req.Name, plan.RegionLabel)
		case sameName >= 0:
			problems.Addf(r.Path+".name", "%s is also at %s; list each region once", r.Name, regions[sameName].Path)
		}
		sameNumber := slices.IndexFunc(regions, func(other listedRegion) bool { return other.Number == r.Number })
		switch {
		case r.Number < 1 || r.Number > maxRegions:
			problems.Addf(r.Path+".number", "it must be from 1 to %d; give each region its own, which decides its addresses for good", maxRegions)
		case sameNumber >= 0:
			problems.Addf(r.Path+".number", "%d is also the number of %s; give each region its own", r.Number, regions[sameNumber].Path)
		}
		regions = append(regions, r)
	}
	return regions
}
