package release

import (
	"flag"
	"fmt"
	"go/types"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/go/packages"
)

var record = flag.Bool("record", false, "add what is new to api.txt")

// TestAPI compares the exported API with api.txt, which has a line for each fact
// that a program may rely on. An incompatible change takes a line away.
func TestAPI(t *testing.T) {
	pkgs, err := packages.Load(&packages.Config{Mode: packages.NeedName | packages.NeedTypes, Dir: root, BuildFlags: buildFlags}, "./...")
	check(t, err)
	var now []string
	for _, p := range pkgs {
		path := strings.TrimPrefix(p.PkgPath, "github.com/lockstep-go/")
		if p.Name != "main" && !strings.Contains(path+"/", "/internal/") {
			for _, fact := range facts(p.Types) {
				now = append(now, path+": "+fact)
			}
		}
	}
	path := filepath.Join(root, "api.txt")
	recorded := strings.FieldsFunc(read(t, path), func(r rune) bool { return r == '\n' })
	for _, fact := range without(recorded, now) {
		t.Errorf("programs may rely on this, and it no longer holds: %s", fact)
	}
	added := without(now, recorded)
	if *record {
		all := slices.Sorted(slices.Values(append(recorded, added...)))
		check(t, os.WriteFile(path, []byte(strings.Join(all, "\n")+"\n"), 0o666))
	} else if len(added) > 0 {
		t.Errorf("these names are new; if every later release is to keep them, run \"make api\":\n%s", strings.Join(added, "\n"))
	}
}

var buildFlags = []string{"-tags=cuda,opencl"}

func without(all, some []string) []string {
	return slices.DeleteFunc(slices.Clone(all), func(s string) bool { return slices.Contains(some, s) })
}

// facts describes all that p exports.
func facts(p *types.Package) []string {
	d := describer{pkg: p, facts: []string{"package " + p.Name()}}
	for _, name := range p.Scope().Names() {
		if obj := p.Scope().Lookup(name); obj.Exported() {
			d.object(obj)
		}
	}
	return d.facts
}

type describer struct {
	pkg   *types.Package
	facts []string
}

func (d *describer) add(format string, args ...any) {
	d.facts = append(d.facts, fmt.Sprintf(format, args...))
}

// typeString formats a type without the names of parameters, which no caller sees.
func (d *describer) typeString(t types.Type) string {
	sig, ok := t.(*types.Signature)
	if ok {
		t = types.NewSignatureType(nil, nil, nil, unnamed(sig.Params()), unnamed(sig.Results()), sig.Variadic())
	}
	return types.TypeString(t, func(p *types.Package) string {
		if p == d.pkg {
			return ""
		}
		return p.Name()
	})
}

func unnamed(list *types.Tuple) *types.Tuple {
	var vars []*types.Var
	for v := range list.Variables() {
		vars = append(vars, types.NewParam(0, nil, "", v.Type()))
	}
	return types.NewTuple(vars...)
}

func (d *describer) typeParams(list *types.TypeParamList) string {
	var all []string
	for p := range list.TypeParams() {
		all = append(all, p.Obj().Name()+" "+d.typeString(p.Constraint()))
	}
	if all == nil {
		return ""
	}
	return "[" + strings.Join(all, ", ") + "]"
}

func (d *describer) signature(f *types.Func) string {
	return f.Name() + d.typeParams(f.Signature().TypeParams()) + strings.TrimPrefix(d.typeString(f.Signature()), "func")
}

func (d *describer) object(obj types.Object) {
	switch obj := obj.(type) {
	case *types.Const:
		d.add("const %s %s = %s", obj.Name(), d.typeString(obj.Type()), obj.Val().ExactString())
	case *types.Var:
		d.add("var %s %s", obj.Name(), d.typeString(obj.Type()))
	case *types.Func:
		d.add("func %s", d.signature(obj))
	case *types.TypeName:
		if named, ok := obj.Type().(*types.Named); ok {
			d.named(named)
		} else {
			d.add("type %s = %s", obj.Name(), d.typeString(types.Unalias(obj.Type())))
		}
	}
}

func (d *describer) named(t *types.Named) {
	name := t.Obj().Name()
	kind := d.typeString(t.Underlying())
	switch u := t.Underlying().(type) {
	case *types.Struct:
		if kind = "struct"; types.Comparable(t) {
			d.add("type %s is comparable", name)
		}
		for i := range u.NumFields() {
			if f := u.Field(i); f.Exported() {
				d.add("field %s", strings.TrimSpace(fmt.Sprintf("%s.%s %s %s", name, f.Name(), d.typeString(f.Type()), u.Tag(i))))
			}
		}
	case *types.Interface:
		// A new method breaks an interface's implementations. One with an unexported method has none outside.
		var methods []string
		for m := range u.Methods() {
			methods = append(methods, m.Name())
		}
		if slices.ContainsFunc(methods, func(m string) bool { return m[0] >= 'a' }) {
			kind = "sealed interface"
		} else if u.IsMethodSet() {
			kind = "interface of " + strings.Join(methods, ", ")
		}
	}
	d.add("type %s%s %s", name, d.typeParams(t.TypeParams()), kind)
	ofValue := types.NewMethodSet(t)
	for _, set := range []*types.MethodSet{ofValue, types.NewMethodSet(types.NewPointer(t))} {
		for m := range set.Methods() {
			if f := m.Obj().(*types.Func); f.Exported() && set == ofValue {
				d.add("method (%s) %s", name, d.signature(f))
			} else if f.Exported() && ofValue.Lookup(f.Pkg(), f.Name()) == nil {
				d.add("method (*%s) %s", name, d.signature(f))
			}
		}
	}
}
