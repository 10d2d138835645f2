package clc

import "github.com/lockstep-go/lockstep/internal/compiler/ir"

// region prints r, which belongs to the construct owner, or else to the kernel.
func (p *printer) region(r ir.Region, owner *ir.Value) {
	for _, v := range r {
		switch {
		case v.Construct != nil:
			p.construct(v)
		case v.Op.IsJump():
			p.jump(v, owner)
		case v.Op == ir.Check:
			p.check(v)
		case v.Op == opDismiss:
			p.line("if (fault) goto leave;")
		case v.Op.IsCollective() || v.Op == opMuster || v.Op == opPoll:
			p.exprs[v.ID] = p.collective(v)
		case v.Op.IsAccess():
			p.exprs[v.ID] = p.access(v)
		case v.Op == ir.Declare:
		case p.inline[v.ID] || v.Op == ir.Global:
			p.exprs[v.ID] = p.value(v)
		default:
			p.exprs[v.ID] = p.constant(v.Type, p.value(v))
		}
	}
}

func (p *printer) construct(v *ir.Value) {
	name := p.newName("l")
	p.exprs[v.ID] = name
	for _, r := range v.Results {
		if v.Op == opStretch {
			p.variable(r, literal(r.Type, 0))
		} else {
			p.exprs[r.ID] = p.newName("v")
			p.line("%s %s;", types[r.Type], p.exprs[r.ID])
		}
	}
	switch v.Op {
	case ir.Block:
		p.nested("{", v.Body, v)
	case ir.If:
		p.branches(v)
	case ir.Loop:
		for i, param := range v.Params {
			p.variable(param, p.operand(v.Args[i]))
		}
		outer := p.loop
		p.loop = v
		p.nested("for (;;) {", v.Body, v)
		p.loop = outer
		p.label(name.text + "_next")
	case opStretch:
		p.stretch = v
		p.nested([]string{"{", "if (!fault) {"}[v.Imm], v.Body, v)
		p.stretch = nil
	}
	p.line("}")
	p.label(name.text + "_end")
}

func (p *printer) variable(v *ir.Value, first expr) {
	p.exprs[v.ID] = p.newName("v")
	p.line("%s %s = %s;", types[v.Type], p.exprs[v.ID], first)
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
	case v.Op == ir.Return:
		p.line("return;")
		return
	}
	p.assign(v.Receivers(), v.Args)
	restarts := v.Op == ir.Continue
	switch {
	case v.Target == owner && restarts == (owner.Op == ir.Loop):
		// Control gets there by itself.
	case v.Target == p.loop && restarts:
		p.line("continue;")
	case v.Target == p.loop:
		p.line("break;")
	case restarts:
		p.line("goto %s;", p.labelFor(v.Target, "_next"))
	default:
		p.line("goto %s;", p.labelFor(v.Target, "_end"))
	}
}

// labelFor returns a label of a construct, and makes sure that it is printed.
func (p *printer) labelFor(construct *ir.Value, suffix string) string {
	label := p.exprs[construct.ID].text + suffix
	p.jumped[label] = true
	return label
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
			from[i] = p.constant(v.Type, from[i])
		}
	}
	for i, r := range receivers {
		if r != values[i] {
			p.line("%s = %s;", p.exprs[r.ID], from[i])
		}
	}
}
