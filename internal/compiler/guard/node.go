package guard

import (
	"github.com/lockstep-go/lockstep/internal/compiler/analysis"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
)

// A node is one step of a guard. It yields a range that holds whatever some
// value may be, in any thread and iteration. If an operand is empty, so is the
// result, except for a union.
type node struct {
	op   ir.Op // one below, Const, an input, or arithmetic on integers or Bools
	typ  ir.Type
	from ir.Type // of the operands of arithmetic
	cmp  ir.Op   // of opLeft and opRight
	mem  ir.Mem  // of an Arg
	imm  int64
	args [3]nodeID // zero where there is none
}

// A nodeID is an index into a list of nodes, whose first is the constant zero.
type nodeID int32

const (
	opAnything = ir.FirstFreeOp + iota
	opBelow    // the natural numbers below args[0]
	opUnion
	opIf      // args[0], unless args[1] is empty
	opLeft    // the x of args[0] for which "x cmp args[1]" may hold
	opRight   // likewise "args[1] cmp x"
	opRising  // where a counter may go from args[0], by multiples of args[1]
	opFalling // likewise, downwards
	// opCounter is the end of a proof by induction. If a loop's parameter starts
	// in args[0], and from within args[1] always goes on to args[2], which lies
	// within args[1] again, then it stays in args[0] and args[2].
	opCounter
)

func (n *node) isInput() bool { return n.op == ir.Arg || n.op == ir.GridSize || n.op == ir.GroupSize }

// eval computes a node that is no input, from the ranges of those before it.
func (n *node) eval(ranges []stridedRange) stridedRange {
	a, b := ranges[n.args[0]], ranges[n.args[1]]
	switch {
	case n.op == ir.Const:
		return single(n.imm)
	case n.op == opAnything:
		return anything(n.typ)
	case n.op == opUnion:
		return a.union(b)
	case a.empty():
		return none
	case n.op == opCounter:
		if next := ranges[n.args[2]]; b.union(next) == b {
			return a.union(next)
		}
		return anything(n.typ)
	case n.op == opRising || n.op == opFalling:
		return onward(n.typ, a, b.spacing(), n.op == opRising)
	case b.empty(), n.op == opBelow && a.Hi <= 0:
		return none
	case n.op == opBelow:
		return strided(analysis.Range{Hi: a.Hi - 1}, 1)
	case n.op == opIf:
		return a
	case n.op == opLeft || n.op == opRight:
		return a.where(n.cmp, b, n.op == opRight)
	default:
		return arithmetic(n.op, n.typ, n.from, a, b)
	}
}
