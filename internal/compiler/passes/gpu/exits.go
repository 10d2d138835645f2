package gpu

import (
	"slices"

	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/compiler/passes"
)

// maxThreadingRounds bounds the operands of one chain of && or || that get an exit each.
const maxThreadingRounds = 4

// threadExits is jump threading for the tests of loops. In "for i < n && x[i] < y", a thread
// that fails the first operand leaves at once, and does not go on to test a flag. NVIDIA's
// assembler would reconverge the warp in between, and range analysis would forget that i < n.
func threadExits(k *ir.Kernel) *ir.Kernel {
	for range maxThreadingRounds {
		t := exitThreader{jumps: k.Body.Jumps(), exits: map[*ir.Value]flagExit{}}
		if t.find(k.Body); len(t.exits) == 0 {
			break
		}
		k = passes.Simplify(k, t.rewrite)
	}
	return k
}

// A flagExit is an If that leaves a loop on a result of the construct just ahead of it.
type flagExit struct {
	exit
	jump   *ir.Value // all of the branch that leaves
	result int       // the flag's index
}

type exitThreader struct {
	jumps map[*ir.Value][]*ir.Value
	exits map[*ir.Value]flagExit // by the construct that gives the flag
}

func (t exitThreader) find(r ir.Region) {
	for i, v := range r {
		if v.Construct == nil {
			continue
		}
		t.find(v.Body)
		t.find(v.Else)
		if e, ok := t.exitAfter(v, r[i+1:]); ok {
			t.exits[v] = e
		}
	}
}

// exitAfter returns the exit that rest starts with, if some way through v is sure to take it.
func (t exitThreader) exitAfter(v *ir.Value, rest ir.Region) (flagExit, bool) {
	if v.Op == ir.Loop || len(rest) == 0 || rest[0].Op != ir.If {
		return flagExit{}, false
	}
	test := rest[0]
	result := slices.Index(v.Results, test.Args[0])
	for side, r := range [...]ir.Region{test.Else, test.Body} {
		jump, leavesOn := r[0], int64(side)
		if result >= 0 && jump.Op == ir.Break && jump.Target.Op == ir.Loop &&
			!slices.ContainsFunc(jump.Args, func(a *ir.Value) bool { return !a.Precedes(v) }) &&
			slices.ContainsFunc(t.jumps[v], func(end *ir.Value) bool { return end.Args[result].Is(leavesOn) }) {
			return flagExit{exit{test, side == 0}, jump, result}, true
		}
	}
	return flagExit{}, false
}

func (t exitThreader) rewrite(c *ir.Copier, v *ir.Value) bool {
	if e, ok := t.exits[v]; ok {
		c.Copy(v)
		c.Set(e.Args[0], c.Bool(e.stays))
		return true
	}
	if e, ok := t.exits[v.Target]; ok && v.Op == ir.Break {
		leave := func(*ir.Value) { c.Copy(e.jump) }
		if flag := c.Get(v.Args[e.result]); e.stays {
			c.If(flag, nil, leave)
		} else {
			c.If(flag, leave, nil)
		}
	}
	return false
}
