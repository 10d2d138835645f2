package ir

import (
	"errors"
	"fmt"
	"slices"
)

// Verify checks that k is well formed: regions end in jumps, values are visible
// where they are used, and types agree.
func Verify(k *Kernel) error {
	c := verifier{k: k, visible: make([]bool, k.NumValues()), open: map[*Value]bool{}, left: map[*Value]bool{}}
	return c.region(k.Body, nil)
}

type verifier struct {
	k          *Kernel
	visible    []bool
	open, left map[*Value]bool // constructs that enclose this point, and that a Break has left
}

func (c *verifier) region(r Region, params []*Value) error {
	if len(r) == 0 {
		return errors.New("ir: empty region")
	}
	c.show(params, true)
	for i, v := range r {
		if v.Op.IsJump() != (i == len(r)-1) {
			return fmt.Errorf("ir: %s (ID %d): a region must have one jump, at its end", v.Op, v.ID)
		}
		if v.Op == Unreachable && (i == 0 || r[i-1].Construct == nil || c.left[r[i-1]]) {
			return fmt.Errorf("ir: unreachable (ID %d) can be reached", v.ID)
		}
		if err := c.value(v); err != nil {
			return err
		}
	}
	for _, v := range r {
		c.show(v.Defines(), false)
	}
	c.show(params, false)
	return nil
}

func (c *verifier) show(values []*Value, visible bool) {
	for _, v := range values {
		c.visible[v.ID] = visible
	}
}

func (c *verifier) value(v *Value) error {
	for i, a := range v.Args {
		if a == nil || a.Op != Const && !c.visible[a.ID] {
			return fmt.Errorf("ir: %s (ID %d): operand %d is not visible", v.Op, v.ID, i)
		}
	}
	if v.Op == Break || v.Op == Continue {
		if !c.open[v.Target] || v.Op == Continue && v.Target.Op != Loop {
			return fmt.Errorf("ir: %s (ID %d): bad target", v.Op, v.ID)
		}
		c.left[v.Target] = c.left[v.Target] || v.Op == Break
	}
	if !c.typed(v) {
		return fmt.Errorf("ir: %s (ID %d) cannot make %s from %v", v.Op, v.ID, v.Type, typesOf(v.Args))
	}
	if v.Construct != nil {
		c.open[v] = true
		err := c.region(v.Body, v.Params)
		if err == nil && v.Op == If {
			err = c.region(v.Else, nil)
		}
		if err != nil {
			return err
		}
		delete(c.open, v)
	}
	c.show(v.Defines(), true)
	return nil
}

// typed reports whether the types of v and its operands suit its operation.
func (c *verifier) typed(v *Value) bool {
	args, t := typesOf(v.Args), v.Type
	takes := func(want ...Type) bool { return slices.Equal(args, want) }
	from := Void
	if len(args) > 0 {
		from = args[0]
	}
	if v.Op.IsAccess() && v.Obj == nil {
		if len(args) == 0 || args[len(args)-1] != Ref {
			return false
		}
		args = args[:len(args)-1]
	}
	switch op := v.Op; {
	case op == Arg:
		return takes() && t == v.Mem.Type() && int(v.Imm)+v.Mem.Size() <= c.k.BlockSize
	case Len <= op && op <= GroupSize:
		return takes() && t == I64
	case op == And || op == Or || op == Xor:
		return takes(t, t) && (t.IsInt() || t == Bool)
	case op == Clz || op == Popcount:
		return takes(t) && t.IsInt()
	case Add <= op && op <= RemU:
		return takes(t, t) && t.IsInt()
	case FAdd <= op && op <= FDiv:
		return takes(t, t) && t.IsFloat()
	case op == FMA:
		return takes(t, t, t) && t.IsFloat()
	case Sqrt <= op && op <= Canon:
		return takes(t) && t.IsFloat()
	case Eq <= op && op <= LeU:
		return takes(from, from) && t == Bool && (from.IsInt() || from == Ref)
	case FEq <= op && op <= FLe:
		return takes(from, from) && t == Bool && from.IsFloat()
	case SExt8 <= op && op <= Bitcast:
		return takes(from) && converts(op, from, t)
	case op.IsAtomic():
		return t == v.Mem.Type() && t.IsInt() && (op == AtomicCAS && takes(I64, t, t) || op != AtomicCAS && takes(I64, t))
	}
	switch v.Op {
	case Not:
		return takes(Bool) && t == Bool
	case Select:
		return takes(Bool, t, t)
	case Load:
		return takes(I64) && t == v.Mem.Type()
	case Store:
		return takes(I64, v.Mem.Type())
	case Check:
		return takes(Bool) && v.Imm < uint64(len(c.k.Sites))
	case If:
		return takes(Bool)
	case Shuffle, DivSmall:
		return takes(I32, I32) && t == I32
	case Ballot:
		return takes(Bool) && t == I32
	case Origin:
		return takes(Ref) && t == I64
	case Pack:
		bits := 0
		for _, a := range args {
			bits += a.Bits()
		}
		return t.IsVector() && bits == t.Bits()
	case Part:
		return takes(from) && from.IsVector() && 32*int(v.Imm)+t.Bits() <= from.Bits()
	case Loop:
		return takes(typesOf(v.Params)...)
	case Break, Continue:
		return takes(typesOf(v.Receivers())...)
	case Declare, Barrier, Block, Return, Unreachable:
		return takes()
	default:
		return false
	}
}

func converts(op Op, from, to Type) bool {
	switch op {
	case SExt8, SExt16:
		return from == I32 && to == I32
	case SExt, ZExt:
		return from == I32 && to == I64
	case Narrow:
		return from == I64 && to == I32
	case SToFloat, UToFloat:
		return from.IsInt() && to.IsFloat()
	case FloatToS, FloatToU:
		return from.IsFloat() && to.IsInt()
	case FloatConv:
		return from.IsFloat() && to.IsFloat() && from != to
	default:
		return from.Bits() == to.Bits() && (from.IsInt() && to.IsFloat() || from.IsFloat() && to.IsInt())
	}
}

func typesOf(values []*Value) []Type {
	types := make([]Type, len(values))
	for i, v := range values {
		types[i] = v.Type
	}
	return types
}
