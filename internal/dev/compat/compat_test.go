package compat_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/internal/dev/compat"
)

// edit replaces a piece of a sample. It must cause the break that is named, or none.
type edit struct{ old, new, breaks string }

func checkEdits(t *testing.T, sample string, list func(string) []string, edits ...edit) {
	for _, e := range edits {
		require.Contains(t, sample, e.old)
		breaks := compat.Breaks(list(sample), list(strings.Replace(sample, e.old, e.new, 1)))
		if e.breaks == "" {
			assert.Empty(t, breaks, e.new)
		} else {
			assert.Contains(t, breaks, e.breaks)
		}
	}
}

// sources holds the text of packages by path, and type-checks them once.
type sources struct {
	texts   map[string]string
	checked map[string]*types.Package
}

func (s sources) Import(path string) (*types.Package, error) {
	if s.checked[path] == nil {
		files := token.NewFileSet()
		file, err := parser.ParseFile(files, path, s.texts[path], 0)
		if err != nil {
			return nil, err
		}
		if s.checked[path], err = (&types.Config{Importer: s}).Check(path, files, []*ast.File{file}, nil); err != nil {
			return nil, err
		}
	}
	return s.checked[path], nil
}

func TestBreaksOfTheGoAPI(t *testing.T) {
	const sample = `package api
import "m/cloud"
type CloudArgs = cloud.Args
type Args struct { Count int; hidden bool }
type Source interface { Get() string }
func (Args) Valid() bool { return true }
func New(name string, args *Args, options ...int) error { return nil }
const Token = "a:b"
---
package cloud
type Args struct { Format Format }
type Format string
const Raw Format = "raw"
func Helper() {}`
	list := func(text string) []string {
		api, cloud, _ := strings.Cut(text, "---")
		s := sources{map[string]string{"m/api": api, "m/cloud": cloud}, map[string]*types.Package{}}
		pkg, err := s.Import("m/api")
		require.NoError(t, err)
		lines, err := compat.GoAPI(pkg, "m", s.Import)
		require.NoError(t, err)
		return lines
	}
	const gone = "removed or changed: go "
	checkEdits(t, sample, list,
		edit{"hidden bool", "Size string", ""},
		edit{"name string", "id string", ""},
		edit{"func Helper() {}", "", ""},
		edit{"const Token", "type Sink interface { Put() }\nconst Token", ""},
		edit{"Count int", "Count *int", gone + "Args field Count int"},
		edit{"...int", "[]int", gone + "New func(string, *Args, ...int) (error)"},
		edit{"(Args) Valid", "(*Args) Valid", gone + "Args method Valid func() (bool)"},
		edit{`"a:b"`, `"a:c"`, gone + `Token const untyped string = "a:b"`},
		edit{"type CloudArgs", "type Cloud", gone + "CloudArgs = cloud.Args"},
		edit{"{ Format Format }", "{ Disk Format }", gone + "cloud.Args field Format cloud.Format"},
		edit{"const Raw", "const Plain", gone + `cloud.Raw const cloud.Format = "raw"`},
		edit{"Get() string", "Get() string; Close()", "newly demanded: go Source demands Close"},
	)
}

func TestBreaksOfTheSchema(t *testing.T) {
	const sample = `{"name": "p", "language": {"nodejs": {"packageName": "@p/p", "dependencies": {"q": "1"}}},
"resources": {"p:C": {"isComponent": true, "description": "Old.",
  "inputProperties": {"pools": {"type": "array", "items": {"$ref": "#/types/p:Pool", "plain": true}}, "name": {"type": "string"}},
  "requiredInputs": ["pools"],
  "properties": {"config": {"type": "string", "secret": true}, "node": {"$ref": "#/types/p:Node"}}, "required": ["config"]}},
"types": {
  "p:Pool": {"properties": {"count": {"type": "integer"}, "kind": {"$ref": "#/types/p:Kind"}}, "required": ["count"]},
  "p:Node": {"properties": {"id": {"type": "string"}, "ip": {"type": "string"}}, "required": ["id"]},
  "p:Kind": {"enum": [{"name": "VIP", "value": "vip"}]}}}`
	list := func(text string) []string {
		lines, err := compat.Schema([]byte(text))
		require.NoError(t, err)
		return lines
	}
	const gone, demanded = "removed or changed: schema ", "newly demanded: schema "
	checkEdits(t, sample, list,
		edit{"Old.", "New.", ""},
		edit{`"q": "1"`, `"q": "2"`, ""},
		edit{`["pools"]`, `[]`, ""},
		edit{`["count"]`, `[]`, ""},
		edit{`["id"]`, `["id", "ip"]`, ""},
		edit{`"name": {`, `"tags": {"type": "object"}, "name": {`, ""},
		edit{`"resources": {`, `"resources": {"p:D": {"requiredInputs": ["a"]}, `, ""},
		edit{`["pools"]`, `["pools", "name"]`, demanded + "p:C demands name"},
		edit{`["count"]`, `["count", "kind"]`, demanded + "p:Pool demands kind"},
		edit{`["id"]`, `[]`, gone + "p:Node always has id"},
		edit{`"name": {`, `"title": {`, gone + "p:C input name string"},
		edit{`, "plain": true`, ``, gone + "p:C input pools array of plain p:Pool"},
		edit{`, "secret": true`, ``, gone + "p:C output config is secret"},
		edit{`"integer"`, `"string"`, gone + "p:Pool property count integer"},
		edit{`"VIP"`, `"Vip"`, gone + `p:Kind choice VIP "vip"`},
		edit{`"p:C"`, `"p:Cluster"`, gone + "p:C"},
		edit{`@p/p`, `p`, gone + `language nodejs packageName "@p/p"`},
	)
}

func TestBreaksOfTheMakefile(t *testing.T) {
	checkEdits(t, "test: build ## Test\nhelper:\n", compat.Makefile,
		edit{"helper:", "lint: ## Lint", ""},
		edit{"test:", "check:", "removed or changed: make test"},
	)
}
