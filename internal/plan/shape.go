package plan

// Shape holds the settings of a pool that only a new machine can change, by their properties. An empty one is left to the
// platform, except for the networks.
type Shape map[string]string

// The properties of a shape.
const (
	Size     = "size"
	DiskGB   = "diskGb"
	Zones    = "zones"
	Networks = "networks"
)

// Lacks returns the properties in which a machine of this shape is not as wanted.
func (s Shape) Lacks(wanted Shape) (properties []string) {
	for _, property := range []string{Size, DiskGB, Zones} {
		if wanted[property] != "" && wanted[property] != s[property] {
			properties = append(properties, property)
		}
	}
	if wanted[Networks] != s[Networks] {
		properties = append(properties, Networks)
	}
	return properties
}
