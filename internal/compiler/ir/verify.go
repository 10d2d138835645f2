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
	if !c.validImm(v) {
		return fmt.Errorf("ir: %s (ID %d): bad immediate %d", v.Op, v.ID, v.Imm)
	}
	if !wellTyped(v) {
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

// validImm reports whether v.Imm is of the kind that its operation keeps there.
func (c *verifier) validImm(v *Value) bool {
	switch v.Op.Imm() {
	case ImmNone:
		return v.Imm == 0
	case ImmAxis:
		return v.Imm < 3
	case ImmOffset:
		return v.Imm <= uint64(c.k.BlockSize) && int(v.Imm)+v.Mem.Size() <= c.k.BlockSize
	case ImmWord:
		return len(v.Args) > 0 && v.Imm < 4 && 32*int(v.Imm)+v.Type.Bits() <= v.Args[0].Type.Bits()
	case ImmElement:
		return v.Imm < TileResults
	case ImmSite:
		return v.Imm < uint64(len(c.k.Sites))
	case ImmRoutine:
		return v.Imm < uint64(len(Routines()))
	case ImmBarrier:
		return v.Imm&^(Fence|FaultCheck) == 0
	default:
		return true
	}
}

// wellTyped reports whether the types of v and its operands suit its operation.
func wellTyped(v *Value) bool {
	if v.Op.has(variadic) {
		return wellTypedVariadic(v)
	}
	args := v.Args
	if v.Op.HasObject() && v.Obj == nil {
		if !v.Op.IsAccess() || len(args) == 0 || args[len(args)-1].Type != Ref {
			return false
		}
		args = args[:len(args)-1]
	}
	return slices.ContainsFunc(v.Op.Forms(), func(f Form) bool { return f.matches(v, args) })
}

func wellTypedVariadic(v *Value) bool {
	sameType := func(a, b *Value) bool { return a.Type == b.Type }
	switch v.Op {
	case Loop:
		return slices.EqualFunc(v.Args, v.Params, sameType)
	case Break, Continue:
		return slices.EqualFunc(v.Args, v.Receivers(), sameType)
	case Call:
		return v.Callee().accepts(v)
	case Pack:
		bits := 0
		for _, a := range v.Args {
			bits += a.Type.Bits()
		}
		return v.Type.IsVector() && bits == v.Type.Bits()
	default:
		return false
	}
}

func typesOf(values []*Value) []Type {
	types := make([]Type, len(values))
	for i, v := range values {
		types[i] = v.Type
	}
	return types
}
