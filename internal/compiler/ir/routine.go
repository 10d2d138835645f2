package ir

import (
	"fmt"
	"slices"
	"sync"
)

// A Routine is one form of an operation on floats, as a function on their bits that
// a [Call] names.
type Routine struct {
	Op       Op
	From, To Type // of its operands and its result
}

// Routines returns one for each form of each operation that computes with floats.
// Those that only move a float or change its sign have none. The caller must not
// change the result.
var Routines = sync.OnceValue(func() (all []Routine) {
	for _, op := range Ops(Op.IsArithmetic) {
		for _, f := range op.Forms() {
			if r := (Routine{op, f.Args[0], f.Result}); r.exists() {
				all = append(all, r)
			}
		}
	}
	return all
})

func (r Routine) exists() bool {
	moves := r.Op == Select || r.Op == Bitcast || r.Op == FNeg || r.Op == FAbs || r.Op == Canonicalize
	return r.Op.IsArithmetic() && !moves && (r.From.IsFloat() || r.To.IsFloat())
}

// RoutineFor returns the routine that computes what v does, if there is one.
func RoutineFor(v *Value) (r Routine, ok bool) {
	if !v.Op.IsArithmetic() {
		return r, false
	}
	r = Routine{v.Op, v.Args[0].Type, v.Type}
	return r, r.exists()
}

// Callee returns the routine that a Call names.
func (v *Value) Callee() Routine { return Routines()[v.Imm] }

// Call appends a call of r, on the bits of its operands.
func (b *Builder) Call(r Routine, args ...*Value) *Value {
	return b.Emit(Value{Op: Call, Type: r.To.AsBits(), Imm: uint64(slices.Index(Routines(), r)), Args: args})
}

// Uses reports whether r takes or gives the type t.
func (r Routine) Uses(t Type) bool { return r.From == t || r.To == t }

// Operands returns how many r takes.
func (r Routine) Operands() int { return len(r.Op.Forms()[0].Args) }

// String returns an identifier such as "fadd_f32" or "floattos_f64_i32".
func (r Routine) String() string {
	if r.Op.IsConversion() {
		return fmt.Sprintf("%s_%s_%s", r.Op, r.From, r.To)
	}
	return fmt.Sprintf("%s_%s", r.Op, r.From)
}

// accepts reports whether v is well typed as a call of r.
func (r Routine) accepts(v *Value) bool {
	return Form{Result: r.To.AsBits(), Args: slices.Repeat([]Type{r.From.AsBits()}, r.Operands())}.matches(v, v.Args)
}

func routineNames() (names []string) {
	for _, r := range Routines() {
		names = append(names, r.String())
	}
	return names
}

// AsBits returns the integer type that is as wide as a float type, and any other type as it is.
func (t Type) AsBits() Type {
	switch t {
	case F32:
		return I32
	case F64:
		return I64
	default:
		return t
	}
}
