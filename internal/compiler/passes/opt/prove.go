package opt

import (
	"math"

	"github.com/lockstep-go/lockstep/internal/compiler/analysis"
	"github.com/lockstep-go/lockstep/internal/compiler/guard"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/compiler/passes"
)

// Fits32 is what a 32-bit signed integer holds, less the one number that has no negation.
var Fits32 = analysis.Range{Lo: -math.MaxInt32, Hi: math.MaxInt32}

// prove drops each check that the guard can make once for a whole launch.
func prove(k *ir.Kernel, ctx *passes.Context) *ir.Kernel {
	p := ctx.Guard.Prover(k)
	return passes.Simplify(k, func(_ *ir.Copier, v *ir.Value) bool { return v.Op == ir.Check && p.ProveCheck(v) })
}

// smallSizes requires the arguments that go into indexes to fit 32 bits, and the launch
// constants that divide indexes not to be negative. It then reads them as 32-bit values, so
// that range analysis knows their size.
func smallSizes(k *ir.Kernel, ctx *passes.Context) *ir.Kernel {
	p := ctx.Guard.Prover(k)
	index, divides := Indexes(k, p), map[uint64]bool{} // by the argument's offset
	computed := map[*ir.Value]bool{}                   // the other divisors
	k.Body.Walk(func(v *ir.Value) {
		if v.Op.IsDivision() && index[v.ID] {
			d := v.Args[1]
			if d.Op == ir.Select { // the front end has put 1 for -1
				d = d.Args[2]
				computed[d] = d.Type == ir.I64 && d.Op.IsArithmetic() && index[d.ID] && p.IsUniform(d)
			}
			divides[d.Imm] = divides[d.Imm] || d.Op == ir.Arg
		}
	})
	out := passes.Simplify(k, func(c *ir.Copier, v *ir.Value) bool {
		if computed[v] {
			p.RequireRange(v, v, analysis.Range{Hi: Fits32.Hi}, "a divisor of an index is out of the usual range")
			c.Copy(v)
			c.Set(v, c.Convert(ir.ZExt, ir.I64, c.Convert(ir.Narrow, ir.I32, c.Get(v))))
			return true
		}
		if v.Op != ir.Arg || v.Type != ir.I64 || !index[v.ID] {
			return false
		}
		r, extend := Fits32, ir.SExt
		if divides[v.Imm] {
			r.Lo, extend = 0, ir.ZExt
		}
		p.RequireRange(v, nil, r, "an argument that goes into an index is out of the usual range")
		c.Set(v, c.Convert(extend, ir.I64, c.Emit(ir.Value{Op: ir.Arg, Type: ir.I32, Mem: ir.MemI32, Imm: v.Imm})))
		return true
	})
	out.Small = true
	return out
}

// Indexes returns, by ID, which values look like indexes and sizes: the integers
// that go into addresses, or are compared or converted and follow a position or a
// counter. Seeds and hashes are to be left out, for they will not be small.
func Indexes(k *ir.Kernel, p *guard.Prover) []bool {
	index, jumps := make([]bool, k.NumValues()), k.Body.Jumps()
	within := func(v, user *ir.Value, bits int) bool {
		return v.Type.IsInt() && p.Estimate(v, user).Within(analysis.Range{Lo: -1 << bits, Hi: 1 << bits})
	}
	modest := func(v, user *ir.Value) bool { return within(v, user, 36) }
	var mark func(v, user *ir.Value)
	mark = func(v, user *ir.Value) {
		if index[v.ID] || !modest(v, user) {
			return
		}
		index[v.ID] = true
		switch {
		case v.Op == ir.Narrow && v.Args[0].Op == ir.Arg: // the argument may be a 64-bit mask, and need not be small
		case v.Op.IsArithmetic():
			for _, a := range v.Args {
				if mark(a, user); v.Op.IsMinMax() && a.Op.IsMinMax() { // a clamp: its limits are sizes, even if what it clamps is not
					mark(a.Args[0], user)
					mark(a.Args[1], user)
				}
			}
		case v.Op == ir.Param || v.Op == ir.Result:
			for i, param := range v.Target.Params {
				if param == v {
					mark(v.Target.Args[i], v.Target)
				}
			}
			for _, jump := range jumps[v.Target] {
				for i, to := range jump.Receivers() {
					if to == v {
						mark(jump.Args[i], jump)
					}
				}
			}
		}
	}
	// Whatever a row is, the pitch that multiplies it in an offset is a size.
	searched := map[*ir.Value]bool{}
	var markPitches func(v, access *ir.Value)
	markPitches = func(v, access *ir.Value) {
		if searched[v] || !isPolynomial(v) {
			return
		}
		searched[v] = true
		for i, a := range v.Args {
			if v.Op == ir.Mul && p.IsUniform(a) && !modest(v.Args[1-i], access) {
				mark(a, access)
			}
			markPitches(a, access)
		}
	}
	// An offset may seem huge only because a row comes from 32 bits of data.
	var markOffset func(v, access *ir.Value)
	markOffset = func(v, access *ir.Value) {
		switch mark(v, access); {
		case index[v.ID] || !isPolynomial(v):
		case within(v, access, 56):
			index[v.ID] = true
			markOffset(v.Args[0], access)
			markOffset(v.Args[1], access)
		default:
			markPitches(v, access)
		}
	}
	k.Body.Walk(func(v *ir.Value) {
		switch {
		case v.Op.IsAccess():
			markOffset(v.Args[0], v)
		case v.Op.IsIntComparison(), v.Op == ir.SToFloat, v.Op == ir.UToFloat:
			x, y := v.Args[0], v.Args[len(v.Args)-1]
			if modest(x, v) && modest(y, v) && (p.Estimate(x, v).Varying || p.Estimate(y, v).Varying) {
				mark(x, v)
				mark(y, v)
			}
		}
	})
	return index
}

func isPolynomial(v *ir.Value) bool { return v.Op == ir.Add || v.Op == ir.Sub || v.Op == ir.Mul }
