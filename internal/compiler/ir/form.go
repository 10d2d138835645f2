package ir

import "slices"

// A Form is one way to type an operation.
type Form struct {
	Result Type
	Args   []Type
	Mem    Mem
}

// matches reports whether v has the form f, if args are its operands.
func (f Form) matches(v *Value, args []*Value) bool {
	return f.Result == v.Type && f.Mem == v.Mem && slices.EqualFunc(args, f.Args, func(a *Value, t Type) bool { return a.Type == t })
}

// The rest of this file is shorthand for the table of operations.

var (
	ints       = []Type{I32, I64}
	floats     = []Type{F32, F64}
	scalarMems = []Mem{MemU8, MemS8, MemU16, MemS16, MemI32, MemI64, MemF32, MemF64, MemBool}
	allMems    = slices.Concat(scalarMems, []Mem{MemRef, MemVec2, MemVec4})

	variableTypes = []Type{Bool, I32, I64, F32, F64, Vec2, Vec4}
)

func formsFor[T any](list []T, form func(T) Form) []Form {
	forms := make([]Form, len(list))
	for i, x := range list {
		forms[i] = form(x)
	}
	return forms
}

// fixed is for an operation with only one form.
func fixed(result Type, args ...Type) []Form { return []Form{{Result: result, Args: args}} }

// closed is for n operands of the result's type, which is one of types.
func closed(n int, types ...Type) []Form {
	return formsFor(types, func(t Type) Form { return Form{Result: t, Args: slices.Repeat([]Type{t}, n)} })
}

func compares(types ...Type) []Form {
	return formsFor(types, func(t Type) Form { return Form{Result: Bool, Args: []Type{t, t}} })
}

func selects(types ...Type) []Form {
	return formsFor(types, func(t Type) Form { return Form{Result: t, Args: []Type{Bool, t, t}} })
}

// converts is for one operand of any type in from, and a result of any type in to.
func converts(from, to []Type) (forms []Form) {
	for _, result := range to {
		for _, arg := range from {
			forms = append(forms, fixed(result, arg)...)
		}
	}
	return forms
}

func bothWays(a, b Type) []Form { return append(fixed(a, b), fixed(b, a)...) }

func loads(mems []Mem, args ...Type) []Form {
	return formsFor(mems, func(m Mem) Form { return Form{m.Type(), args, m} })
}

func stores(mems []Mem) []Form {
	return formsFor(mems, func(m Mem) Form { return Form{Void, []Type{I64, m.Type()}, m} })
}

func copies(mems ...Mem) []Form {
	return formsFor(mems, func(m Mem) Form { return Form{Void, []Type{I64, I64}, m} })
}

// atomics is for an offset and n more operands.
func atomics(n int) []Form {
	return formsFor([]Mem{MemI32, MemI64}, func(m Mem) Form {
		return Form{m.Type(), append([]Type{I64}, slices.Repeat([]Type{m.Type()}, n)...), m}
	})
}
