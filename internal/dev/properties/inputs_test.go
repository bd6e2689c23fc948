package properties_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/hatalos/pulumi-hatalos/components"
	"github.com/hatalos/pulumi-hatalos/internal/dev/graphtest"
	"github.com/hatalos/pulumi-hatalos/internal/plugin"
	"github.com/hatalos/pulumi-hatalos/internal/problem"
)

// The tests here change one input of a valid program. They find the inputs in the Go types, so they cover a new one.

// input is a place in a sample. Its path goes through the first entry of each list.
type input struct {
	sample
	path string
	typ  reflect.Type
}

func (in input) String() string { return graphtest.Kind(in.token) + " " + in.path }

func allInputs() (inputs []input) {
	var walk func(s sample, path string, t reflect.Type)
	walk = func(s sample, path string, t reflect.Type) {
		if t.Kind() == reflect.Pointer {
			t = t.Elem()
		}
		if slices.Contains([]string{"metal", "openstack", "aws"}, path) && !strings.Contains(s.text, path+":") {
			return
		}
		if path != "" {
			inputs = append(inputs, input{s, path, t})
		}
		switch {
		case t.Kind() == reflect.Struct:
			for _, field := range plugin.Fields(t) {
				walk(s, strings.TrimPrefix(path+"."+field.Property, "."), field.Type)
			}
		case t.Kind() == reflect.Slice:
			walk(s, path+"[0]", t.Elem())
		case t == plugin.StringArrayInput:
			walk(s, path+"[0]", plugin.StringInput)
		}
	}
	for _, s := range samples {
		walk(s, "", served[s.token].Inputs)
	}
	return inputs
}

// with deploys the sample with a value in this place.
func (in input) with(value any) *deployment {
	steps := strings.Split(strings.ReplaceAll(in.path, "[0]", ".0"), ".")
	return (&deployment{token: in.token, program: asObject(put(in.program(), steps, value))}).run()
}

func put(into any, steps []string, value any) any {
	if len(steps) == 0 {
		return value
	}
	if steps[0] == "0" {
		entries, _ := into.([]any)
		if len(entries) == 0 {
			entries = []any{nil}
		}
		entries[0] = put(entries[0], steps[1:], value)
		return entries
	}
	fields := asObject(into)
	if fields == nil {
		fields = object{}
	}
	fields[steps[0]] = put(fields[steps[0]], steps[1:], value)
	return map[string]any(fields)
}

func TestTheSamplesAreValid(t *testing.T) {
	for _, s := range samples {
		assert.NoError(t, (&deployment{token: s.token, program: s.program()}).run().err, s.text)
	}
}

// pastLimit returns a value of the input's type that is too large, or nil for a type that has no size.
func (in input) pastLimit(entries, bytes int) any {
	switch kind := in.typ.Kind(); {
	case kind == reflect.Slice && in.typ.Elem().Kind() == reflect.Struct:
		return slices.Repeat([]any{map[string]any{}}, entries)
	case kind == reflect.Slice || in.typ == plugin.StringArrayInput:
		return slices.Repeat([]any{"a"}, entries)
	case kind == reflect.Map:
		mapping := map[string]any{}
		for i := range entries {
			mapping[fmt.Sprint("key", i)] = nil
		}
		return mapping
	case kind == reflect.String || kind == reflect.Interface:
		return strings.Repeat("a", bytes)
	default:
		return nil
	}
}

// oversized returns each input that has a size, from the first sample that has it.
func oversized() []input {
	seen := map[string]bool{}
	return slices.DeleteFunc(allInputs(), func(in input) bool {
		repeated := seen[in.String()]
		seen[in.String()] = true
		return repeated || in.pastLimit(1, 1) == nil
	})
}

func TestEveryInputHasALimit(t *testing.T) {
	for _, in := range oversized() {
		problems := in.with(in.pastLimit(2001, 1<<20+1)).refusal(t)
		assert.True(t, slices.ContainsFunc(problems, func(p problem.Problem) bool {
			return p.Path == in.path && strings.Contains(p.Reason, "the limit is")
		}), "%s: %v", in, problems)
	}
}

