package ptx

import (
	"strconv"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
)

// coordinateType returns the type in which positions and sizes are worked out.
func (p *printer) coordinateType() ir.Type {
	if p.k.Small {
		return ir.I32
	}
	return ir.I64
}

// extended returns a position or size as an I64.
func (p *printer) extended(x string) string {
	if p.k.Small {
		return p.temp(ir.I64, "cvt.u64.u32", x)
	}
	return x
}

// size loads a size or a length from the argument block.
func (p *printer) size(offset int) string {
	t := p.coordinateType()
	return p.temp(t, sized("ld.param.u#", t), at("args", offset))
}

func (p *printer) gridSize(axis int) string { return p.size(backend.BlockGrid + 8*axis) }

// special reads one axis of a special register.
func (p *printer) special(name string, axis int) string {
	r := p.temp(ir.I32, "mov.u32", name+"."+"xyz"[axis:axis+1])
	if p.k.Small {
		return r
	}
	return p.temp(ir.I64, "cvt.u64.u32", r)
}

func (p *printer) local(axis int) string {
	if p.k.Group[axis] == 1 {
		return "0"
	}
	return p.special("%tid", axis)
}

func (p *printer) group(axis int) string {
	if p.k.Small {
		return p.special("%ctaid", axis)
	}
	return p.temp(ir.I64, "add.s64", p.word(backend.BlockFirstGroup+8*axis), p.special("%ctaid", axis))
}

func (p *printer) groupSize(axis int) string {
	if side := p.k.Group[axis]; side != 0 {
		return strconv.Itoa(side)
	}
	return p.special("%ntid", axis)
}

// compute prints an operation on positions and sizes.
func (p *printer) compute(op string, operands ...string) string {
	t := p.coordinateType()
	return p.temp(t, sized(op, t), operands...)
}

func (p *printer) position(axis int) string {
	return p.compute("mad.lo.s#", p.group(axis), p.groupSize(axis), p.local(axis))
}

// guard ends the threads outside the grid. Only a group that is thicker than one
// thread can stick out, which spares most launches the axes that they do not use.
func (p *printer) guard() {
	used := p.k.Axes()
	outside := func(axis int, position string) {
		if axis == 0 && p.k.Coarsening > 1 {
			position = p.compute("mul.lo.s#", position, strconv.Itoa(p.k.Coarsening))
		}
		p.emit("@" + p.temp(ir.Bool, sized("setp.ge.u#", p.coordinateType()), position, p.gridSize(axis)) + " ret")
	}
	if used < len(p.global) {
		thickness := p.temp(ir.I32, "mov.u32", "%ntid.z")
		if used == 1 {
			thickness = p.temp(ir.I32, "or.b32", p.temp(ir.I32, "mov.u32", "%ntid.y"), thickness)
		}
		p.emit("@"+p.temp(ir.Bool, "setp.eq.u32", thickness, "1")+" bra.uni", "$inside")
		for axis := used; axis < len(p.global); axis++ {
			outside(axis, p.position(axis))
		}
		p.label("$inside")
	}
	for axis, position := range p.global[:used] {
		outside(axis, position)
	}
}
