package clc

import (
	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
)

// region prints r, which belongs to the construct owner, if any.
func (p *printer) region(r ir.Region, owner *ir.Value) {
	for _, v := range r {
		if v.Op != ir.Shuffle {
			p.shuffled = nil
		}
		switch {
		case v.Construct != nil:
			p.construct(v)
		case v.Op.IsJump():
			p.jump(v, owner)
		case v.Op.IsAccess():
			p.access(v)
		case v.Op.IsCollective():
			p.collective(v)
		case v.Op == ir.SetVar:
			p.line("%s = %s;", p.variable(v, v.Args[0].Type), p.operand(v.Args[0]))
		case v.Op == ir.MemoryFence:
			p.line("mem_fence(CLK_GLOBAL_MEM_FENCE);")
		case v.Op == ir.Declare:
		case p.inline[v.ID]:
			p.exprs[v.ID] = p.value(v)
		default:
			p.define(v, p.value(v))
		}
	}
}

func (p *printer) construct(v *ir.Value) {
	name := p.newName(v.Op.String())
	p.exprs[v.ID] = name
	switch v.Op {
	case ir.Block:
		p.nested("{", v.Body, v)
	case ir.If:
		p.branches(v)
	case ir.Loop:
		outer := p.loop
		p.loop = v
		if v.NoUnroll {
			p.line("#pragma unroll 1")
		}
		if p.target.FreeOf&backend.UnsafeVectorizer == 0 {
			p.text.WriteString(ifIntel("#pragma clang loop vectorize(disable)"))
		}
		if v.Parallel {
			p.line("#pragma clang loop vectorize(assume_safety)")
		}
		p.nested("for (;;) {", v.Body, v)
		p.loop = outer
		p.label(name.text + "_next")
	default:
		p.unknown(v)
	}
	p.line("}")
	p.label(name.text + "_end")
}

func (p *printer) branches(v *ir.Value) {
	isEmpty := func(r ir.Region) bool { return r[0].Op == ir.Break && r[0].Target == v }
	condition := p.operand(v.Args[0])
	if p.k.Serial && v.Else[0].Op == ir.FaultSite { // or the code for a fault takes registers from the loops around it
		condition = atom("__builtin_expect(%s, 1)", condition)
	}
	if isEmpty(v.Body) {
		p.nested("if (!"+condition.term()+") {", v.Else, v)
		return
	}
	p.nested("if ("+condition.text+") {", v.Body, v)
	if !isEmpty(v.Else) {
		p.nested("} else {", v.Else, v)
	}
}

// nested prints an opening line and a region, but not the closing brace.
func (p *printer) nested(opening string, r ir.Region, owner *ir.Value) {
	p.line("%s", opening)
	p.depth++
	p.region(r, owner)
	p.depth--
}

// jump prints a jump that ends a region of owner.
func (p *printer) jump(v, owner *ir.Value) {
	restarts := v.Op == ir.Continue
	switch {
	case v.Op == ir.Unreachable:
	case v.Op == ir.Return:
		p.line("%s", p.exit)
	case v.Op != ir.Break && !restarts:
		p.unknown(v)
	case v.Target == owner && restarts == (owner.Op == ir.Loop):
		// Control gets there by itself.
	case v.Target == p.loop && restarts:
		p.line("continue;")
	case v.Target == p.loop:
		p.line("break;")
	case restarts:
		p.goTo(p.exprs[v.Target.ID].text + "_next")
	default:
		p.goTo(p.exprs[v.Target.ID].text + "_end")
	}
}

// goTo prints a goto, and makes sure that its label gets printed.
func (p *printer) goTo(label string) {
	p.jumped[label] = true
	p.line("goto %s;", label)
}

func (p *printer) label(name string) {
	if p.jumped[name] {
		p.line("%s:;", name)
	}
}
