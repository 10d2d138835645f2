package ptx

import "github.com/lockstep-go/lockstep/internal/compiler/ir"

var specialRegisters = map[ir.Op]string{ir.LocalID: "%tid", ir.GroupID: "%ctaid", ir.LocalSize: "%ntid"}

// builtin prints a LocalID, a GroupID or a LocalSize.
func (p *printer) builtin(v *ir.Value) string {
	r := p.temp(ir.I32, "mov.u32", specialRegisters[v.Op]+"."+"xyz"[v.Imm:][:1])
	if v.Type == ir.I64 {
		return p.temp(ir.I64, "cvt.u64.u32", r)
	}
	return r
}

// argument prints an Arg.
func (p *printer) argument(v *ir.Value) string {
	return p.temp(v.Type, "ld.param."+memTypes[v.Mem], at("args", int(v.Imm)))
}
