package compat

import (
	"go/types"
	"strings"
)

// GoAPI lists what a package exports. It follows types into the rest of the module, since an alias or a field makes
// those public too, with their constants.
func GoAPI(pkg *types.Package, module string, load func(path string) (*types.Package, error)) ([]string, error) {
	w := &walker{root: pkg, module: module, seen: map[*types.TypeName]bool{}}
	for _, name := range pkg.Scope().Names() {
		if object := pkg.Scope().Lookup(name); object.Exported() {
			w.object(object)
		}
	}
	for reached := range w.seen {
		home, err := load(reached.Pkg().Path())
		if err != nil {
			return nil, err
		}
		for _, name := range home.Scope().Names() {
			if c, ok := home.Scope().Lookup(name).(*types.Const); ok && c.Exported() && c.Type() == reached.Type() {
				w.object(c)
			}
		}
	}
	return w.list.sorted(), nil
}

type walker struct {
	root   *types.Package
	module string
	seen   map[*types.TypeName]bool
	list   promises
}

func (w *walker) object(object types.Object) {
	subject := "go " + w.name(object)
	switch object := object.(type) {
	case *types.Const:
		w.list.addf("%s const %s = %s", subject, w.describe(object.Type()), object.Val().ExactString())
	case *types.TypeName:
		if described := w.describe(object.Type()); object.IsAlias() {
			w.list.addf("%s = %s", subject, described)
		}
	default:
		w.list.addf("%s %s", subject, w.describe(object.Type()))
	}
}

// describe spells out a type without the names of parameters, and lists each of the module's types in it.
func (w *walker) describe(t types.Type) string {
	switch t := types.Unalias(t).(type) {
	case *types.Named:
		w.declare(t.Origin())
		if t.TypeArgs().Len() == 0 {
			return w.name(t.Obj())
		}
		var args []string
		for arg := range t.TypeArgs().Types() {
			args = append(args, w.describe(arg))
		}
		return w.name(t.Obj()) + "[" + strings.Join(args, ", ") + "]"
	case *types.Pointer:
		return "*" + w.describe(t.Elem())
	case *types.Slice:
		return "[]" + w.describe(t.Elem())
	case *types.Map:
		return "map[" + w.describe(t.Key()) + "]" + w.describe(t.Elem())
	case *types.Signature:
		return strings.TrimSuffix("func"+w.tuple(t.Params(), t.Variadic())+" "+w.tuple(t.Results(), false), " ()")
	default:
		return types.TypeString(t, w.qualify)
	}
}

func (w *walker) tuple(tuple *types.Tuple, variadic bool) string {
	var parts []string
	for variable := range tuple.Variables() {
		parts = append(parts, w.describe(variable.Type()))
	}
	if last := len(parts) - 1; variadic {
		parts[last] = "..." + strings.TrimPrefix(parts[last], "[]")
	}
	return "(" + strings.Join(parts, ", ") + ")"
}

func (w *walker) declare(named *types.Named) {
	object := named.Obj()
	if w.seen[object] || object.Pkg() == nil || !strings.HasPrefix(object.Pkg().Path(), w.module) {
		return
	}
	w.seen[object] = true
	subject := "go " + w.name(object)
	w.list.addf("%s", subject)

	switch underlying := named.Underlying().(type) {
	case *types.Struct:
		for field := range underlying.Fields() {
			if field.Embedded() {
				w.list.addf("%s embeds %s", subject, w.describe(field.Type()))
			} else if field.Exported() {
				w.list.addf("%s field %s %s", subject, field.Name(), w.describe(field.Type()))
			}
		}
	case *types.Interface:
		for method := range underlying.Methods() {
			w.list.addf("%s%s%s", subject, demands, method.Name())
			w.method(subject, "method", method)
		}
	default:
		w.list.addf("%s is %s", subject, w.describe(underlying))
	}
	for method := range named.Methods() {
		if _, onPointer := method.Signature().Recv().Type().(*types.Pointer); onPointer {
			w.method(subject, "pointer method", method)
		} else {
			w.method(subject, "method", method)
		}
	}
}

func (w *walker) method(subject, sort string, method *types.Func) {
	if method.Exported() {
		w.list.addf("%s %s %s %s", subject, sort, method.Name(), w.describe(method.Type()))
	}
}

func (w *walker) name(object types.Object) string {
	return strings.TrimPrefix(w.qualify(object.Pkg())+"."+object.Name(), ".")
}

// qualify keeps a dependency's whole path, since its next major version is another type to users.
func (w *walker) qualify(pkg *types.Package) string {
	if pkg == nil || pkg == w.root {
		return ""
	}
	return strings.TrimPrefix(pkg.Path(), w.module+"/")
}
