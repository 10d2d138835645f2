package opt

import (
	"math"

	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/compiler/passes"
)

// dropCanonicalize removes Canonicalize where the operand cannot be a NaN, as after
// the range test that most maths functions start with.
func dropCanonicalize(k *ir.Kernel) *ir.Kernel {
	f := floatFacts{jumps: k.Body.Jumps(), known: map[*ir.Value]floatClass{}, redundant: map[*ir.Value]bool{}}
	f.region(k.Body)
	return passes.Simplify(k, func(c *ir.Copier, v *ir.Value) bool {
		if f.redundant[v] {
			c.Set(v, c.Get(v.Args[0]))
		}
		return f.redundant[v]
	})
}

// A floatClass is what is known of a float. Each implies those before it.
type floatClass uint8

const (
	anyFloat floatClass = iota
	notNaN
	finite
)

type floatFacts struct {
	jumps     map[*ir.Value][]*ir.Value
	known     map[*ir.Value]floatClass
	undo      []func()
	redundant map[*ir.Value]bool
}

func (f *floatFacts) class(v *ir.Value) floatClass {
	if v.Op != ir.Const {
		return f.known[v]
	}
	switch x := v.Float(); {
	case math.IsNaN(x):
		return anyFloat
	case math.IsInf(x, 0):
		return notNaN
	default:
		return finite
	}
}

// learn raises the class of v until the end of the region.
func (f *floatFacts) learn(v *ir.Value, class floatClass) {
	old := f.known[v]
	f.known[v], f.undo = max(old, class), append(f.undo, func() { f.known[v] = old })
	if v.Op == ir.FAbs && v.Args[0].Op != ir.FAbs {
		f.learn(v.Args[0], class)
	}
}

// assume learns from a comparison that holds. No NaN passes one.
func (f *floatFacts) assume(cond *ir.Value, truth bool) {
	if cond.Op == ir.Not {
		cond, truth = cond.Args[0], !truth
	}
	if truth && cond.Op == ir.And && cond.Args[0].Op != ir.And && cond.Args[1].Op != ir.And {
		f.assume(cond.Args[0], true)
		f.assume(cond.Args[1], true)
	}
	if !truth || cond.Op != ir.FLt && cond.Op != ir.FLe {
		return
	}
	f.learn(cond.Args[0], notNaN)
	f.learn(cond.Args[1], notNaN)
	if cond.Op == ir.FLt && cond.Args[0].Op == ir.FAbs {
		f.learn(cond.Args[0], finite)
	}
}

func (f *floatFacts) scope(body func()) {
	mark := len(f.undo)
	for body(); len(f.undo) > mark; f.undo = f.undo[:len(f.undo)-1] {
		f.undo[len(f.undo)-1]()
	}
}

func (f *floatFacts) region(r ir.Region) {
	for _, v := range r {
		switch v.Op {
		case ir.If:
			f.scope(func() { f.assume(v.Args[0], true); f.region(v.Body) })
			f.scope(func() { f.assume(v.Args[0], false); f.region(v.Else) })
			if from := f.jumps[v]; len(from) == 1 && (from[0] == v.Body.Jump() || from[0] == v.Else.Jump()) {
				f.assume(v.Args[0], from[0] == v.Body.Jump()) // only one branch goes on
			}
		case ir.Block, ir.Loop:
			f.scope(func() { f.region(v.Body) })
		case ir.Canonicalize:
			f.redundant[v] = f.class(v.Args[0]) >= notNaN
		case ir.SToFloat, ir.UToFloat:
			f.known[v] = finite
		case ir.FNeg, ir.FAbs:
			f.known[v] = f.class(v.Args[0])
		case ir.FAdd, ir.FSub, ir.FMul, ir.FMA: // these make a NaN only of an infinity
			f.known[v] = notNaN
			for _, a := range v.Args {
				if f.class(a) != finite {
					f.known[v] = anyFloat
				}
			}
		}
	}
}
