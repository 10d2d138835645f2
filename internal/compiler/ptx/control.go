package ptx

import "github.com/lockstep-go/lockstep/internal/compiler/ir"

// region prints r. The end of the construct next, if any, follows directly.
func (p *printer) region(r ir.Region, next *ir.Value) {
	for _, v := range r {
		if v.Op != ir.Check && !v.Op.IsSpeculable() {
			p.settle()
		}
		switch {
		case v.Construct != nil:
			p.construct(v)
		case v.Op.IsJump():
			p.jump(v, next)
		case v.Op == ir.Check:
			p.check(v)
		case v.Op == ir.Barrier:
			p.barrier(v)
		case v.Op.IsAccess():
			p.names[v.ID] = p.access(v)
		case v.Op != ir.Declare:
			p.names[v.ID] = p.value(v)
		}
	}
}

func (p *printer) construct(v *ir.Value) {
	name := p.newLabel(v.Op.String())
	p.names[v.ID] = name
	for _, values := range [][]*ir.Value{v.Results, v.Params} {
		for _, x := range values {
			p.names[x.ID] = p.register(x.Type)
		}
	}
	switch {
	case v.Op == ir.Block:
		p.region(v.Body, v)
	case v.Op == ir.Loop:
		p.assign(v.Params, v.Args)
		p.label(name)
		p.region(v.Body, v)
	case isBareJump(v.Else):
		p.emit("@!"+p.operand(v.Args[0])+" bra", p.destination(v.Else.Jump()))
		p.region(v.Body, v)
	case isBareJump(v.Body):
		p.emit("@"+p.operand(v.Args[0])+" bra", p.destination(v.Body.Jump()))
		p.region(v.Else, v)
	default:
		p.emit("@!"+p.operand(v.Args[0])+" bra", name+"_else")
		p.region(v.Body, nil)
		p.label(name + "_else")
		p.region(v.Else, v)
	}
	if p.left[v.ID] {
		p.label(name + "_end")
	}
}

// isBareJump reports whether a single branch does all that r does.
func isBareJump(r ir.Region) bool {
	return (r[0].Op == ir.Break || r[0].Op == ir.Continue) && len(r[0].Args) == 0
}

func (p *printer) jump(v, next *ir.Value) {
	switch v.Op {
	case ir.Return:
		p.emit("ret")
	case ir.Break, ir.Continue:
		p.assign(v.Receivers(), v.Args)
		if v.Op == ir.Continue || v.Target != next {
			p.emit("bra", p.destination(v))
		}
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

// assign moves values to receivers, all at once.
func (p *printer) assign(receivers, values []*ir.Value) {
	from := p.operands(values)
	for i, v := range values {
		if r := receivers[i]; v.Op == ir.Param && r.Op == ir.Param && v.Target == r.Target && v != r {
			from[i] = p.temp(v.Type, "mov."+classes[v.Type].typ, from[i])
		}
	}
	for i, r := range receivers {
		if r != values[i] {
			p.emit("mov."+classes[r.Type].typ, p.names[r.ID], from[i])
		}
	}
}
