package clc

import (
	"slices"

	"github.com/lockstep-go/lockstep/internal/compiler/ir"
)

// rewrite returns a region of the spine with its stretches, musters and polls.
func (e *escorter) rewrite(r ir.Region) ir.Region {
	var out, skipped ir.Region
	for _, v := range r {
		n := e.note(v)
		if n.skipped {
			ir.Region{v}.Walk(e.rename)
			skipped = append(skipped, v)
			continue
		}
		if !v.Op.IsSpeculable() || n.tail {
			out, skipped = e.stretch(out, skipped), nil
		}
		if n.spine {
			e.rename(v)
			out = append(out, e.steer(v)...)
			continue
		}
		ir.Region{v}.Walk(e.rename)
		if n.exposed && v.Op == ir.Unreachable && !n.tail {
			v = e.blindJump(n.wayOut)
		}
		switch {
		case n.exposed && (n.tail || v.Op == ir.Return):
			out = append(out, e.k.NewValue(opDismiss, ir.Void))
		case n.exposed && v.Op == ir.Barrier:
			v.Op = opMuster
		case v.Op == ir.Barrier && v.Imm&ir.Fence == 0:
			continue
		}
		out = append(out, v)
	}
	return out
}

func (e *escorter) rename(v *ir.Value) {
	for i, a := range v.Args {
		if r := e.note(a).result; r != nil {
			v.Args[i] = r
		}
	}
}

// stretch appends to out a stretch that holds body, unless that is empty.
func (e *escorter) stretch(out, body ir.Region) ir.Region {
	if len(body) == 0 {
		return out
	}
	s, leave := e.k.NewValue(opStretch, ir.Void), e.k.NewValue(ir.Break, ir.Void)
	s.Construct, leave.Target = &ir.Construct{Body: append(body, leave)}, s
	if e.note(body[0]).exposed {
		s.Imm = 1
	}
	end := e.note(body[len(body)-1]).end
	for _, v := range body {
		for _, d := range v.Defines() {
			if n := e.note(d); n.lastUse > end {
				n.result, leave.Args = e.k.AddResult(s, d.Type), append(leave.Args, d)
			}
		}
	}
	return append(out, s)
}

// steer rewrites a construct of the spine, and returns it after any poll that
// it needs.
func (e *escorter) steer(v *ir.Value) ir.Region {
	n := e.note(v)
	// A loop that can go round without a barrier must not outlive all its threads.
	endless := n.exposedRestart && !slices.ContainsFunc(v.Body, func(x *ir.Value) bool {
		return x.Op.IsCollective() && e.note(x).end < n.firstRestart
	})
	v.Body, v.Else = e.rewrite(v.Body), e.rewrite(v.Else)
	switch {
	case endless:
		v.Body = slices.Insert(v.Body, 0, e.k.NewValue(opPoll, ir.Bool, e.k.Bool(true)))
	case n.polls:
		poll := e.k.NewValue(opPoll, ir.Bool, v.Args[0])
		v.Args[0] = poll
		return ir.Region{poll, v}
	}
	return ir.Region{v}
}

// blindJump returns a jump like v whose arguments are zeros, or a Return if v
// is Unreachable.
func (e *escorter) blindJump(v *ir.Value) *ir.Value {
	if v.Target == nil {
		return e.k.NewValue(ir.Return, ir.Void)
	}
	jump := e.k.NewValue(v.Op, ir.Void)
	jump.Target = v.Target
	for _, r := range v.Receivers() {
		jump.Args = append(jump.Args, e.k.Zero(r.Type))
	}
	return jump
}
