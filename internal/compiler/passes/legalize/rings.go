package legalize

import (
	"slices"

	"github.com/lockstep-go/lockstep/internal/compiler/analysis"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
)

// A slot is the element (counter+ahead) & mask of a ring. The zero slot is any.
type slot struct {
	counter     *ir.Value // a Param that the group shares, and that each iteration adds 1 to
	ahead, mask int64
}

// A ringAccess is an access to shared memory that stays within one slot.
type ringAccess struct {
	slot
	offset analysis.Sum
	bytes  analysis.Range // of the slot, that any thread may touch
}

type ringFinder struct {
	sums    analysis.Sums
	bounds  *analysis.Bounds
	uniform *analysis.Uniformity
	jumps   map[*ir.Value][]*ir.Value
}

// findRings returns the accesses of k that are known to be to a slot.
func findRings(k *ir.Kernel) map[*ir.Value]ringAccess {
	f, rings := ringFinder{analysis.Sums{}, analysis.Ranges(k), analysis.Uniform(k), k.Body.Jumps()}, map[*ir.Value]ringAccess{}
	k.Body.Walk(func(v *ir.Value) {
		if v.Op.IsAccess() && v.Obj.Space == ir.Shared {
			if a, ok := f.access(v); ok {
				rings[v] = a
			}
		}
	})
	return rings
}

func (f ringFinder) access(v *ir.Value) (a ringAccess, ok bool) {
	address, stride := ir.SplitOffset(v.Args[0]), int64(v.Obj.Stride)
	if address.Index == nil || stride == 0 {
		return a, false
	}
	a.offset = analysis.Sum{Const: int64(address.Const)}.Plus(ir.I64, address.Scale, f.sums.Of(address.Index))
	i := slices.IndexFunc(a.offset.Terms, func(t analysis.Term) bool { return t.Y == nil && t.Times == stride })
	if i < 0 {
		return a, false
	}
	element := a.offset.Terms[i].X
	if a.slot = f.slot(element, int64(v.Obj.Size)/stride-1); a.counter == nil {
		return a, false
	}
	budget := maxOffsetSteps
	times, rest, ok := f.split(v, 0, element, &budget)
	a.bytes = analysis.Range{Lo: rest.Lo, Hi: rest.Hi + int64(v.Mem.Size()) - 1}
	return a, ok && times == stride && a.bytes.Within(analysis.Range{Hi: stride - 1})
}

// maxOffsetSteps bounds the operations of an offset that are looked at.
const maxOffsetSteps = 64

// split spells an operand as a multiple of x and a rest. It fails unless both are too small to wrap.
func (f ringFinder) split(user *ir.Value, operand int, x *ir.Value, budget *int) (times int64, rest analysis.Range, ok bool) {
	small, v := analysis.Range{Lo: -1 << 24, Hi: 1 << 24}, user.Args[operand]
	switch *budget--; {
	case *budget < 0:
	case v == x:
		return 1, rest, f.bounds.Operand(user, operand).Within(analysis.Range{Hi: maxCopyAge})
	case v.Op == ir.SExt:
		return f.split(v, 0, x, budget)
	case v.Op == ir.Add:
		m, a, okA := f.split(v, 0, x, budget)
		n, b, okB := f.split(v, 1, x, budget)
		times, rest, ok = m+n, analysis.Range{Lo: a.Lo + b.Lo, Hi: a.Hi + b.Hi}, okA && okB
	case v.IsWithConst(ir.Mul):
		m, a, okA := f.split(v, 0, x, budget)
		by := v.Args[1].Int()
		times, rest, ok = m*by, analysis.Range{Lo: min(a.Lo*by, a.Hi*by), Hi: max(a.Lo*by, a.Hi*by)}, okA && small.Has(by)
	default:
		rest, ok = f.bounds.Operand(user, operand), true
	}
	return times, rest, ok && small.Has(times) && rest.Within(small)
}

// slot returns the one that an index stands for, in an array whose last index is mask.
func (f ringFinder) slot(index *ir.Value, mask int64) slot {
	if index.IsWithConst(ir.And) && index.Args[1].Int() == mask { // it has been dropped if it changes nothing
		index = index.Args[0]
	}
	if n, ahead := f.addend(index); mask > 0 && mask < maxCopyAge && mask&(mask+1) == 0 && f.counts(n) {
		return slot{n, ahead & mask, mask}
	}
	return slot{}
}

func (f ringFinder) counts(n *ir.Value) bool {
	return n.Op == ir.Param && !f.uniform.Varying(n) && !slices.ContainsFunc(f.jumps[n.Target], func(jump *ir.Value) bool {
		if jump.Op != ir.Continue {
			return false
		}
		next, step := f.addend(jump.Args[slices.Index(n.Target.Params, n)])
		return next != n || step != 1
	})
}

// addend splits v into a value and a constant.
func (f ringFinder) addend(v *ir.Value) (*ir.Value, int64) {
	if s := f.sums.Of(v); len(s.Terms) == 1 && s.Terms[0].Y == nil && s.Terms[0].Times == 1 {
		return s.Terms[0].X, s.Const
	}
	return v, 0
}
