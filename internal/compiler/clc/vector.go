package clc

import "github.com/lockstep-go/lockstep/internal/compiler/ir"

func (p *printer) pack(v *ir.Value) expr {
	parts := p.operands(v.Args)
	for i, a := range v.Args {
		if a.Type.Bits() == 64 {
			parts[i] = call("as_uint2", parts[i])
		} else {
			parts[i] = call("as_uint", parts[i])
		}
	}
	return call("("+types[v.Type]+")", parts...)
}

func (p *printer) extract(v *ir.Value) expr {
	return call("as_"+types[v.Type], atom("%s.%s", p.operand(v.Args[0]), "xyzw"[v.Imm:][:v.Type.Bits()/32]))
}
