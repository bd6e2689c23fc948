package machineconfig

import (
	"fmt"
	"slices"
	"sync"

	"github.com/siderolabs/talos/pkg/machinery/config/configloader"
	"github.com/siderolabs/talos/pkg/machinery/config/encoder"
	"github.com/siderolabs/talos/pkg/machinery/config/types/block"
	"github.com/siderolabs/talos/pkg/machinery/config/types/cri"
	"github.com/siderolabs/talos/pkg/machinery/config/types/hardware"
	"github.com/siderolabs/talos/pkg/machinery/config/types/network"
	"github.com/siderolabs/talos/pkg/machinery/config/types/runtime"
	"github.com/siderolabs/talos/pkg/machinery/config/types/runtime/extensions"
	"github.com/siderolabs/talos/pkg/machinery/config/types/security"
	"github.com/siderolabs/talos/pkg/machinery/config/types/siderolink"
	"github.com/siderolabs/talos/pkg/machinery/config/types/v1alpha1"

	"github.com/hatalos/pulumi-hatalos/internal/problem"
)

// vocabulary is the words of Talos's config, from the reference that machinery carries. None of them is a secret.
type vocabulary struct {
	kinds, fields []string
	// under has the fields of a section, and values those that an enum takes, both by the key's name.
	under, values map[string][]string
}

var manual = sync.OnceValue(func() vocabulary {
	v := vocabulary{under: map[string][]string{}, values: map[string][]string{}}
	for _, file := range []*encoder.FileDoc{
		v1alpha1.GetFileDoc(), block.GetFileDoc(), cri.GetFileDoc(), extensions.GetFileDoc(), hardware.GetFileDoc(),
		network.GetFileDoc(), runtime.GetFileDoc(), security.GetFileDoc(), siderolink.GetFileDoc(),
	} {
		for _, section := range file.Structs {
			if isKind(section.Type) {
				v.kinds = append(v.kinds, section.Type)
			}
			for _, field := range section.Fields {
				v.fields = append(v.fields, field.Name)
				v.values[field.Name] = slices.Compact(append(v.values[field.Name], field.Values...))
				for _, place := range section.AppearsIn {
					v.under[place.FieldName] = append(v.under[place.FieldName], field.Name)
				}
			}
		}
	}
	return v
})

// isKind reports whether machinery knows a kind of document.
func isKind(kind string) bool {
	_, err := configloader.NewFromBytes(fmt.Appendf(nil, "{apiVersion: v1alpha1, kind: %q}", kind))
	return err == nil
}

// nearestKind is a remark in brackets, or empty.
func nearestKind(kind string) string {
	if slices.Contains(manual().kinds, kind+"Config") {
		return remark(kind + "Config")
	}
	return remark(problem.Nearest(kind, manual().kinds))
}

// nearestField is a remark on the first key of a path that is nearly one of Talos's, or empty.
func nearestField(keys []string) string {
	v, section := manual(), ""
	for _, key := range keys {
		known := v.under[section]
		if len(known) == 0 || section == "" {
			known = v.fields
		}
		if meant := problem.Nearest(key, known); meant != "" && !slices.Contains(v.fields, key) {
			return remark(meant)
		}
		section = key
	}
	return ""
}

func remark(meant string) string {
	if meant == "" {
		return ""
	}
	return " (did you mean " + meant + "?)"
}
