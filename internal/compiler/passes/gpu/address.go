package gpu

import (
	"encoding/binary"

	"github.com/lockstep-go/lockstep/internal/compiler/analysis"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
)

// A base is what offsets have in common that lie a constant apart.
type base struct {
	terms []analysis.Term
	// wraps is set if the terms were found behind a conversion, and so give only
	// the low 32 bits of the offsets.
	wraps bool
}

// addresses splits the offsets of one kernel's accesses into a base and a constant.
type addresses struct {
	sums  analysis.Sums
	bases map[string]*base // by their terms
}

func newAddresses() addresses { return addresses{analysis.Sums{}, map[string]*base{}} }

func (a addresses) of(offset *ir.Value) (b *base, distance int64) {
	const maxConversions = 2 // to int32 and back
	sum, wraps := a.throughConversions(a.sums.Of(offset), maxConversions)
	var key []byte
	if wraps {
		key, sum.Const = append(key, 0), int64(int32(sum.Const))
	}
	for _, t := range sum.Terms {
		second := -1
		if t.Y != nil {
			second = t.Y.ID
		}
		for _, n := range [...]int64{int64(t.X.ID), int64(second), t.Times} {
			key = binary.LittleEndian.AppendUint64(key, uint64(n))
		}
	}
	if a.bases[string(key)] == nil {
		a.bases[string(key)] = &base{sum.Terms, wraps}
	}
	return a.bases[string(key)], sum.Const
}

// throughConversions expands the terms of sum that convert between 32 and 64 bits, to
// the given depth, and reports whether there were any.
func (a addresses) throughConversions(sum analysis.Sum, depth int) (_ analysis.Sum, found bool) {
	for _, t := range sum.Terms {
		converts := t.X.Op == ir.SExt || t.X.Op == ir.ZExt || t.X.Op == ir.Narrow
		if depth > 0 && t.Y == nil && converts && t.X.Args[0].Op != ir.Arg {
			inner, _ := a.throughConversions(a.sums.Of(t.X.Args[0]), depth-1)
			sum, found = sum.Plus(ir.I64, -1, analysis.Sum{Terms: []analysis.Term{t}}).Plus(ir.I64, t.Times, inner), true
		}
	}
	return sum, found
}
