package gpu

import (
	"math"
	"math/bits"
	"slices"

	"github.com/lockstep-go/lockstep/internal/compiler/analysis"
	"github.com/lockstep-go/lockstep/internal/compiler/guard"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/compiler/passes"
	"github.com/lockstep-go/lockstep/internal/compiler/passes/opt"
)

// narrow computes indexes in 32 bits, which is all that a GPU has instructions for.
//
// Each 64-bit index gets a 32-bit value for its lower half. For sums and products
// that is right whatever the values. Where the upper half matters, as it does to
// a comparison or a division, a precondition is that the operands fit. Then
// most of the 64-bit values have no use left.
func narrow(k *ir.Kernel, ctx *passes.Context) *ir.Kernel {
	p := ctx.Guard.Prover(k)
	n := narrower{Prover: p, bounds: analysis.Ranges(k), index: opt.Indexes(k, p), lows: make([]*ir.Value, k.NumValues()), narrowed: make([]bool, k.NumValues()), sums: analysis.Sums{}}
	return passes.Simplify(k, n.rewrite)
}

type narrower struct {
	*guard.Prover
	bounds   *analysis.Bounds
	index    []bool      // by ID
	lows     []*ir.Value // by ID: the lower half, in the new kernel
	narrowed []bool      // by ID: it is computed from lower halves, and the operands fit those
	sums     analysis.Sums
}

func (n *narrower) hasLow(v *ir.Value) bool { return v.Type == ir.I64 && (n.index[v.ID] || n.fits(v)) }

// fits reports whether range analysis shows that v is within the range of an int32.
func (n *narrower) fits(v *ir.Value) bool { return n.bounds.Of(v).Within(analysis.Full(ir.I32)) }

// low returns the lower half of the old 64-bit v.
func (n *narrower) low(c *ir.Copier, v *ir.Value) *ir.Value {
	if n.lows[v.ID] != nil {
		return n.lows[v.ID]
	}
	return c.Convert(ir.Narrow, ir.I32, c.Get(v))
}

func (n *narrower) rewrite(c *ir.Copier, v *ir.Value) bool {
	switch {
	case v.Construct != nil:
		args := c.GetAll(v.Args)
		if v.Op == ir.Loop {
			args = n.passed(c, v.Args, v.Params)
		}
		results := c.CopyConstruct(v, args, func(r ir.Region, self *ir.Value) {
			n.received(c, v.Params, self.Params)
			c.Region(r)
		})
		n.received(c, v.Results, results)
	case v.Op == ir.Break:
		c.Break(c.Get(v.Target), n.passed(c, v.Args, v.Receivers())...)
	case v.Op == ir.Continue:
		c.Continue(c.Get(v.Target), n.passed(c, v.Args, v.Receivers())...)
	case v.Op.IsAccess() && (n.index[v.Args[0].ID] || v.Obj.Space != ir.Buffer):
		wide := c.Get(v.Args[0])
		c.Set(v.Args[0], n.address(c, v))
		c.Copy(v)
		c.Set(v.Args[0], wide)
	case v.Op == ir.Check:
		n.check(c, v)
	default:
		return v.Op.IsArithmetic() && n.arithmetic(c, v)
	}
	return true
}

// check copies a Check. If its comparison is now one of lower halves, which the operands
// then fit, a fault shows those too. So it keeps no 64-bit arithmetic alive.
func (n *narrower) check(c *ir.Copier, v *ir.Value) {
	cond, args := v.Args[0], c.GetAll(v.Args)
	for i, shown := range v.Args {
		if n.narrowed[cond.ID] && slices.Contains(cond.Args, shown) {
			args[i] = c.Convert(ir.SExt, ir.I64, n.low(c, shown))
		}
	}
	c.Emit(ir.Value{Op: ir.Check, Imm: v.Imm, Args: args})
}

// passed returns what a jump or a loop passes to some receivers, followed by the lower halves.
func (n *narrower) passed(c *ir.Copier, args, receivers []*ir.Value) []*ir.Value {
	out := c.GetAll(args)
	for i, to := range receivers {
		if n.hasLow(to) {
			out = append(out, n.low(c, args[i]))
		}
	}
	return out
}

// received notes the new Params or Results that stand for the old.
func (n *narrower) received(c *ir.Copier, old, all []*ir.Value) {
	c.SetAll(old, all)
	next := len(old)
	for _, v := range old {
		if n.hasLow(v) && next < len(all) {
			if n.lows[v.ID], next = all[next], next+1; n.fits(v) {
				c.Set(v, c.Convert(ir.SExt, ir.I64, n.lows[v.ID]))
			}
		}
	}
}

