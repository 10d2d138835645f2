package vectorize

import (
	"slices"

	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/lir"
)

// A repr is how a value is passed from block to block. They form a lattice:
// a scalar with some steps, below vectors of 32-bit lanes, below any vectors.
type repr struct {
	typ    ir.Type
	single bool    // one register serves all lanes
	steps  []int64 // if single
	narrow bool    // the integer fits 32 bits
}

func reprOf(v *value) repr {
	s := repr{typ: v.typ, narrow: v.typ.IsInt() && v.fits32()}
	if v.isUniform() || v.hasSteps() && v.typ != ir.Bool {
		s.single, s.steps = true, v.steps
	}
	return s
}

// join returns the least repr above s and t.
func (s repr) join(t repr) repr {
	s.single = s.single && t.single && slices.Equal(s.steps, t.steps)
	s.narrow = s.narrow && t.narrow
	return s
}

// registers returns the type of the registers that s takes, and their number.
func (g *valueGen) registers(s repr) (lir.Type, int) {
	t := vectorType(s.typ)
	switch {
	case s.single && s.typ.IsFloat():
		return t, 1
	case s.single:
		return scalarType(s.typ), 1
	case s.narrow:
		t = lir.V32
	}
	return t, g.lanes / g.perVector(t)
}

// parts returns the registers that pass v as s. If v is nil, so are they.
func (g *valueGen) parts(v *value, s repr) []*lir.Instr {
	switch _, n := g.registers(s); {
	case v == nil:
		return make([]*lir.Instr, n)
	case s.single && s.typ.IsFloat():
		return v.vectors[:1]
	case s.single:
		return []*lir.Instr{g.scalar(v)}
	case s.narrow:
		return g.low(v)
	default:
		return g.vectors(v)
	}
}

// assemble undoes parts.
func (g *valueGen) assemble(s repr, parts []*lir.Instr) *value {
	switch {
	case s.single && s.typ.IsFloat():
		return g.repeated(s.typ, parts[0])
	case s.single:
		return g.rebased(&value{typ: s.typ, steps: s.steps}, parts[0])
	case s.narrow:
		return g.extended(s.typ, parts)
	default:
		return g.pack(s.typ, parts)
	}
}
