package gpu

import (
	"math"
	"slices"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/compiler/analysis"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
)

// narrowTile is as many words as a GPU fetches at least.
const narrowTile = 8

// chooseTile keeps groups flat along the axes that k does not read, which spares each
// thread the tests for the grid's edge there.
//
// It also says how wide groups should be on a grid that has rows. They are
// narrow if threads walk down a column of a buffer, or leave a loop at different
// times, as close ones do least. They are one row if rows share no reads.
func chooseTile(k *ir.Kernel) *ir.Kernel {
	if k.UsesGroups {
		return k
	}
	out := *k
	if out.TileAxes = k.Axes(); out.TileAxes == 1 {
		return &out
	}
	along, p, s := analysis.UniformAlongX(k), newAddresses(), slopes{}
	narrow, shares, read := false, k.Coarsening > 0, map[*ir.Object]*base{}
	k.Body.Walk(func(v *ir.Value) {
		switch {
		case v.Op == ir.Break && v.Target.Op == ir.Loop:
			narrow, shares = narrow || k.Coarsening == 0 && along.Divergence(v) != nil, true
		case v.Op.IsAccess() && v.Obj.Space == ir.Buffer:
			base, _ := p.of(v.Args[0])
			narrow = narrow || s.acrossRows(base)
			if v.Op == ir.Load {
				shares, read[v.Obj] = shares || read[v.Obj] != nil && read[v.Obj] != base, base
			}
		}
	})
	if narrow {
		out.TileWidth = narrowTile
	} else if !shares {
		out.TileWidth = backend.MaxGroupSize
	}
	return &out
}

// SerialTileWidth returns [ir.Kernel.TileWidth] for a CPU that runs a group row by row. The
// rows are as long as can be, unless threads walk down a column of a buffer.
func SerialTileWidth(k *ir.Kernel) int {
	p, s := newAddresses(), slopes{}
	across := func(v *ir.Value) bool {
		if !v.Op.IsAccess() || v.Obj.Space != ir.Buffer {
			return false
		}
		base, _ := p.of(v.Args[0])
		return s.acrossRows(base)
	}
	if k.UsesGroups || k.Body.Contains(across) {
		return 0
	}
	return backend.MaxGroupSize
}

// acrossRows reports whether an offset grows by a row from one x to the next.
func (s slopes) acrossRows(b *base) bool {
	const line = 128 // bytes that are fetched together
	return slices.ContainsFunc(b.terms, func(t analysis.Term) bool {
		if t.Y != nil {
			return math.Abs(s.of(t.X)+s.of(t.Y)) > 0
		}
		return math.Abs(s.of(t.X)*float64(t.Times)) >= line
	})
}
