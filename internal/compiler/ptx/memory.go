package ptx

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/compiler/spell"
)

var memTypes = [...]string{
	ir.MemU8: "u8", ir.MemS8: "s8", ir.MemU16: "u16", ir.MemS16: "s16",
	ir.MemI32: "u32", ir.MemI64: "u64", ir.MemF32: "f32", ir.MemF64: "f64",
	ir.MemVec2: "v2.b32", ir.MemVec4: "v4.b32",
}

var spaces = [...]string{ir.Buffer: "global", ir.Shared: "shared", ir.Private: "local", ir.Table: "global", ir.Record: "global"}

var atomics = map[ir.Op]string{
	ir.AtomicAdd: "add.u#", ir.AtomicAnd: "and.b#", ir.AtomicOr: "or.b#", ir.AtomicXor: "xor.b#",
	ir.AtomicMinS: "min.s#", ir.AtomicMinU: "min.u#", ir.AtomicMaxS: "max.s#", ir.AtomicMaxU: "max.u#",
	ir.AtomicSwap: "exch.b#", ir.AtomicCAS: "cas.b#",
}

// base returns the register that holds the address of o.
func base(o *ir.Object) string { return "%" + spell.Object(o) }

// bindObjects sets each object's base, and returns the declarations of the
// buffers' parameters.
func (p *printer) bindObjects() string {
	if p.k.PrivateBytes > 0 {
		fmt.Fprintf(p.text, "\t.local .align 16 .b8 private_memory[%d];\n", p.k.PrivateBytes)
	}
	for _, o := range p.k.Objects {
		fmt.Fprintf(p.text, "\t.reg .%s %s;\n", classes[addressType(o)].typ, base(o))
	}
	p.text.WriteString("\n")
	params := make([]string, len(p.k.Params))
	for _, o := range p.k.Objects {
		switch o.Space {
		case ir.Buffer:
			params[o.Index] = "\t.param .u64 " + spell.Object(o) + ",\n"
			p.emit("mov.u64", base(o), p.pointer(spell.Object(o)))
		case ir.Shared:
			p.emit("add.s32", base(o), p.temp(ir.I32, "mov.u32", "shared_memory"), strconv.Itoa(o.Offset))
		case ir.Private:
			p.emit("add.s64", base(o), p.temp(ir.I64, "mov.u64", "private_memory"), strconv.Itoa(o.Offset))
		case ir.Table:
			p.emit("mov.u64", base(o), p.table(o))
		case ir.Record:
			p.emit("mov.u64", base(o), p.pointer("record"))
		}
	}
	return strings.Join(params, "")
}

// pointer loads a parameter that points to global memory.
func (p *printer) pointer(param string) string {
	return p.temp(ir.I64, "cvta.to.global.u64", p.temp(ir.I64, "ld.param.u64", at(param, 0)))
}

func addressType(o *ir.Object) ir.Type {
	if o.Space == ir.Shared {
		return ir.I32
	}
	return ir.I64
}

// address returns the address operand of an access. The constant part of the
// offset stays in it, where the assembler sees which accesses are neighbours.
func (p *printer) address(o *ir.Object, offset *ir.Value) string {
	a := ir.SplitOffset(offset)
	switch scale := strconv.FormatInt(a.Scale, 10); {
	case a.Index == nil:
		return at(base(o), a.Const)
	case addressType(o) == ir.I32:
		return at(p.temp(ir.I32, "mad.lo.s32", p.low(a.Index), scale, base(o)), a.Const)
	case a.Index.Type == ir.I32: // one instruction, whereas the assembler makes four of mad.wide
		return at(p.temp(ir.I64, "add.s64", base(o), p.temp(ir.I64, "mul.wide.s32", p.operand(a.Index), scale)), a.Const)
	default:
		return at(p.temp(ir.I64, "add.s64", base(o), p.operand(a.Index)), a.Const)
	}
}

// addressesAhead prints the addresses of a branch's loads and stores in buffers, if their offsets are
// known ahead of it. The assembler shares no arithmetic between one branch and the next.
func (p *printer) addressesAhead(branch *ir.Value) {
	for _, v := range slices.Concat(branch.Body, branch.Else) {
		if (v.Op == ir.Load || v.Op == ir.Store) && v.Obj.Space == ir.Buffer && v.Args[0].Precedes(branch) {
			p.addresses[v] = p.address(v.Obj, v.Args[0])
		}
	}
}

// access prints a load, a store or an atomic, and returns its result, if any.
func (p *printer) access(v *ir.Value) string {
	address, ok := p.addresses[v]
	if !ok {
		address = p.address(v.Obj, v.Args[0])
	}
	x := append([]string{address}, p.operands(v.Args[1:])...)
	space := spaces[v.Obj.Space]
	switch {
	case v.Op == ir.Load && v.Obj.Space == ir.Record:
		return p.temp(v.Type, "ld.volatile."+space+"."+memTypes[v.Mem], x...)
	case v.Op == ir.Load && p.k.ReadOnly(v.Obj): // which the assembler may move across stores and barriers
		return p.temp(v.Type, "ld."+space+".nc."+memTypes[v.Mem], x...)
	case v.Op == ir.Load:
		return p.temp(v.Type, "ld."+space+"."+memTypes[v.Mem], x...)
	case v.Op == ir.Store:
		p.emit("st."+space+"."+memTypes[v.Mem], x...)
		return ""
	case v.Op == ir.LoadRows:
		p.require(turing)
		return p.temp(v.Type, "ldmatrix.sync.aligned.m8n8.x4.shared.b16", x...)
	case v.Op == ir.AsyncCopy:
		cache := "ca"
		if v.Mem == ir.MemVec4 { // only these can bypass the L1 cache
			cache = "cg"
		}
		p.emit("cp.async."+cache+".shared.global", x[0], at(x[1], 0), strconv.Itoa(v.Mem.Size()))
		return ""
	case atomics[v.Op] != "":
		return p.temp(v.Type, "atom."+space+"."+sized(atomics[v.Op], v.Type), x...)
	default:
		return p.unknown(v)
	}
}

func (p *printer) await(v *ir.Value) {
	p.require(ampere)
	p.emit("cp.async.commit_group")
	p.emit("cp.async.wait_group", strconv.FormatUint(v.Imm, 10))
}
