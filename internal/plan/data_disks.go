package plan

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hatalos/pulumi-hatalos/internal/problem"
)

const (
	maxDataDisks  = 20
	maxDataDiskGB = 65536
)

// DataDisk is a further volume of each node in a pool.
type DataDisk struct {
	// Name is part of its resources' names.
	Name   string
	SizeGB int
	// Type is empty for the platform's default.
	Type           string
	DeleteWithNode bool
}

// DataDiskPath returns the property path of one of the pool's data disks.
func (p *Pool) DataDiskPath(i int) string { return problem.Index(p.Path+".dataDisks", i) }

// addDataDisks goes by names and not by places, so that removing one disk cannot give its data to the next.
func (p *Pool) addDataDisks(problems *problem.List, typed []DataDisk) {
	if len(typed) > maxDataDisks {
		problems.Addf(p.Path+".dataDisks", "there are %d and the limit is %d; use fewer and larger ones", len(typed), maxDataDisks)
		return
	}
	for i, disk := range typed {
		path := p.DataDiskPath(i)
		disk.Name, disk.Type = cmp.Or(strings.ToLower(strings.TrimSpace(disk.Name)), "data"), strings.TrimSpace(disk.Type)
		if !IsDNSLabel(disk.Name) {
			problems.Addf(path+".name", "%q cannot be part of a volume's name; %s", typed[i].Name, LabelRule)
		}
		if other := slices.IndexFunc(p.DataDisks, func(other DataDisk) bool { return other.Name == disk.Name }); other >= 0 {
			problems.Addf(path+".name", "%q is also the name of %s; give each disk its own", disk.Name, p.DataDiskPath(other))
		}
		if disk.SizeGB < 1 || disk.SizeGB > maxDataDiskGB {
			problems.Addf(path+".sizeGb", "%d is not a size; give from 1 to %d GB", disk.SizeGB, maxDataDiskGB)
		}
		p.DataDisks = append(p.DataDisks, disk)
	}
}
