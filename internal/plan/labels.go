package plan

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/siderolabs/talos/pkg/machinery/labels"

	"github.com/hatalos/pulumi-hatalos/internal/input"
	"github.com/hatalos/pulumi-hatalos/internal/problem"
)

// LabelPrefix starts the keys of the labels and annotations that the package owns.
const LabelPrefix = "hatalos.io/"

// ManagedLabel is on the namespaces of the add-ons and the ingress.
const ManagedLabel = LabelPrefix + "managed"

var taintEffects = []string{"NoSchedule", "PreferNoSchedule", "NoExecute"}

func parseLabels(problems *problem.List, path string, typed map[string]string) map[string]string {
	if len(typed) == 0 {
		return nil
	}
	parsed := map[string]string{}
	for _, typedKey := range slices.Sorted(maps.Keys(typed)) {
		key, value := strings.TrimSpace(typedKey), strings.TrimSpace(typed[typedKey])
		switch {
		case labels.ValidateQualifiedName(key) != nil:
			problems.Addf(path, "%q is not a label's key; write one like example.com/tier", typedKey)
		case strings.HasPrefix(key, LabelPrefix):
			problems.Addf(path, "%q has a prefix that belongs to this package; use another", typedKey)
		case labels.ValidateLabelValue(value) != nil:
			problems.Addf(path, "%q is not a value for %s; use up to 63 letters, digits, dots, hyphens and underscores", value, key)
		default:
			parsed[key] = value
		}
	}
	return parsed
}

func parseTaints(problems *problem.List, path string, typed []string) []Taint {
	taints := parseList(problems, path, input.ListOf(typed...), parseTaint).Known()
	for i, taint := range taints {
		if slices.ContainsFunc(taints[:i], func(other Taint) bool { return other.Key == taint.Key && other.Effect == taint.Effect }) {
			problems.Addf(path, "%s:%s has two values; keep one", taint.Key, taint.Effect)
		}
	}
	return taints
}

// parseTaint reads the form that kubectl takes: key=value:Effect, or key:Effect.
func parseTaint(text string) (Taint, error) {
	pair, effect, _ := strings.Cut(text, ":")
	key, value, _ := strings.Cut(pair, "=")
	key, value = strings.TrimSpace(key), strings.TrimSpace(value)
	i := slices.IndexFunc(taintEffects, func(known string) bool { return strings.EqualFold(known, strings.TrimSpace(effect)) })
	if i < 0 || labels.ValidateQualifiedName(key) != nil || labels.ValidateLabelValue(value) != nil {
		return Taint{}, errors.New("is not a taint; write key=value:Effect, where the effect is NoSchedule, PreferNoSchedule or NoExecute")
	}
	return Taint{Key: key, Value: value, Effect: taintEffects[i]}, nil
}
