package schema

import (
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"reflect"
	"strconv"
	"strings"
	"unicode"

	"github.com/hatalos/pulumi-hatalos/internal/release"
)

// comments reads doc comments from the module's source.
type comments struct {
	root string
	read map[string]bool
	// docs is keyed by package path, type name and, for a field, its name.
	docs  map[[3]string]string
	enums map[[2]string][]EnumValue
	err   error
}

func (c *comments) ofType(t reflect.Type) string {
	c.load(t.PkgPath())
	return c.docs[[3]string{t.PkgPath(), t.Name()}]
}

func (c *comments) ofField(owner reflect.Type, field string) string {
	c.load(owner.PkgPath())
	return c.docs[[3]string{owner.PkgPath(), owner.Name(), field}]
}

func (c *comments) choices(t reflect.Type) []EnumValue {
	c.load(t.PkgPath())
	return c.enums[[2]string{t.PkgPath(), t.Name()}]
}

func (c *comments) load(pkg string) {
	dir, ours := strings.CutPrefix(pkg, release.Module)
	if !ours || c.read[pkg] {
		return
	}
	c.read[pkg] = true
	paths, _ := filepath.Glob(filepath.Join(c.root, dir, "*.go")) // the pattern is well formed
	for _, path := range paths {
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.ParseComments)
		if err != nil {
			c.err = err
			return
		}
		for _, declaration := range file.Decls {
			if group, ok := declaration.(*ast.GenDecl); ok {
				c.loadGroup(pkg, group)
			}
		}
	}
}

func (c *comments) loadGroup(pkg string, group *ast.GenDecl) {
	for _, spec := range group.Specs {
		switch spec := spec.(type) {
		case *ast.TypeSpec:
			c.docs[[3]string{pkg, spec.Name.Name}] = describe(spec.Name.Name, group.Doc)
			if structure, ok := spec.Type.(*ast.StructType); ok {
				for _, field := range structure.Fields.List {
					for _, name := range field.Names {
						c.docs[[3]string{pkg, spec.Name.Name, name.Name}] = describe(name.Name, field.Doc)
					}
				}
			}
		case *ast.ValueSpec:
			enum, isTyped := spec.Type.(*ast.Ident)
			if group.Tok != token.CONST || !isTyped || len(spec.Values) != 1 {
				continue
			}
			if literal, ok := spec.Values[0].(*ast.BasicLit); ok && literal.Kind == token.STRING {
				value, _ := strconv.Unquote(literal.Value) // the parser accepted it
				key, name := [2]string{pkg, enum.Name}, spec.Names[0].Name
				c.enums[key] = append(c.enums[key], EnumValue{Name: strings.TrimPrefix(name, enum.Name), Value: value, Description: describe(name, spec.Doc)})
			}
		}
	}
}

// describe drops the Go name that starts a comment, since other languages spell it differently:
// "Size is the flavor" becomes "The flavor", and "Public gives" becomes "Gives". A plural verb would read as an order,
// so it keeps a subject: "Tags go" becomes "They go".
func describe(name string, doc *ast.CommentGroup) string {
	text := strings.Join(strings.Fields(doc.Text()), " ")
	rest, named := strings.CutPrefix(text, name+" ")
	if !named {
		return text
	}
	if verb, _, _ := strings.Cut(rest, " "); !strings.HasSuffix(verb, "s") && verb != "are" {
		return "They " + rest
	}
	for _, verb := range []string{"is ", "are "} {
		rest = strings.TrimPrefix(rest, verb)
	}
	letters := []rune(rest)
	letters[0] = unicode.ToUpper(letters[0])
	return string(letters)
}
