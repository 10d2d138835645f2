package legalize

import (
	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
)

// lowerCoordinates computes positions, sizes and lengths from the device's own
// numbers and the argument block.
func lowerCoordinates(k *ir.Kernel) *ir.Kernel {
	matches := func(v *ir.Value) bool { return v.Op == ir.Len || coordinates[v.Op] != nil }
	return replace(k, matches, func(c *ir.Copier, v *ir.Value) {
		l := launchOf(c.Builder)
		if v.Op == ir.Len {
			c.Set(v, l.extend(l.word(v.Obj.Offset+8)))
		} else {
			c.Set(v, l.extend(coordinates[v.Op](l, int(v.Imm))))
		}
	})
}

var coordinates = map[ir.Op]func(launch, int) *ir.Value{
	ir.Global: launch.global, ir.GridSize: launch.gridSize,
	ir.Local: launch.local, ir.Group: launch.group, ir.GroupSize: launch.groupSize,
}

// A launch appends the code for positions and sizes, in one integer type.
type launch struct {
	*ir.Builder
	mem ir.Mem
}

// launchOf returns the launch with the narrowest type that holds all positions and sizes.
func launchOf(b *ir.Builder) launch {
	if b.Small {
		return launch{b, ir.MemI32}
	}
	return launch{b, ir.MemI64}
}

func argument(b *ir.Builder, mem ir.Mem, offset int) *ir.Value {
	return b.Emit(ir.Value{Op: ir.Arg, Type: mem.Type(), Mem: mem, Imm: uint64(offset)})
}

// word reads an int64 of the argument block, or its low half.
func (l launch) word(offset int) *ir.Value { return argument(l.Builder, l.mem, offset) }

// extend returns a position or a size as an I64.
func (l launch) extend(x *ir.Value) *ir.Value {
	if x.Type == ir.I64 {
		return x
	}
	return l.Convert(ir.ZExt, ir.I64, x)
}

func (l launch) builtin(op ir.Op, axis int) *ir.Value {
	return l.Emit(ir.Value{Op: op, Type: l.mem.Type(), Imm: uint64(axis)})
}

func (l launch) gridSize(axis int) *ir.Value { return l.word(backend.BlockGrid + 8*axis) }

func (l launch) global(axis int) *ir.Value {
	return l.Op(ir.Add, l.Op(ir.Mul, l.group(axis), l.groupSize(axis)), l.local(axis))
}

func (l launch) local(axis int) *ir.Value {
	if l.Group[axis] == 1 {
		return l.Zero(l.mem.Type())
	}
	return l.builtin(ir.LocalID, axis)
}

func (l launch) group(axis int) *ir.Value {
	if l.Small {
		return l.builtin(ir.GroupID, axis)
	}
	return l.Op(ir.Add, l.word(backend.BlockFirstGroup+8*axis), l.builtin(ir.GroupID, axis))
}

func (l launch) groupSize(axis int) *ir.Value {
	if side := l.Group[axis]; side != 0 {
		return l.Int(l.mem.Type(), int64(side))
	}
	return l.builtin(ir.LocalSize, axis)
}
