package guard

import "github.com/lockstep-go/lockstep/internal/compiler/ir"

// A tightness estimates how close a node's range is to the values that threads really
// have. The range is too wide for a loaded value, or for i-j where j grows with i. A
// precondition on such a node would reject harmless launches, so the kernel keeps its
// check.
//
// A wrong estimate costs time, and never changes a result.
type tightness struct {
	looseLo, looseHi bool
	// The positions and counters that the value rises and falls with, a bit each.
	rises, falls uint64
	data         bool // it depends on what no node follows, even if a clamp has made its range tight
}

var loose = tightness{looseLo: true, looseHi: true}

var fromData = tightness{looseLo: true, looseHi: true, data: true}

func (f tightness) tight() bool { return !f.looseLo && !f.looseHi }

// uniform reports whether the node is a single number at each launch.
func (f tightness) uniform() bool { return f.tight() && f.rises|f.falls == 0 }

func (f tightness) negated() tightness {
	return tightness{f.looseHi, f.looseLo, f.falls, f.rises, f.data}
}

// or is the tightness of a value that is either f's or g's.
func (f tightness) or(g tightness) tightness {
	return tightness{f.looseLo || g.looseLo, f.looseHi || g.looseHi, f.rises | g.rises, f.falls | g.falls, f.data || g.data}
}

// plus is the tightness of a sum, which is loose if one operand rises where the other falls.
func (f tightness) plus(g tightness) tightness {
	if f.rises&g.falls != 0 || f.falls&g.rises != 0 {
		return f.or(g).or(loose)
	}
	return f.or(g)
}

// below is the tightness of a value once it is known to lie below g's.
func (f tightness) below(g tightness) tightness {
	h := f.or(g)
	h.looseLo, h.looseHi = f.looseLo, f.looseHi && g.looseHi
	return h
}

func (f tightness) above(g tightness) tightness { return f.negated().below(g.negated()).negated() }

// where is the tightness of opLeft or opRight.
func (f tightness) where(cmp ir.Op, g tightness, right bool) tightness {
	switch {
	case cmp == ir.Ne:
		return f
	case cmp == ir.Eq:
		return f.below(g).above(g)
	case right:
		return f.above(g)
	case cmp.IsUnsigned():
		return f.below(g).above(tightness{})
	default:
		return f.below(g)
	}
}

// maxMask is the greatest constant that is taken to cut data down to a table's
// size. Larger ones are more likely to take a field out of a word.
const maxMask = 1<<12 - 1

// of returns the tightness of v, which is arithmetic on values with the tightnesses f and g.
func (f tightness) of(v *ir.Value, g tightness) tightness {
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
