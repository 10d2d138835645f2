package passes

import (
	"slices"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/kernel"
)

// ExpandTiles turns each MMA into shuffles and arithmetic, except those for the given
// matrix units. If there is none, it returns k.
func ExpandTiles(k *ir.Kernel, units backend.Features) *ir.Kernel {
	expands := func(v *ir.Value) bool { return v.Op == ir.MMA && units&ir.MatrixUnit(v.Type) == 0 }
	if !k.Body.Contains(expands) {
		return k
	}
	x := tileExpander{shuffled: map[laneValue]*ir.Value{}}
	return ir.Rewrite(k, func(c *ir.Copier, v *ir.Value) bool {
		if v.Construct != nil || v.Op.IsJump() {
			clear(x.shuffled)
		}
		if expands(v) {
			x.Builder = c.Builder
			c.Set(v, x.expand(c.GetAll(v.Args), int(v.Imm)))
		}
		return expands(v)
	})
}

// A laneValue is a value as another lane has it.
type laneValue struct{ x, lane *ir.Value }

type tileExpander struct {
	*ir.Builder
	// Neighbouring products share their factors, which straight-line code fetches once.
	shuffled map[laneValue]*ir.Value
}

// expand appends one element of an MMA.
func (e tileExpander) expand(args []*ir.Value, element int) *ir.Value {
	lane := laneOf(e.Builder)
	source := func(f ir.TileFactor, k int) laneValue {
		first := e.OpInt(ir.Mul, e.OpInt(ir.And, lane, int64(f.Mask)), int64(f.Times))
		return laneValue{args[f.Args[k/4]], e.OpInt(ir.Add, first, int64(f.Plus+k%4))}
	}
	// fetch returns element k of f, and with it gets all that the thread's other sums need of that operand.
	fetch := func(f ir.TileFactor, k int) *ir.Value {
		wanted := source(f, k)
		if e.shuffled[wanted] == nil {
			var lanes []*ir.Value
			for other := range ir.TileResults {
				a, b := ir.TileFactors(other)
				for n := range 4 {
					for _, g := range [...]ir.TileFactor{a, b} {
						if from := source(g, n).lane; g.Args == f.Args && !slices.Contains(lanes, from) {
							lanes = append(lanes, from)
						}
					}
				}
			}
			for i, x := range shuffle(e.Builder, wanted.x, lanes) {
				e.shuffled[laneValue{wanted.x, lanes[i]}] = x
			}
		}
		return e.shuffled[wanted]
	}
	sum := args[ir.FragmentC+element]
	a, b := ir.TileFactors(element)
	for k := range kernel.TileTerms {
		sum = e.Op(ir.TileStep(sum.Type), fetch(a, k), fetch(b, k), sum)
	}
	return sum
}

// laneOf appends the thread's position in its subgroup, as an I32.
func laneOf(b *ir.Builder) *ir.Value {
	index := b.Zero(ir.I64)
	for axis, side := range slices.Backward(b.Group[:]) {
		switch {
		case side == 0:
			index = b.Op(ir.Add, b.Op(ir.Mul, index, b.Coord(ir.GroupSize, axis)), b.Coord(ir.Local, axis))
		case side > 1:
			index = b.Op(ir.Add, b.OpInt(ir.Mul, index, int64(side)), b.Coord(ir.Local, axis))
		}
	}
	return b.OpInt(ir.And, b.Convert(ir.Narrow, ir.I32, index), kernel.SubgroupSize-1)
}

// shuffle appends the I32 or F64 x of some other lanes. The shuffles of one word stand
// together, so a target that passes words through memory needs one barrier for them all.
func shuffle(b *ir.Builder, x *ir.Value, lanes []*ir.Value) (values []*ir.Value) {
	if x.Type == ir.I32 {
		for _, lane := range lanes {
			values = append(values, b.Op(ir.Shuffle, x, lane))
		}
		return values
	}
	bits := b.Convert(ir.Bitcast, ir.I64, x)
	lows := shuffle(b, b.Convert(ir.Narrow, ir.I32, bits), lanes)
	highs := shuffle(b, b.Convert(ir.Narrow, ir.I32, b.OpInt(ir.ShrU, bits, 32)), lanes)
	for i, low := range lows {
		high := b.OpInt(ir.Shl, b.Convert(ir.ZExt, ir.I64, highs[i]), 32)
		values = append(values, b.Convert(ir.Bitcast, ir.F64, b.Op(ir.Or, b.Convert(ir.ZExt, ir.I64, low), high)))
	}
	return values
}
