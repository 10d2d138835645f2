package vectorize

import (
	"github.com/lockstep-go/lockstep/internal/compiler/analysis"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/lir"
)

// A valueGen makes values and converts between their forms. It knows which lanes
// are active, and what may be assumed.
type valueGen struct {
	*simdGen
	k        *ir.Kernel
	ranges   *analysis.Bounds
	values   []*value // by ID
	yes, no  *value
	mayFault bool // the kernel has a check

	mask *value // the lanes that control flow has led here, faulted or not
	facts
	speculating bool // this is the version of the kernel that makes assumptions
	unrolled    int  // lanes whose work this version has unrolled
}

// facts are what holds of a batch on every path to some point.
type facts struct {
	allAlive    bool // every lane holds a thread, and none has faulted
	restartable bool // the batch has had no effect, so a bailout may start it again
}

func newValueGen(k *ir.Kernel, lanes int, b *lir.Builder, m lir.Machine) *valueGen {
	g := &valueGen{simdGen: &simdGen{b, m, lanes}, k: k, ranges: analysis.Ranges(k), values: make([]*value, k.NumValues())}
	g.mayFault = k.Body.Contains(func(v *ir.Value) bool { return v.Op.MayFault() })
	g.yes, g.no = g.constant(ir.Bool, 1), g.constant(ir.Bool, 0)
	return g
}

// startBatch starts a version of the kernel, with all lanes active.
func (g *valueGen) startBatch(speculating bool, f facts) {
	g.speculating, g.facts, g.mask, g.unrolled = speculating, f, g.yes, 0
}

func (g *valueGen) value(v *ir.Value) *value {
	if v.Op == ir.Const {
		return g.constant(v.Type, v.Int())
	}
	return g.values[v.ID]
}

// operand returns an operand of v, with all that is known of it there.
func (g *valueGen) operand(v *ir.Value, i int) *value {
	return g.value(v.Args[i]).within(g.ranges.Operand(v, i))
}

// assume reports whether the code that follows may take a scalar to be true,
// and if so generates a bailout for when it is not.
func (g *valueGen) assume(cond *lir.Instr) bool {
	switch {
	case cond.IsConst() || !g.speculating:
		return cond.Is(1)
	case g.restartable:
		g.b.BailUnless(cond)
	case cond.Early():
		g.b.BailUnlessAtStart(cond)
	default:
		return false
	}
	return true
}

// assumeHolds reports whether a Bool is known, or can be assumed, to hold in all lanes.
func (g *valueGen) assumeHolds(cond *value) bool {
	return cond.is(1) || cond.form == lazy && g.mask.is(1) && g.assume(cond.all)
}

// assumeWithin returns a linear x, known to lie in r if that can be assumed.
func (g *valueGen) assumeWithin(x *value, r analysis.Range) *value {
	if x.bounds.Within(r) || x.form != linear || x.isConstant() {
		return x
	}
	above := g.b.OpInt(ir.Add, g.scalar(x), -r.Lo)
	if !g.assume(g.b.OpInt(ir.LeU, above, r.Hi-r.Lo-x.maxStep())) {
		return x
	}
	w := *x
	w.bounds = r.Meet(x.bounds)
	return &w
}
