package frontend

import (
	"go/types"
	"slices"
)

// A typeEnv gives the type arguments of one call of a generic function. The
// nil typeEnv is that of code without type parameters.
type typeEnv struct {
	ctxt *types.Context
	args []types.Type
	done map[types.Type]types.Type
}

func newTypeEnv(ctxt *types.Context, params *types.TypeParamList, args []types.Type) *typeEnv {
	if params.Len() == 0 {
		return nil
	}
	e := &typeEnv{ctxt: ctxt, args: args, done: map[types.Type]types.Type{}}
	for i, arg := range args {
		e.done[params.At(i)] = arg
	}
	return e
}

func (e *typeEnv) equal(other *typeEnv) bool {
	return e == other || e != nil && other != nil && slices.EqualFunc(e.args, other.args, types.Identical)
}

// subst returns t with each type parameter replaced by its argument.
func (e *typeEnv) subst(t types.Type) types.Type {
	if t = types.Unalias(t); e == nil {
		return t
	}
	if e.done[t] == nil {
		e.done[t] = e.rebuild(t)
	}
	return e.done[t]
}

func (e *typeEnv) substList(list *types.TypeList) []types.Type {
	var out []types.Type
	for t := range list.Types() {
		out = append(out, e.subst(t))
	}
	return out
}

func (e *typeEnv) rebuild(t types.Type) types.Type {
	switch t := t.(type) {
	case *types.Pointer:
		return types.NewPointer(e.subst(t.Elem()))
	case *types.Slice:
		return types.NewSlice(e.subst(t.Elem()))
	case *types.Array:
		return types.NewArray(e.subst(t.Elem()), t.Len())
	case *types.Struct:
		var fields []*types.Var
		var tags []string
		for i := range t.NumFields() {
			f := t.Field(i)
			fields = append(fields, types.NewField(f.Pos(), f.Pkg(), f.Name(), e.subst(f.Type()), f.Embedded()))
			tags = append(tags, t.Tag(i))
		}
		return types.NewStruct(fields, tags)
	case *types.Named:
		if t.TypeArgs().Len() > 0 {
			instance, _ := types.Instantiate(e.ctxt, t.Origin(), e.substList(t.TypeArgs()), false) // fails only when validating
			return instance
		}
		if obj := t.Obj(); obj.Pkg() != nil && obj.Parent() != obj.Pkg().Scope() {
			// A type declared inside a generic function may use its parameters.
			local := types.NewNamed(types.NewTypeName(obj.Pos(), obj.Pkg(), obj.Name(), nil), nil, nil)
			e.done[t] = local
			local.SetUnderlying(e.subst(t.Underlying()))
			return local
		}
	}
	// Of a function's type, only the kind matters: calls go by the declaration.
	return t
}