// BenchmarkRefusal reports the slowest refusal of an input that is far past its limit.
func BenchmarkRefusal(b *testing.B) {
	for _, s := range samples {
		s.program() // The first call makes keys.
	}
	var slowest float64
	var culprit input
	for b.Loop() {
		for _, in := range oversized() {
			value, start := in.pastLimit(100_000, 16<<20), b.Elapsed()
			require.Error(b, in.with(value).err, in)
			if took := (b.Elapsed() - start).Seconds(); took > slowest {
				slowest, culprit = took, in
			}
		}
	}
	b.Log("the slowest is", culprit)
	b.ReportMetric(slowest, "s/slowest")
}

// oddValues are JSON, or else text. They are what people mistype, and what would break out of a name or a file.
var oddValues = []string{
	`null`, `true`, `0`, `-1`, `2.5`, `1e30`, `[]`, `{}`, `[null]`, `[[]]`, `[{}]`, `{"": null}`, `{"a": {"b": 1}}`, `[""]`,
	``, ` `, `-`, `a.b`, "a\nb: c", "\ufeffa", `a"\`, `%s%n`, `../..`, `a::b`, `$patch`, `睫`, `0.0.0.0/0`, `::/0`, `::ffff:10.5.0.12`,
	`10.5.0.12/32`, `fd00::/8`, `fe80::1%eth0`, `255.255.255.255`, `v1.99.0-x`, `9999999h`, `https://a:b@c/`, `<unknown>`, `<secret>`,
}

// requireVerdict accepts a refusal that names properties, or a cluster that Talos would take. Anything else, such as an
// error that comes once something has been created, fails.
func (in input) requireVerdict(t require.TestingT, text string) {
	var value any
	if json.Unmarshal([]byte(text), &value) != nil {
		value = strings.ToValidUTF8(text, "?") // gRPC carries nothing else
	}
	if count, isNumber := value.(float64); isNumber && count > 9 && count <= 2000 && strings.HasSuffix(in.path, ".count") {
		return // valid, and slow
	}
	d := in.with(value)
	if d.preview && d.err != nil && strings.Contains(d.err.Error(), "malformed RPC secret: missing value") {
		// Pulumi's mocks, unlike its engine, cannot decode a secret that is unknown. That must be all that went wrong.
		require.NotErrorAs(t, d.err, new(*problem.Error), "a refusal came after a resource was registered")
		require.Equal(t, "<unknown>", text, "only an unknown input may make a secret unknown")
		require.NotContains(t, d.err.Error(), "panic")
		return
	}
	for _, p := range d.refusal(t) {
		require.NotContains(t, p.String(), "%!")
		require.NotContains(t, p.Reason, secretText)
	}
	if d.err == nil && !d.preview && in.token == components.HATalosClusterToken {
		d.requireValidConfigs(t)
	}
}

func TestAnOddValueIsTakenOrRefusedByName(t *testing.T) {
	inputs := allInputs()
	check(t, 60, func(t *rapid.T) {
		// Rapid favours a list's first entries, so the choice is scattered.
		n := rapid.Uint64().Draw(t, "choice") * 0x9e3779b97f4a7c15 >> 16
		in, text := inputs[n%uint64(len(inputs))], oddValues[n>>24%uint64(len(oddValues))]
		t.Logf("%s = %q in %s", in, text, in.text)
		in.requireVerdict(t, text)
	})
}

func FuzzInput(f *testing.F) {
	inputs := allInputs()
	for i, text := range oddValues {
		f.Add(uint16(i*len(inputs)/len(oddValues)), text)
	}
	f.Fuzz(func(t *testing.T, choice uint16, text string) {
		in := inputs[int(choice)%len(inputs)]
		t.Logf("%s = %q in %s", in, text, in.text)
		in.requireVerdict(t, text)
	})
}

// FuzzHandle gives an ingress a damaged handle, as a stack reference or an edited output could.
func FuzzHandle(f *testing.F) {
	for i, s := range ingresses {
		handle := s.program().text("cluster")
		f.Add(uint8(i), handle)
		var parts object
		require.NoError(f, json.Unmarshal([]byte(handle), &parts))
		for _, key := range slices.Sorted(maps.Keys(parts)) {
			f.Add(uint8(i), asObject(put(parts.clone(), []string{key}, nil)).String())
		}
	}
	f.Fuzz(func(t *testing.T, choice uint8, handle string) {
		input{sample: ingresses[int(choice)%len(ingresses)], path: "cluster"}.with(strings.ToValidUTF8(handle, "?")).refusal(t)
	})
}
