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
	case v.Op.IsAccess():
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

var naturalUint32 = analysis.Range{Hi: math.MaxUint32}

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
		op == ir.ShrU && n.known(v, naturalUint32, analysis.Range{Lo: 1, Hi: counts.Hi}), // as in (lo+hi)/2
		(op == ir.DivS || op == ir.RemS) && n.known(v, analysis.Full(ir.I32), natural),
		(op == ir.DivU || op == ir.RemU) && n.operands(v, natural, natural),
		// Extending by the sign keeps the unsigned order too.
		(op == ir.DivS || op == ir.RemS || op.IsComparison() || op.IsMinMax()) && n.operands(v, opt.Fits32, opt.Fits32):
		out, n.narrowed[v.ID] = c.Op(op, args...), true
	case (op == ir.LtU || op == ir.LeU) && n.known(v, int32OrUint32, natural):
		out = c.Op(op, args...)
	case op == ir.MinS || op == ir.MaxS:
		if out = n.clampedConversion(c, v); out == nil {
			return false
		}
	default:
		return false
	}
	if v.Type == ir.I64 {
		n.lows[v.ID], out = out, c.Convert(ir.SExt, ir.I64, out)
	}
	c.Set(v, out)
	return true
}

// known reports whether range analysis shows that v's two operands lie in the given ranges.
func (n *narrower) known(v *ir.Value, x, y analysis.Range) bool {
	return n.bounds.Operand(v, 0).Within(x) && n.bounds.Operand(v, 1).Within(y)
}

// An operand is one of a value's, and a range that it should lie in.
type operand struct {
	user  *ir.Value
	index int
	in    analysis.Range
}

// operands requires v's operands to lie in the given ranges, if that is likely.
func (n *narrower) operands(v *ir.Value, ranges ...analysis.Range) bool {
	all := make([]operand, len(v.Args))
	for i := range all {
		all[i] = operand{v, i, ranges[i]}
	}
	return n.require(all...)
}

// require requires all operands to lie in their ranges, if that is likely of each.
func (n *narrower) require(all ...operand) bool {
	open := slices.DeleteFunc(all, func(o operand) bool {
		if o.in == opt.Fits32 && !o.user.Op.IsDivision() {
			o.in = analysis.Full(ir.I32)
		}
		return n.bounds.Operand(o.user, o.index).Within(o.in)
	})
	for _, o := range open {
		a := o.user.Args[o.index]
		if likely := n.index[a.ID] || a.Op == ir.Const || a.Op == ir.Len; !likely || !n.Estimate(a, o.user).Within(o.in) {
			return false
		}
	}
	for _, o := range open {
		n.RequireRange(o.user.Args[o.index], o.user, o.in, "an index may not fit 32 bits")
	}
	return true
}

// clampedConversion returns v in 32 bits if it is like min(max(int(f), lo), hi), and else nil.
// A conversion saturates, so between limits that fit it makes no difference at which width.
func (n *narrower) clampedConversion(c *ir.Copier, v *ir.Value) *ir.Value {
	opposite := map[ir.Op]ir.Op{ir.MinS: ir.MaxS, ir.MaxS: ir.MinS}[v.Op]
	i := slices.IndexFunc(v.Args, func(a *ir.Value) bool { return a.Op == opposite })
	if i < 0 {
		return nil
	}
	inner := v.Args[i]
	j := slices.IndexFunc(inner.Args, func(a *ir.Value) bool { return a.Op == ir.FloatToS })
	if j < 0 || !n.require(operand{v, 1 - i, opt.Fits32}, operand{inner, 1 - j, opt.Fits32}) {
		return nil
	}
	converted := c.Convert(ir.FloatToS, ir.I32, c.Get(inner.Args[j].Args[0]))
	return c.Op(v.Op, c.Op(inner.Op, converted, n.low(c, inner.Args[1-j])), n.low(c, v.Args[1-i]))
}

// address returns an access's offset as a 32-bit index times a power of two,
// plus a constant. The index fits because the access lies inside its object.
func (n *narrower) address(c *ir.Copier, access *ir.Value) *ir.Value {
	const maxShift, maxConst = 8, 1 << 24
	sum, shift := n.sumOf(access), maxShift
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

// sumOf returns an access's offset as a sum. An index into a buffer that may be huge stays one
// term, since its check needs it whole.
func (n *narrower) sumOf(access *ir.Value) analysis.Sum {
	offset := access.Args[0]
	start, at := splitConstant(offset)
	if !n.index[offset.ID] && access.Obj.Space == ir.Buffer && start.IsWithConst(ir.Mul) {
		return analysis.Sum{Terms: []analysis.Term{{X: start.Args[0], Times: start.Args[1].Int()}}, Const: at}
	}
	return n.sums.Of(offset)
}
