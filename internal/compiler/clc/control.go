package clc

import "github.com/lockstep-go/lockstep/internal/compiler/ir"

// region prints r, which belongs to the construct owner, or else to a stretch.
func (p *printer) region(r ir.Region, owner *ir.Value) {
	for _, v := range r {
		switch {
		case v.Construct != nil:
			p.construct(v)
		case v.Op.IsJump():
			p.jump(v, owner)
		case v.Op == ir.Check:
			p.check(v)
		case v.Op.IsAccess():
			p.access(v)
		case v.Op.IsCollective():
			p.collective(v)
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
	p.declare(v.Results)
	switch v.Op {
	case ir.Block:
		p.nested("{", v.Body, v)
	case ir.If:
		p.branches(v)
	case ir.Loop:
		p.enter(v)
		outer := p.loop
		p.loop = v
		p.nested("for (;;) {", v.Body, v)
		p.loop = outer
		p.label(name.text + "_next")
	}
	p.line("}")
	p.label(name.text + "_end")
}

// enter gives a loop's parameters their first values.
func (p *printer) enter(loop *ir.Value) {
	for i, param := range loop.Params {
		p.exprs[param.ID] = p.variable(param.Type, p.operand(loop.Args[i]))
	}
}

func (p *printer) branches(v *ir.Value) {
	isEmpty := func(r ir.Region) bool { return r[0].Op == ir.Break && r[0].Target == v && len(v.Results) == 0 }
	condition := p.operand(v.Args[0])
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
	switch {
	case v.Op == ir.Unreachable:
		return
	case v.Op == ir.Return && p.last:
		p.line("return;")
		return
	case v.Op == ir.Return:
		p.moveTo(nowhere, owner)
		return
	}
	p.assign(v.Receivers(), v.Args)
	end, flattened := p.plan.ends[v.Target]
	restarts := v.Op == ir.Continue
	switch {
	case flattened && restarts:
		p.moveTo(p.plan.restarts[v.Target], owner)
	case flattened:
		p.moveTo(end, owner)
	case v.Target == owner && restarts == (owner.Op == ir.Loop):
		// Control gets there by itself.
	case v.Target == p.loop && restarts:
		p.line("continue;")
	case v.Target == p.loop:
		p.line("break;")
	case restarts:
		p.line("%s", p.goTo(p.exprs[v.Target.ID].text+"_next"))
	default:
		p.line("%s", p.goTo(p.exprs[v.Target.ID].text+"_end"))
	}
}

// moveTo prints a jump out of the stretch, from a region of owner.
func (p *printer) moveTo(to place, owner *ir.Value) {
	p.line("at = %d;", to)
	if owner != nil {
		p.line("%s", p.goTo(p.skip))
	}
}

// goTo returns a goto statement, and makes sure that its label gets printed.
func (p *printer) goTo(label string) string {
	p.jumped[label] = true
	return "goto " + label + ";"
}

func (p *printer) label(name string) {
	if p.jumped[name] {
		p.line("%s:;", name)
	}
}

// assign gives values to receivers, all at once.
func (p *printer) assign(receivers, values []*ir.Value) {
	from := p.operands(values)
	for i, v := range values {
		if r := receivers[i]; v.Op == ir.Param && r.Op == ir.Param && v.Target == r.Target && v != r {
			from[i] = p.variable(v.Type, from[i])
		}
	}
	for i, r := range receivers {
		if r != values[i] {
			p.line("%s = %s;", p.exprs[r.ID], from[i])
		}
	}
}
