package gpu

import (
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/compiler/passes"
)

// mergeRangeTests turns "x >= 0 && x < n" in a loop, and its negation, into one unsigned
// comparison with max(n, 0), if n does not change there.
func mergeRangeTests(k *ir.Kernel) *ir.Kernel {
	tests := map[*ir.Value]rangeTest{}
	k.Body.WalkWithLoop(func(v, loop *ir.Value) {
		if t, ok := rangeTestOf(v); ok && loop != nil && t.limit.Precedes(loop) && !t.x.Precedes(loop) {
			tests[v] = t
		}
	})
	if len(tests) == 0 {
		return k
	}
	return passes.Simplify(k, func(c *ir.Copier, v *ir.Value) bool {
		t, ok := tests[v]
		if !ok {
			return false
		}
		merged := c.Op(ir.LtU, c.Get(t.x), c.OpInt(ir.MaxS, c.Get(t.limit), 0))
		if v.Op == ir.Or {
			merged = c.Op(ir.Not, merged)
		}
		if t.others != nil {
			merged = c.Op(v.Op, c.Get(t.others), merged)
		}
		c.Set(v, merged)
		return true
	})
}

// A rangeTest is the last two operands of a chain of Ands that hold if x is from 0 up to
// limit, or of a chain of Ors that hold if it is not.
type rangeTest struct {
	x, limit *ir.Value
	others   *ir.Value // the chain ahead of them, if any
}

func rangeTestOf(v *ir.Value) (t rangeTest, ok bool) {
	if v.Type != ir.Bool || v.Op != ir.And && v.Op != ir.Or {
		return t, false
	}
	first, second := v.Args[0], v.Args[1]
	if first.Op == v.Op {
		t.others, first = first.Args[0], first.Args[1]
	}
	// inside returns a comparison in the form that holds within the range.
	inside := func(cmp *ir.Value) (op ir.Op, x, y *ir.Value) {
		switch {
		case !cmp.Op.IsIntComparison():
			return ir.NoOp, nil, nil
		case v.Op == ir.Or:
			return cmp.Op.Negated(), cmp.Args[1], cmp.Args[0]
		default:
			return cmp.Op, cmp.Args[0], cmp.Args[1]
		}
	}
	for _, pair := range [...][2]*ir.Value{{first, second}, {second, first}} {
		atLeast, zero, x := inside(pair[0])
		below, same, limit := inside(pair[1])
		if atLeast == ir.LeS && zero.Is(0) && below == ir.LtS && same == x {
			t.x, t.limit = x, limit
			return t, true
		}
	}
	return t, false
}
