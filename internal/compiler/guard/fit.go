package guard

import "github.com/lockstep-go/lockstep/internal/compiler/ir"

// A fit is a guess at how closely a node follows its value. Intervals make
// nothing of what a load gives, or of i-j where j follows i. To need something
// of such a node would turn harmless launches away, so the code keeps its check.
//
// A wrong guess costs time, and never a result.
type fit struct {
	looseLo, looseHi bool
	// The positions and counters that the value rises and falls with, a bit each.
	rises, falls uint64
}

var loose = fit{looseLo: true, looseHi: true}

func (f fit) tight() bool { return !f.looseLo && !f.looseHi }

// uniform reports whether the node is a single number at each launch.
func (f fit) uniform() bool { return f == fit{} }

func (f fit) negated() fit { return fit{f.looseHi, f.looseLo, f.falls, f.rises} }

// or is the fit of a value that is either f's or g's.
func (f fit) or(g fit) fit {
	return fit{f.looseLo || g.looseLo, f.looseHi || g.looseHi, f.rises | g.rises, f.falls | g.falls}
}

// plus is the fit of a sum, whose operands must not pull against each other.
func (f fit) plus(g fit) fit {
	if f.rises&g.falls != 0 || f.falls&g.rises != 0 {
		return f.or(g).or(loose)
	}
	return f.or(g)
}

// below is the fit of a value once it is known to lie below g's.
func (f fit) below(g fit) fit {
	h := f.or(g)
	h.looseLo, h.looseHi = f.looseLo, f.looseHi && g.looseHi
	return h
}

func (f fit) above(g fit) fit { return f.negated().below(g.negated()).negated() }

// where is the fit of opLeft or opRight.
func (f fit) where(cmp ir.Op, g fit, right bool) fit {
	switch {
	case cmp == ir.Ne:
		return f
	case cmp == ir.Eq:
		return f.below(g).above(g)
	case right:
		return f.above(g)
	case cmp.IsUnsigned():
		return f.below(g).above(fit{})
	default:
		return f.below(g)
	}
}

// maxMask is the greatest constant that is taken to cut data down to a table's
// size. Larger ones are more likely to take a field out of a word.
const maxMask = 1<<12 - 1

// of returns the fit of v, which is arithmetic on values with the fits f and g.
func (f fit) of(v *ir.Value, g fit) fit {
	h := f.or(g)
	switch op := v.Op; {
	case h.uniform(), len(v.Args) == 1 && h.tight():
		return h
	case op == ir.MinS:
		h.looseHi = f.looseHi && g.looseHi
		return h
	case op == ir.MaxS:
		h.looseLo = f.looseLo && g.looseLo
		return h
	case op == ir.MinU, op == ir.RemU,
		op == ir.And && v.Type.IsInt() && (v.Args[1].Op != ir.Const || v.Args[1].Imm <= maxMask):
		h.looseLo, h.looseHi = !g.tight(), !g.tight()
		return h
	case op == ir.RemS:
		h.looseHi = !g.tight()
		return h
	case !h.tight(), v.Type.IsInt() && (op == ir.Or || op == ir.Xor):
		return h.or(loose)
	case op == ir.DivS, op == ir.DivU, op == ir.ShrS, op == ir.ShrU, op.IsComparison():
		return f.plus(g.negated())
	default:
		return f.plus(g)
	}
}
