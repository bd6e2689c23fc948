package adopt

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/siderolabs/talos/pkg/machinery/config"
	"github.com/siderolabs/talos/pkg/machinery/config/encoder"
	"github.com/siderolabs/talos/pkg/machinery/config/types/network"
	"go.yaml.in/yaml/v4"

	"github.com/hatalos/pulumi-hatalos/internal/machineconfig"
)

// tree is a mapping in a config.
type tree = map[string]any

// edit is one difference between the package's config for a node and the node's own.
type edit struct {
	// path is in the main document. Without one, the value is a whole further document.
	path []string
	// A merge cannot shorten a list or empty a value, so those are deleted first.
	deletes bool
	value   any
	secret  bool
}

func (e edit) id() string { return fmt.Sprintf("%q %t %#v", e.path, e.deletes, e.value) }

// documents returns a config's main document, and the others but the host name's.
func documents(cfg config.Provider) (main tree, others []tree, err error) {
	text, err := cfg.EncodeBytes(encoder.WithComments(encoder.CommentsDisabled))
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); err == nil; {
		var document tree
		switch err = decoder.Decode(&document); {
		case err != nil || document["kind"] == network.HostnameKind:
		case document["kind"] == nil:
			main = document
		default:
			others = append(others, document)
		}
	}
	if !errors.Is(err, io.EOF) {
		return nil, nil, errors.New("a machine config cannot be read") // The error may quote it.
	}
	return main, others, nil
}

// editsFor returns what turns the package's config into the live one, apart from what every adopted node gets.
func editsFor(own, live config.Provider) (edits []edit, err error) {
	from, _, ownErr := documents(own)
	to, others, liveErr := documents(live)
	redacted, redactedOthers, err := documents(live.RedactSecrets("secret"))
	if err = errors.Join(ownErr, liveErr, err); err != nil {
		return nil, err
	}
	concede(from, to, live.Machine().Type().IsControlPlane())

	edits = compare(nil, from, to)
	for i, e := range edits {
		edits[i].secret = e.value != nil && (!reflect.DeepEqual(valueAt(to, e.path), valueAt(redacted, e.path)) && e.path[1] != "certSANs" || mayBeSecret(e))
	}
	for i, document := range others {
		e := edit{value: document}
		e.secret = !reflect.DeepEqual(document, redactedOthers[i]) || mayBeSecret(e)
		edits = append(edits, e)
	}
	return edits, nil
}

// concede gives the live config the package's value wherever adoption changes it anyway.
func concede(own, live tree, controlPlane bool) {
	paths := [][]string{{"machine", "nodeLabels", machineconfig.PoolLabel}, {"machine", "install", "image"}, {"machine", "network", "hostname"}}
	if valueAt(live, []string{"machine", "install"}) == nil {
		paths[1] = paths[1][:2]
	}
	if !controlPlane {
		paths = append(paths, []string{"cluster", "clusterName"})
	}
	for _, path := range paths {
		if value := valueAt(own, path); value != nil {
			put(live, path, value)
		}
	}
	path := []string{"machine", "certSANs"}
	sans, _ := valueAt(own, path).([]any)
	held, _ := valueAt(live, path).([]any)
	put(live, path, slices.Concat(sans, slices.DeleteFunc(held, func(san any) bool { return slices.Contains(sans, san) })))
}

func compare(path []string, from, to any) (edits []edit) {
	fromTree, _ := from.(tree)
	toTree, _ := to.(tree)
	fromList, _ := from.([]any)
	toList, _ := to.([]any)
	switch {
	case reflect.DeepEqual(from, to):
		return nil
	case to == nil:
		return []edit{{path: path, deletes: true}}
	case len(toTree) > 0 && !slices.Contains(path, "auditPolicy"): // A merge replaces that one whole.
		keys := slices.AppendSeq(slices.Collect(maps.Keys(fromTree)), maps.Keys(toTree))
		slices.Sort(keys)
		for _, key := range slices.Compact(keys) {
			edits = append(edits, compare(append(slices.Clip(path), key), fromTree[key], toTree[key])...)
		}
		return edits
	case len(fromList) > 0 && len(toList) > len(fromList) && reflect.DeepEqual(fromList, toList[:len(fromList)]):
		return []edit{{path: path, value: toList[len(fromList):]}}
	default:
		return []edit{{path: path, value: to, deletes: fromList != nil || fromTree != nil || from != nil && to == ""}}
	}
}

// Machinery marks only some secrets. Any of these may hold others.
var (
	freeText   = []string{"files", "inlineManifests", "env", "pods", "extraManifestHeaders", "credentialProviderConfig"}
	secretSign = regexp.MustCompile(`(?i)passw|passphrase|secret|token|privatekey|presharedkey|private key|\bauth\b|://[^/\s]*@|://\S*\?|` +
		`kind:(ExtensionServiceConfig|EnvironmentConfig|EtcFileConfig)`)
)

func mayBeSecret(e edit) bool {
	_, flag := e.value.(bool)
	return !flag && (slices.ContainsFunc(e.path, func(key string) bool { return slices.Contains(freeText, key) }) || secretSign.MatchString(fmt.Sprint(e.path, e.value)))
}

func valueAt(document tree, path []string) (value any) {
	value = document
	for _, key := range path {
		section, _ := value.(tree)
		value = section[key]
	}
	return value
}

func put(document tree, path []string, value any) {
	for _, key := range path[:len(path)-1] {
		if document[key] == nil {
			document[key] = tree{}
		}
		document = document[key].(tree)
	}
	document[path[len(path)-1]] = value
}

// takeShared removes from some nodes' edits those that all of them have, and returns them.
func takeShared(all []*[]edit) (shared []edit) {
	counts := map[string]int{}
	for _, edits := range all {
		for _, e := range *edits {
			counts[e.id()]++
		}
	}
	isShared := func(e edit) bool { return counts[e.id()] == len(all) }
	for _, e := range *all[0] {
		if isShared(e) {
			shared = append(shared, e)
		}
	}
	for _, edits := range all {
		*edits = slices.DeleteFunc(*edits, isShared)
	}
	return shared
}

// patchOf writes some edits as one patch. It is empty if they have nothing to say.
func patchOf(edits []edit, valueOf func(edit) any) (string, error) {
	main, all := tree{}, []any(nil)
	for _, e := range edits {
		switch value := valueOf(e); {
		case value == nil:
		case e.path == nil:
			all = append(all, value)
		default:
			put(main, e.path, value)
		}
	}
	if len(main) > 0 {
		all = slices.Insert(all, 0, any(main))
	}
	return encode(all...)
}

func encode(all ...any) (string, error) {
	var texts []string
	for _, document := range all {
		text, err := yaml.Dump(document, yaml.WithIndent(2), yaml.WithLineWidth(-1))
		if err != nil {
			return "", err
		}
		texts = append(texts, string(text))
	}
	return strings.Join(texts, "---\n"), nil
}
