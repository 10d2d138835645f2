package ptx

import (
	"slices"
	"strings"

	"github.com/lockstep-go/lockstep/internal/compiler/ir"
)

// region prints r. The end of the construct next, if any, follows directly.
func (p *printer) region(r ir.Region, next *ir.Value) {
	for _, v := range r {
		if v.Op != ir.MMA {
			p.product = tileProduct{}
		}
		switch p.locate(v); {
		case v.Construct != nil:
			p.construct(v)
		case v.Op.IsJump():
			p.jump(v, next)
		case v.Op.IsAccess():
			p.names[v.ID] = p.access(v)
		case v.Op.IsCollective():
			p.names[v.ID] = p.collective(v)
		case v.Op == ir.SetVar:
			x := v.Args[0]
			p.move(x.Type, p.variable(v, x.Type), p.operand(x))
		case v.Op == ir.MemoryFence:
			p.emit("membar.gl")
		case v.Op == ir.Await:
			p.await(v)
		case v.Op != ir.Declare:
			p.names[v.ID] = p.value(v)
		}
	}
}

func (p *printer) construct(v *ir.Value) {
	name := p.newLabel(v.Op.String())
	p.names[v.ID] = name
	switch v.Op {
	case ir.Block:
		p.region(v.Body, v)
	case ir.If:
		p.branches(v)
	case ir.Loop:
		if p.label(name); v.NoUnroll {
			p.text.WriteString("\t.pragma \"nounroll\";\n")
		}
		p.region(v.Body, v)
	default:
		p.unknown(v)
	}
	if cold := p.cold[v]; cold != nil {
		p.emit("bra", name+"_end")
		p.text.WriteString(cold.String())
	}
	if p.left[v.ID] {
		p.label(name + "_end")
	}
}

func (p *printer) branches(v *ir.Value) {
	condition, otherwise := p.operand(v.Args[0]), p.names[v.ID]+"_else"
	p.addressesAhead(v)
	switch {
	case isCold(v.Else) && v.Else.Jump().Op == ir.Break:
		p.emit("@!"+condition+" bra", otherwise)
		p.outOfLine(otherwise, v.Else)
		p.region(v.Body, v)
	case v.Else[0].Op == ir.Return:
		p.emit("@!" + condition + " ret")
		p.region(v.Body, v)
	case isBranch(v.Else):
		p.emit("@!"+condition+" bra", p.destination(v.Else.Jump()))
		p.region(v.Body, v)
	case isBranch(v.Body):
		p.emit("@"+condition+" bra", p.destination(v.Body.Jump()))
		p.region(v.Else, v)
	default:
		p.emit("@!"+condition+" bra", otherwise)
		p.region(v.Body, nil)
		p.label(otherwise)
		p.region(v.Else, v)
	}
}

// isBranch reports whether a single branch does all that r does.
func isBranch(r ir.Region) bool { return r[0].Op == ir.Break || r[0].Op == ir.Continue }

// isCold reports whether r runs only after a check has failed.
func isCold(r ir.Region) bool {
	return slices.ContainsFunc(r, func(v *ir.Value) bool { return v.Op == ir.FaultSite })
}

// outOfLine prints r under a label, at the end of the construct that it breaks out
// of. The assembler follows that order, so a thread that does not fault takes no branch.
func (p *printer) outOfLine(label string, r ir.Region) {
	inLine, last, exit := p.text, p.last, r.Jump().Target
	p.text = &strings.Builder{}
	p.label(label)
	p.region(r, nil)
	if p.cold[exit] == nil {
		p.cold[exit] = &strings.Builder{}
	}
	p.cold[exit].WriteString(p.text.String())
	p.text, p.last = inLine, last
}

func (p *printer) jump(v, next *ir.Value) {
	switch v.Op {
	case ir.Return:
		p.emit("ret")
	case ir.Break, ir.Continue:
		if v.Op == ir.Continue || v.Target != next {
			p.emit("bra", p.destination(v))
		}
	case ir.Unreachable:
	default:
		p.unknown(v)
	}
}

// destination returns the label that a Break or Continue branches to.
func (p *printer) destination(jump *ir.Value) string {
	if jump.Op == ir.Continue {
		return p.names[jump.Target.ID]
	}
	p.left[jump.Target.ID] = true
	return p.names[jump.Target.ID] + "_end"
}
