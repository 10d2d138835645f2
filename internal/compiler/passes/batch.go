package passes

import (
	"slices"

	"github.com/lockstep-go/lockstep/internal/compiler/analysis"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
)

const (
	batchRounds = 4
	// Limits on a round: on its values, and on the loads among them.
	maxBatchedSize  = 64
	maxBatchedLoads = 8
)

// batchLoops has small loops that only read go several rounds at a time, with all
// their loads first. A GPU then waits for the memory once in a batch. Kernels with
// groups are left as their authors have tuned them.
func batchLoops(k *ir.Kernel) *ir.Kernel {
	loops := map[*ir.Value]*countedLoop{}
	k.Body.Walk(func(v *ir.Value) {
		if v.Op == ir.Loop && !k.UsesGroups {
			if l := counted(v); l != nil && l.findLoads() {
				loops[v] = l
			}
		}
	})
	if len(loops) == 0 {
		return k
	}
	bounds := analysis.Ranges(k)
	return optimize(k, func(c *ir.Copier, v *ir.Value) bool {
		l := loops[v]
		if l == nil {
			return false
		}
		t, reach := l.counter.Type, analysis.Range{Hi: batchRounds * l.step}
		if analysis.Arithmetic(ir.Add, t, bounds.Of(l.counter), reach) == analysis.Full(t) {
			return false // looking ahead might wrap
		}
		rest := c.Loop(c.GetAll(v.Args), func(self *ir.Value) { l.batch(c, self) })
		c.SetAll(v.Results, c.CopyConstruct(v, rest, func(r ir.Region, _ *ir.Value) { c.Region(r) }))
		return true
	})
}

// A countedLoop adds a constant to its counter until that reaches a limit, and
// has no other way out.
type countedLoop struct {
	*ir.Value
	counter, limit *ir.Value
	step           int64
	round          ir.Region // between the test and the Continue
	ahead          ir.Region // its loads that depend on no earlier round, with their addresses
}

func counted(loop *ir.Value) *countedLoop {
	const maxStep = 1 << 20
	body := loop.Body
	if len(body) < 3 || len(body) > maxBatchedSize || body[0].Op != ir.LtS || body[1].Op != ir.If {
		return nil
	}
	test, next := body[1], body.Jump()
	l := &countedLoop{Value: loop, counter: body[0].Args[0], limit: body[0].Args[1], round: body[2 : len(body)-1]}
	i := slices.Index(loop.Params, l.counter)
	leadsTo := func(r ir.Region, target *ir.Value) bool { return r[0].Op == ir.Break && r[0].Target == target }
	if i < 0 || slices.Contains(loop.Params, l.limit) || next.Op != ir.Continue || next.Target != loop ||
		test.Args[0] != body[0] || len(test.Results) > 0 || !leadsTo(test.Body, test) || !leadsTo(test.Else, loop) {
		return nil
	}
	if sum := next.Args[i]; operation(sum, ir.Add) && sum.Args[0] == l.counter {
		l.step = sum.Args[1].Int()
	}
	if l.step <= 0 || l.step > maxStep || slices.ContainsFunc(l.round, func(v *ir.Value) bool { return !v.Op.IsPure() && v.Op != ir.Load }) {
		return nil
	}
	return l
}

// findLoads fills in l.ahead, and reports whether it is worth a batch.
func (l *countedLoop) findLoads() bool {
	late, wanted, loads := map[*ir.Value]bool{l.Body[0]: true}, map[*ir.Value]bool{}, 0
	for _, p := range l.Params {
		late[p] = p != l.counter
	}
	for _, v := range l.round {
		late[v] = slices.ContainsFunc(v.Args, func(a *ir.Value) bool { return late[a] })
	}
	for _, v := range slices.Backward(l.round) {
		if v.Op == ir.Load && v.Obj.Space == ir.Buffer && !late[v] {
			wanted[v], loads = true, loads+1
		}
		for _, a := range v.Args {
			wanted[a] = wanted[a] || wanted[v]
		}
	}
	l.ahead = slices.DeleteFunc(slices.Clone(l.round), func(v *ir.Value) bool { return !wanted[v] })
	return 0 < loads && loads <= maxBatchedLoads
}

// batch fills a loop that runs while a whole batch is left, and gives the
// parameters for the remaining rounds.
func (l *countedLoop) batch(c *ir.Copier, self *ir.Value) {
	first := self.Params[slices.Index(l.Params, l.counter)]
	whole := c.Op(ir.LtS, c.OpInt(ir.Add, first, (batchRounds-1)*l.step), c.Get(l.limit))
	c.If(whole, nil, func(*ir.Value) { c.Break(self, self.Params...) })
	var early [batchRounds][]*ir.Value
	for n := range early {
		c.Set(l.counter, c.OpInt(ir.Add, first, int64(n)*l.step))
		c.Region(l.ahead)
		early[n] = c.GetAll(l.ahead)
	}
	rest := slices.DeleteFunc(slices.Clone(l.round), func(v *ir.Value) bool { return slices.Contains(l.ahead, v) })
	params := self.Params
	for _, values := range early {
		c.SetAll(l.Params, params)
		c.Set(l.Body[0], c.Bool(true))
		c.SetAll(l.ahead, values)
		c.Region(rest)
		params = c.GetAll(l.Body.Jump().Args)
	}
	c.Continue(self, params...)
}
