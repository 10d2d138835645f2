package legalize

import (
	"cmp"

	"github.com/lockstep-go/lockstep/internal/compiler/ir"
)

// testGridEdges has the threads outside the grid return at once. A kernel that
// uses groups runs them whole, and one that is serialized stops at the edge.
func testGridEdges(k *ir.Kernel, t Target) *ir.Kernel {
	if k.UsesGroups || serializes(k, t) {
		return k
	}
	axes := cmp.Or(k.TileAxes, 3)
	tested := axes // by every group
	if t.SkipFlatAxes {
		tested = min(usedAxes(k), axes)
	}
	out := k.Blank()
	ir.Build(out, func(b *ir.Builder) {
		b.Pos = k.Body[0].Pos
		for axis := range tested {
			launchOf(b).global(axis) // ahead of any branch, since the device's numbers are slow to read
		}
		// Only a group that is thicker than one thread can stick out along an axis.
		// That spares most launches the axes whose positions the kernel does not need.
		if tested < axes {
			shape := launch{b, ir.MemI32}
			thickness := shape.groupSize(axes - 1)
			for axis := tested; axis < axes-1; axis++ {
				thickness = b.Op(ir.Or, shape.groupSize(axis), thickness)
			}
			b.If(b.OpInt(ir.Eq, thickness, 1), nil, func(*ir.Value) { returnOutside(launchOf(b), tested, axes) })
		}
		returnOutside(launchOf(b), 0, tested)
		b.Copier(k, nil).Region(k.Body)
	})
	return out
}

// usedAxes returns one more than the last axis along which k reads a position.
func usedAxes(k *ir.Kernel) int {
	axes := 1
	k.Body.Walk(func(v *ir.Value) {
		if v.Op == ir.GroupID {
			axes = max(axes, int(v.Imm)+1)
		}
	})
	return axes
}

// returnOutside tests the axes from first up to, but not including, end.
func returnOutside(l launch, first, end int) {
	for axis := first; axis < end; axis++ {
		position := l.global(axis)
		if axis == 0 {
			position = l.OpInt(ir.Mul, position, int64(max(l.Coarsening, 1)))
		}
		returnUnless(l.Builder, l.Op(ir.LtU, position, l.gridSize(axis)))
	}
}
