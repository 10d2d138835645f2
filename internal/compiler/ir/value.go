package ir

import "math"

// NewValue returns a value of k that stands in no region yet.
func (k *Kernel) NewValue(op Op, t Type, args ...*Value) *Value {
	if k.slab == nil {
		k.slab = &slab[Value]{}
	}
	v := &k.slab.take(1)[0]
	v.ID, v.Op, v.Type, v.Args = k.values, op, t, args
	k.values++
	return v
}

// Const returns the constant of type t with the given bits. Equal constants
// are one value.
func (k *Kernel) Const(t Type, bits uint64) *Value {
	bits &= t.Mask()
	v := k.consts[t][bits]
	if v == nil {
		if k.consts[t] == nil {
			k.consts[t] = map[uint64]*Value{}
		}
		v = k.NewValue(Const, t)
		v.Imm, k.consts[t][bits] = bits, v
	}
	return v
}

// Int returns an integer constant, wrapped to type t.
func (k *Kernel) Int(t Type, n int64) *Value { return k.Const(t, uint64(n)) }

// Float returns a float constant, rounded to type t.
func (k *Kernel) Float(t Type, x float64) *Value {
	if t == F32 {
		return k.Const(t, uint64(math.Float32bits(float32(x))))
	}
	return k.Const(t, math.Float64bits(x))
}

// Bool returns a Bool constant.
func (k *Kernel) Bool(b bool) *Value { return k.Const(Bool, bit(b)) }

// Zero returns the zero of type t. For Ref that is nil.
func (k *Kernel) Zero(t Type) *Value { return k.Const(t, 0) }

// Ref returns the constant that refers to o.
func (k *Kernel) Ref(o *Object) *Value {
	v := k.Const(Ref, uint64(o.ID))
	v.Obj = o
	return v
}

// AddParam gives a loop one more parameter, which starts as first.
func (k *Kernel) AddParam(loop, first *Value) *Value {
	p := k.NewValue(Param, first.Type)
	p.Target, p.Pos = loop, loop.Pos
	loop.Params = append(loop.Params, p)
	loop.Args = append(loop.Args, first)
	return p
}

// AddResult gives a construct one more result.
func (k *Kernel) AddResult(construct *Value, t Type) *Value {
	r := k.NewValue(Result, t)
	r.Target, r.Pos = construct, construct.Pos
	construct.Results = append(construct.Results, r)
	return r
}

// Is reports whether v is the constant n, wrapped to its type. It is false for floats.
func (v *Value) Is(n int64) bool {
	return v.Op == Const && !v.Type.IsFloat() && v.Imm == uint64(n)&v.Type.Mask()
}

// IsWithConst reports whether v is op with a constant second operand.
func (v *Value) IsWithConst(op Op) bool { return v.Op == op && v.Args[1].Op == Const }

func bit(b bool) uint64 {
	if b {
		return 1
	}
	return 0
}

// Defines returns the values that v makes visible to the rest of its region.
func (v *Value) Defines() []*Value {
	switch {
	case v.Construct != nil:
		return v.Results
	case v.Type != Void:
		return []*Value{v}
	default:
		return nil
	}
}

// Precedes reports whether v, which is visible inside a construct, is defined ahead of
// it. Values are numbered in program order.
func (v *Value) Precedes(construct *Value) bool { return v.Op == Const || v.ID < construct.ID }

// Leaves reports whether v, which stands inside a construct, is a jump out of it. A
// Break to the construct itself is not.
func (v *Value) Leaves(construct *Value) bool {
	return v.Op == Return || (v.Op == Break || v.Op == Continue) && v.Target.Precedes(construct)
}

// Contains reports whether any value nested in v matches.
func (v *Value) Contains(matches func(*Value) bool) bool {
	return v.Construct != nil && (v.Body.Contains(matches) || v.Else.Contains(matches))
}

// Jumps returns the Breaks and Continues in r, by target.
func (r Region) Jumps() map[*Value][]*Value {
	jumps := map[*Value][]*Value{}
	r.Walk(func(v *Value) {
		if v.Op == Break || v.Op == Continue {
			jumps[v.Target] = append(jumps[v.Target], v)
		}
	})
	return jumps
}

// Float returns the value of a float constant.
func (v *Value) Float() float64 {
	if v.Type == F32 {
		return float64(math.Float32frombits(uint32(v.Imm)))
	}
	return math.Float64frombits(v.Imm)
}

// Axes returns how many axes k needs to tell its threads apart: one more than
// the last along which it reads a position.
func (k *Kernel) Axes() int {
	axes := 1
	k.Body.Walk(func(v *Value) {
		if v.Op == Global {
			axes = max(axes, int(v.Imm)+1)
		}
	})
	return axes
}

// An Address is an offset in the form Index*Scale + Const. The Index is an I32
// to be extended by its sign, or an I64 with a Scale of 1, or nil.
type Address struct {
	Index *Value
	Scale int64
	Const int
}

// SplitOffset returns the offset of an access as an Address whose numbers fit 32 bits.
func SplitOffset(offset *Value) Address {
	small := func(v *Value) bool { return v.Op == Const && v.Int() == int64(int32(v.Imm)) }
	a := Address{Index: offset, Scale: 1}
	if small(offset) {
		return Address{Const: int(offset.Int())}
	}
	if offset.Op == Add && small(offset.Args[1]) {
		a.Index, a.Const = offset.Args[0], int(offset.Args[1].Int())
	}
	if x := a.Index; x.Op == Mul && x.Args[0].Op == SExt && small(x.Args[1]) {
		a.Index, a.Scale = x.Args[0], x.Args[1].Int()
	}
	if a.Index.Op == SExt {
		a.Index = a.Index.Args[0]
	}
	return a
}
