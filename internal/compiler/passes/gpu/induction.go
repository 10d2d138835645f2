package gpu

import (
	"slices"

	"github.com/lockstep-go/lockstep/internal/compiler/analysis"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
)

// maxStride bounds the strides that are reasoned about, so that no multiple of one wraps.
const maxStride = 1 << 20

// stride returns the constant by which the integer v grows from one iteration to the
// next, if there is one.
func (u *unroller) stride(v *ir.Value) (stride int64, ok bool) {
	l := u.loop
	for _, t := range u.sums.Of(v).Terms {
		if t.X.Precedes(l.Value) && (t.Y == nil || t.Y.Precedes(l.Value)) {
			continue
		}
		if step, ok := u.extendedStride(t.X); ok && t.Y == nil {
			stride += t.Times * step
			continue
		}
		i := slices.Index(l.Params, t.X)
		if i < 0 || t.Y != nil {
			return 0, false
		}
		step := u.sums.Of(l.Body.Jump().Args[i]).Plus(v.Type, -1, u.sums.Of(t.X))
		if len(step.Terms) > 0 {
			return 0, false
		}
		stride += t.Times * step.Const
	}
	return stride, -maxStride <= stride && stride <= maxStride
}

// extendedStride returns the stride of v if that extends a 32-bit counter which never wraps.
func (u *unroller) extendedStride(v *ir.Value) (int64, bool) {
	if v.Op != ir.SExt {
		return 0, false
	}
	i := slices.Index(u.loop.Params, v.Args[0])
	if i < 0 {
		return 0, false
	}
	next := u.loop.Body.Jump().Args[i]
	if !next.IsWithConst(ir.Add) || next.Args[0] != v.Args[0] || u.bounds.Of(next) == analysis.Full(ir.I32) {
		return 0, false
	}
	return next.Args[1].Int(), true
}

// isShort reports whether a counter of the loop has no room for a round of iterations.
func (u *unroller) isShort() bool {
	return slices.ContainsFunc(u.loop.Params, func(p *ir.Value) bool {
		if !p.Type.IsInt() {
			return false
		}
		stride, ok := u.stride(p)
		r := u.bounds.Of(p)
		return ok && uint64(r.Hi-r.Lo) < uint64(unrollFactor*max(stride, -stride))
	})
}

// throughout appends whether cond has the given truth in all iterations up to last. For a
// value that moves steadily against a limit, that takes one or two comparisons.
func (u *unroller) throughout(cond *ir.Value, truth bool, last int) *ir.Value {
	if cond.Op.IsIntComparison() {
		op, x, y := cond.Op, cond.Args[0], cond.Args[1]
		if !truth {
			op, x, y = op.Negated(), y, x
		}
		if all := u.ordered(op, x, y, last); all != nil {
			return all
		}
	}
	all := u.Bool(true)
	for _, it := range u.iterations[:last+1] {
		all = u.Op(ir.And, all, u.is(it, cond, truth))
	}
	return all
}

// ordered is throughout for "x op y". It returns nil if it knows no short way.
func (u *unroller) ordered(op ir.Op, x, y *ir.Value, last int) *ir.Value {
	first, loop := u.iterations[0], u.loop.Value
	rise, rises := u.stride(x)
	fall, falls := u.stride(y)
	switch {
	case op.IsUnsigned() && rises && y.Precedes(loop) && u.bounds.Of(y).Lo >= 0:
		// Between two natural numbers that are close, nothing wraps.
		return u.Op(ir.And, u.Op(op, u.early(first, x), u.Get(y)), u.Op(op, u.early(u.iterations[last], x), u.Get(y)))
	case op != ir.LtS && op != ir.LeS:
	case rises && rise > 0 && y.Precedes(loop):
		if limit := u.lowered(op, x, y, rise*int64(last)); limit != nil {
			return u.Op(op, u.early(first, x), limit)
		}
	case falls && fall < 0 && x.Precedes(loop):
		if distance := -fall * int64(last); u.bounds.Of(x).Hi <= analysis.Full(x.Type).Hi-distance {
			return u.Op(op, u.OpInt(ir.Add, u.Get(x), distance), u.early(first, y))
		}
	}
	return nil
}

// lowered appends a limit L for which "x op L" means "x+distance op limit" without wrapping,
// or returns nil. L fits 32 bits if limit does.
func (u *unroller) lowered(op ir.Op, x, limit *ir.Value, distance int64) *ir.Value {
	r, room, full := u.bounds.Of(limit), analysis.Full(ir.I32), analysis.Full(x.Type)
	if !r.Within(room) {
		room = full
	}
	if r.Lo >= room.Lo+distance {
		return u.OpInt(ir.Add, u.Get(limit), -distance)
	}
	// Clamp the limit so that the subtraction cannot wrap. No x passes a test against floor.
	floor := full.Lo
	if x.Op == ir.Param {
		floor = u.bounds.Of(x).Lo
	}
	if floor > full.Hi-distance || op == ir.LeS && floor == full.Lo {
		return nil
	}
	if op == ir.LeS {
		floor--
	}
	return u.OpInt(ir.Add, u.OpInt(ir.MaxS, u.Get(limit), floor+distance), -distance)
}
