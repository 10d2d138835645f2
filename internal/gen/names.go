package gen

import (
	"go/types"
	"strconv"
)

// A scope is a set of identifiers that are taken. Generated code draws each of
// its own names from one, so none can hide or collide with a user's.
type scope map[string]bool

// packageScope returns the names that have a meaning throughout pkg.
func packageScope(pkg *types.Package) scope {
	s := scope{"_": true, "init": true}
	s.add(types.Universe.Names()...)
	s.add(pkg.Scope().Names()...)
	return s
}

func (s scope) add(names ...string) {
	for _, name := range names {
		s[name] = true
	}
}

// fresh takes name, with a number after it if it needs one.
func (s scope) fresh(name string) string {
	for base, n := name, 2; s[name]; n++ {
		name = base + strconv.Itoa(n)
	}
	s[name] = true
	return name
}

// localNames returns the names of a function's type parameters and parameters.
func localNames(sig *types.Signature) []string {
	var names []string
	for tp := range sig.TypeParams().TypeParams() {
		names = append(names, tp.Obj().Name())
	}
	for v := range sig.Params().Variables() {
		names = append(names, v.Name())
	}
	return names
}
