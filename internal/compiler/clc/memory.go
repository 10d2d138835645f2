package clc

import (
	"strings"

	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/compiler/spell"
)

var memTypes = [...]string{
	ir.MemU8: "u8", ir.MemS8: "u8", ir.MemU16: "u16", ir.MemS16: "u16",
	ir.MemI32: "u32", ir.MemI64: "u64", ir.MemF32: "f32", ir.MemF64: "f64",
	ir.MemVec2: "u32x2", ir.MemVec4: "u32x4",
}

var spaces = [...]string{ir.Buffer: "global", ir.Shared: "local", ir.Private: "private", ir.Table: "constant", ir.Record: "volatile global"}

var atomics = map[ir.Op]string{
	ir.AtomicAdd: "add", ir.AtomicAnd: "and", ir.AtomicOr: "or", ir.AtomicXor: "xor",
	ir.AtomicMinS: "min", ir.AtomicMinU: "min", ir.AtomicMaxS: "max", ir.AtomicMaxU: "max",
	ir.AtomicSwap: "xchg", ir.AtomicCAS: "cmpxchg",
}

// bindObjects makes each object's name stand for its first byte, and returns the
// declarations of the buffers' parameters.
func (p *printer) bindObjects() string {
	// NVIDIA's compiler can merge a load through a restrict pointer with one from a buffer
	// that is written, and then takes both for loads of memory that never changes.
	restrict := !p.k.Body.Contains(func(v *ir.Value) bool { return v.Op == ir.Load && v.Obj.Space == ir.Buffer && !p.k.ReadOnly(v.Obj) })
	params := make([]string, len(p.k.Params))
	for _, o := range p.k.Objects {
		switch name := spell.Object(o); o.Space {
		case ir.Buffer:
			params[o.Index] = "global uchar *" + name + ", "
			// On a buffer that is written it would let accesses cross barriers, but a serial kernel has none.
			if restrict && p.k.ReadOnly(o) || p.k.Serial && o.Disjoint {
				params[o.Index] = "global uchar *restrict " + name + ", "
			}
			p.line("ADVANCE(%s, %s);", name, word(o.Offset))
		case ir.Table:
			p.line("constant uchar *const %s = (constant uchar *)%s;", name, p.table(o))
		case ir.Record:
			p.line("global uchar *const %s = (global uchar *)record;", name)
		case ir.Shared, ir.Private:
			p.line("%s uchar %s[%d] ALIGNED;", spaces[o.Space], name, max(o.Size, 1))
		}
	}
	return strings.Join(params, "")
}

// access prints a load, a store or an atomic.
func (p *printer) access(v *ir.Value) {
	x, element := p.operands(v.Args), memTypes[v.Mem]
	if signed[v.Op] {
		element, x[1] = "s"+element[1:], asSigned(v.Args[1], x[1])
	}
	x[0] = atom("(%s %s *)(%s + %s)", spaces[v.Obj.Space], element, spell.Object(v.Obj), x[0].term())
	switch {
	case v.Op == ir.Load:
		p.define(v, p.extend(v.Mem, atom("*%s", x[0])))
	case v.Op == ir.Store:
		if v.Mem.Size() < 4 {
			x[1] = cast(element, x[1])
		}
		p.line("*%s = %s;", x[0], x[1])
	case atomics[v.Op] == "":
		p.unknown(v)
	case v.Type == ir.I64:
		p.include("atomic64")
		p.define(v, call("atom_"+atomics[v.Op], x...))
	default:
		p.define(v, call("atomic_"+atomics[v.Op], x...))
	}
}
