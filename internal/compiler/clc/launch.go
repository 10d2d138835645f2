package clc

import (
	"fmt"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
)

var axes = [...]string{"x", "y", "z"}

// word returns the 64 bits of the argument block that hold an offset.
func word(offset int) expr { return atom("args.word[%d]", offset/8) }

// field returns the bits of the argument block from an offset up.
func field(offset int) expr {
	if offset%8 == 0 {
		return word(offset)
	}
	return compound("%s >> %d", word(offset), offset%8*8)
}

// coordinateType returns the type in which positions and sizes are worked out.
func (p *printer) coordinateType() ir.Type {
	if p.k.Small {
		return ir.I32
	}
	return ir.I64
}

// extended returns a position or size as a ulong.
func (p *printer) extended(x expr) expr {
	if p.k.Small {
		return cast("ulong", x)
	}
	return x
}

// size returns a size or a length from the argument block.
func (p *printer) size(offset int) expr {
	if p.k.Small {
		return cast("uint", word(offset))
	}
	return word(offset)
}

func (p *printer) gridSize(axis int) expr { return p.size(backend.BlockGrid + 8*axis) }

// ask calls a function of the driver, whose positions are as wide as the device's addresses.
func (p *printer) ask(function string, axis int) expr {
	return cast(types[p.coordinateType()], atom("%s(%d)", function, axis))
}

func (p *printer) local(axis int) expr { return p.ask("get_local_id", axis) }

func (p *printer) group(axis int) expr {
	group := p.ask("get_group_id", axis)
	if p.k.Small {
		return group
	}
	return compound("%s + %s", word(backend.BlockFirstGroup+8*axis), group)
}

func (p *printer) groupSize(axis int) expr {
	if side := p.k.Group[axis]; side != 0 {
		return literal(p.coordinateType(), uint64(side))
	}
	return p.ask("get_local_size", axis)
}

// locate declares the thread's position, and ends it if that is outside the grid.
func (p *printer) locate() {
	for axis, name := range axes {
		p.line("const %s %s = %s * %s + %s;", types[p.coordinateType()], name, p.group(axis).term(), p.groupSize(axis), p.local(axis))
	}
	if p.k.UsesGroups {
		return
	}
	outside := func(axis int) string {
		position := axes[axis]
		if axis == 0 && p.k.Coarsening > 1 {
			position = fmt.Sprint(p.k.Coarsening, " * x")
		}
		return fmt.Sprintf("%s >= %s", position, p.gridSize(axis))
	}
	p.line("if (%s || %s || %s) return;", outside(0), outside(1), outside(2))
}
