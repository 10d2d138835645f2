package vectorize

import (
	"fmt"

	"github.com/lockstep-go/lockstep/internal/compiler/ir"
)

// A class is a set of operations that one function generates.
type class uint8

const (
	unknownOp    class = iota
	launchOp           // kernelGen.launchValue
	integerOp          // arithGen.integer, or valueGen.logic for Bools
	dotOp              // arithGen.dot
	comparisonOp       // arithGen.compare
	floatOp            // arithGen.float
	conversionOp       // arithGen.convert
	atomicOp           // atomicGen.atomic
	constructOp        // controlGen.construct
	jumpOp             // controlGen.exit

	// These have one operation each.
	notOp
	selectOp
	loadOp
	storeOp
	declareOp
	checkOp
	barrierOp
	shuffleOp
	ballotOp
	subgroupCheckOp
)

// classOf goes by name and not by the operation's properties, so that a new
// operation is refused, and never generated as if it were a similar one.
func classOf(op ir.Op) class {
	switch op {
	case ir.Arg, ir.Len, ir.Global, ir.GridSize, ir.Local, ir.Group, ir.GroupSize:
		return launchOp
	case ir.Add, ir.Sub, ir.Mul, ir.MulHiU, ir.And, ir.Or, ir.Xor, ir.Shl, ir.ShrS, ir.ShrU,
		ir.MinS, ir.MinU, ir.MaxS, ir.MaxU, ir.Clz, ir.Popcount, ir.DivS, ir.DivU, ir.RemS, ir.RemU:
		return integerOp
	case ir.Dot4, ir.Dot4Mixed:
		return dotOp
	case ir.Eq, ir.Ne, ir.LtS, ir.LeS, ir.LtU, ir.LeU:
		return comparisonOp
	case ir.FAdd, ir.FSub, ir.FMul, ir.FDiv, ir.FMA, ir.Sqrt, ir.FNeg, ir.FAbs,
		ir.Floor, ir.Ceil, ir.Trunc, ir.RoundEven, ir.Canonicalize, ir.FEq, ir.FNe, ir.FLt, ir.FLe:
		return floatOp
	case ir.SExt8, ir.SExt16, ir.SExt, ir.ZExt, ir.Narrow,
		ir.SToFloat, ir.UToFloat, ir.FloatToS, ir.FloatToU, ir.FloatConv, ir.Bitcast, ir.FromHalf, ir.ToHalf:
		return conversionOp
	case ir.AtomicAdd, ir.AtomicAnd, ir.AtomicOr, ir.AtomicXor,
		ir.AtomicMinS, ir.AtomicMinU, ir.AtomicMaxS, ir.AtomicMaxU, ir.AtomicSwap, ir.AtomicCAS:
		return atomicOp
	case ir.Block, ir.If, ir.Loop:
		return constructOp
	case ir.Break, ir.Continue, ir.Return, ir.Unreachable:
		return jumpOp
	case ir.Not:
		return notOp
	case ir.Select:
		return selectOp
	case ir.Load:
		return loadOp
	case ir.Store:
		return storeOp
	case ir.Declare:
		return declareOp
	case ir.Check:
		return checkOp
	case ir.Barrier:
		return barrierOp
	case ir.Shuffle:
		return shuffleOp
	case ir.Ballot:
		return ballotOp
	case ir.SubgroupCheck:
		return subgroupCheckOp
	default:
		return unknownOp
	}
}

func unknown(op ir.Op) error {
	return fmt.Errorf("the JIT's vectoriser has no case for the operation %s", op)
}

// Check returns an error that names the first operation in k that [Kernel] does not know.
func Check(k *ir.Kernel) (err error) {
	k.Body.Walk(func(v *ir.Value) {
		if err == nil && classOf(v.Op) == unknownOp {
			err = unknown(v.Op)
		}
	})
	return err
}