// int32OrUint32 is the union of the two types' ranges. An unsigned comparison of such a
// number with a limit below 2^31 gives the same result on their lower halves.
var int32OrUint32 = analysis.Range{Lo: math.MinInt32, Hi: math.MaxUint32}

// arithmetic reports whether it has replaced v. It may give v a lower half either way.
func (n *narrower) arithmetic(c *ir.Copier, v *ir.Value) bool {
	if v.Args[len(v.Args)-1].Type != ir.I64 || v.Op == ir.Bitcast || v.Type == ir.I64 && !n.hasLow(v) {
		return false
	}
	args := c.GetAll(v.Args)
	for i, a := range v.Args {
		if a.Type == ir.I64 {
			args[i] = n.low(c, a)
		}
	}
	natural, counts := analysis.Range{Hi: opt.Fits32.Hi}, analysis.Range{Hi: 31}
	var out *ir.Value
	switch op := v.Op; {
	case op == ir.Add, op == ir.Sub, op == ir.Mul, op == ir.And, op == ir.Or, op == ir.Xor, op == ir.Select,
		op == ir.Shl && n.operands(v, analysis.Full(ir.I64), counts):
		if out = c.Op(op, args...); !n.fits(v) {
			n.lows[v.ID] = out
			return false
		}
	case op == ir.Narrow:
		out = args[0]
	case op == ir.SToFloat && n.operands(v, opt.Fits32), op == ir.UToFloat && n.operands(v, natural):
		out = c.Convert(ir.SToFloat, v.Type, args[0])
	case op == ir.ShrS && n.operands(v, opt.Fits32, counts), op == ir.ShrU && n.operands(v, natural, counts),
		(op == ir.DivU || op == ir.RemU) && n.operands(v, natural, natural),
		// Extending by the sign keeps the unsigned order too.
		(op == ir.DivS || op == ir.RemS || op.IsComparison() || op.IsMinMax()) && n.operands(v, opt.Fits32, opt.Fits32):
		out, n.narrowed[v.ID] = c.Op(op, args...), true
	case (op == ir.LtU || op == ir.LeU) && n.bounds.Operand(v, 0).Within(int32OrUint32) && n.bounds.Operand(v, 1).Within(natural):
		out = c.Op(op, args...)
	default:
		return false
	}
	if v.Type == ir.I64 {
		n.lows[v.ID], out = out, c.Convert(ir.SExt, ir.I64, out)
	}
	c.Set(v, out)
	return true
}

// operands requires v's operands to lie in the given ranges, if that is likely.
func (n *narrower) operands(v *ir.Value, ranges ...analysis.Range) bool {
	known := func(i int) bool {
		r := ranges[i]
		if r == opt.Fits32 && !v.Op.IsDivision() {
			r = analysis.Full(ir.I32)
		}
		return n.bounds.Operand(v, i).Within(r)
	}
	for i, a := range v.Args {
		likely := n.index[a.ID] || a.Op == ir.Const || a.Op == ir.Len
		if !known(i) && !(likely && n.Estimate(a, v).Within(ranges[i])) {
			return false
		}
	}
	for i, a := range v.Args {
		if !known(i) {
			n.RequireRange(a, v, ranges[i], "an index may not fit 32 bits")
		}
	}
	return true
}

// address returns an access's offset as a 32-bit index times a power of two,
// plus a constant. The index fits because the access lies inside its object.
func (n *narrower) address(c *ir.Copier, access *ir.Value) *ir.Value {
	const maxShift, maxConst = 8, 1 << 24
	sum, shift := n.sums.Of(access.Args[0]), maxShift
	if len(sum.Terms) == 0 || sum.Const < -maxConst || sum.Const > maxConst {
		return c.Get(access.Args[0])
	}
	for _, t := range sum.Terms {
		shift = min(shift, bits.TrailingZeros64(uint64(t.Times)))
	}
	if access.Obj.Space == ir.Buffer {
		n.RequireMaxBytes(access.Obj, (opt.Fits32.Hi-maxConst)<<shift)
	}
	index := c.Zero(ir.I32)
	for _, t := range sum.Terms {
		x := n.low(c, t.X)
		if t.Y != nil {
			x = c.Op(ir.Mul, x, n.low(c, t.Y))
		}
		if times := t.Times >> shift; times == -1 && !index.Is(0) {
			index = c.Op(ir.Sub, index, x)
		} else {
			index = c.Op(ir.Add, index, c.OpInt(ir.Mul, x, times))
		}
	}
	return c.OpInt(ir.Add, c.OpInt(ir.Mul, c.Convert(ir.SExt, ir.I64, index), 1<<shift), sum.Const)
}
