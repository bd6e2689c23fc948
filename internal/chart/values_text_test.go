package chart

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var valuesAsJSON = map[string]string{
	"":                                   `null`,
	"\ufeff# mine\r\na:\r\n  b: 1\r\n":   `{"a":{"b":1}}`,
	"a: no\nb: 'no'\non: [On]":           `{"a":false,"b":"no","on":[true]}`,
	"tcp: {5432: db, true: 1}":           `{"tcp":{"5432":"db","true":1}}`,
	"since: 2026-01-02":                  `{"since":"2026-01-02"}`,
	"a: &a {b: 1}\nc: {<<: *a, d: 2}":    `{"a":{"b":1},"c":{"b":1,"d":2}}`,
	"a: {b: 1, c: ~}\n---\na: {d: null}": `{"a":{"b":1,"c":null,"d":null}}`,
}

func TestValuesAreReadAsHelmReadsThem(t *testing.T) {
	for text, want := range valuesAsJSON {
		values, err := readValues(text)
		require.NoError(t, err, text)
		got, err := json.Marshal(values)
		require.NoError(t, err)
		assert.JSONEq(t, want, string(got), text)
	}
}

var faultyValues = map[string]string{
	"./hunter2.yaml":           "use fn::readFile",
	"- hunter2":                "it is not a mapping",
	"a: hunter2\na: 1":         "has a key twice",
	"a: .inf":                  "that JSON cannot hold",
	"a: !!int hunter2":         "that JSON cannot hold",
	"a:\n\tb: hunter2":         "indent with spaces",
	"a: “hunter2”":             "curly quotes",
	"hunter2: &a {b: [*a, 1]}": "once its aliases are expanded",
}

func TestFaultyValuesAreExplainedAndNotQuoted(t *testing.T) {
	for text, want := range faultyValues {
		if _, err := readValues(text); assert.ErrorContains(t, err, want, text) {
			assert.NotContains(t, err.Error(), "hunter")
		}
	}
}

func FuzzValues(f *testing.F) {
	for _, seeds := range []map[string]string{valuesAsJSON, faultyValues} {
		for text := range seeds {
			f.Add(text)
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		if values, err := readValues(text); err == nil {
			_, err = json.Marshal(Merge(Values{"a": Values{"b": 1}}, values))
			assert.NoError(t, err)
		}
	})
}
