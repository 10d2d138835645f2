package clc

import "github.com/lockstep-go/lockstep/internal/compiler/ir"

var workItemFunctions = map[ir.Op]string{ir.LocalID: "get_local_id", ir.GroupID: "get_group_id", ir.LocalSize: "get_local_size"}

// builtin spells a LocalID, a GroupID or a LocalSize. OpenCL's are as wide as the
// device's addresses.
func (p *printer) builtin(v *ir.Value) expr {
	if p.k.Serial && v.Op == ir.LocalSize {
		return cast(types[v.Type], atom("get_global_offset(%d)", v.Imm))
	}
	return cast(types[v.Type], atom("%s(%d)", workItemFunctions[v.Op], v.Imm))
}

// word returns the 64 bits of the argument block that hold an offset.
func word(offset int) expr { return atom("args.word[%d]", offset/8) }

// argument spells an Arg.
func (p *printer) argument(v *ir.Value) expr {
	bits := word(int(v.Imm))
	if shift := v.Imm % 8 * 8; shift != 0 {
		bits = compound("%s >> %d", bits, shift)
	}
	if v.Mem.Size() < 4 {
		bits = cast(memTypes[v.Mem], bits)
	}
	if v.Type.Bits() < 64 {
		bits = cast("uint", bits)
	}
	if v.Type.IsFloat() {
		return call("as_"+types[v.Type], bits)
	}
	return p.extend(v.Mem, bits)
}
