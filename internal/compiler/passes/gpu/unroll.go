package gpu

import (
	"slices"

	"github.com/lockstep-go/lockstep/internal/compiler/analysis"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/compiler/passes"
)

const (
	batchRounds = 4
	// Limits on a round: on its values, and on the loads among them.
	maxBatchedSize  = 64
	maxBatchedLoads = 8
)

// unrollPartially has small loops that only read go several rounds at a time. What
// depends on no earlier round is done for all of them side by side, so that a GPU
// waits for the memory, or for a result, once in a batch. Kernels with groups are
// left as their authors have tuned them.
func unrollPartially(k *ir.Kernel) *ir.Kernel {
	loops := map[*ir.Value]*countedLoop{}
	k.Body.Walk(func(v *ir.Value) {
		if v.Op == ir.Loop && !k.UsesGroups {
			if l := counted(v); l != nil {
				loops[v] = l
			}
		}
	})
	if len(loops) == 0 {
		return k
	}
	bounds := analysis.Ranges(k)
	return passes.Simplify(k, func(c *ir.Copier, v *ir.Value) bool {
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
	// What stands between the test and the Continue, split by whether it depends
	// on an earlier round.
	free, chained ir.Region
}

// counted returns nil unless loop is a countedLoop that is worth a batch.
func counted(loop *ir.Value) *countedLoop {
	const maxStep = 1 << 20
	body := loop.Body
	if len(body) < 3 || len(body) > maxBatchedSize || body[0].Op != ir.LtS || body[1].Op != ir.If {
		return nil
	}
	test, next := body[1], body.Jump()
	l := &countedLoop{Value: loop, counter: body[0].Args[0], limit: body[0].Args[1]}
	i := slices.Index(loop.Params, l.counter)
	leadsTo := func(r ir.Region, target *ir.Value) bool { return r[0].Op == ir.Break && r[0].Target == target }
	if i < 0 || slices.Contains(loop.Params, l.limit) || next.Op != ir.Continue || next.Target != loop ||
		test.Args[0] != body[0] || len(test.Results) > 0 || !leadsTo(test.Body, test) || !leadsTo(test.Else, loop) {
		return nil
	}
	if sum := next.Args[i]; sum.IsWithConst(ir.Add) && sum.Args[0] == l.counter {
		l.step = sum.Args[1].Int()
	}
	if l.step <= 0 || l.step > maxStep || !l.split(body[2:len(body)-1]) {
		return nil
	}
	return l
}

// split sorts the code of a round, and reports whether it suits a batch.
func (l *countedLoop) split(round ir.Region) bool {
	chained, loads := map[*ir.Value]bool{l.Body[0]: true}, 0
	for _, p := range l.Params {
		chained[p] = p != l.counter
	}
	for _, v := range round {
		if !v.Op.IsPure() && v.Op != ir.Load {
			return false
		}
		if chained[v] = slices.ContainsFunc(v.Args, func(a *ir.Value) bool { return chained[a] }); chained[v] {
			l.chained = append(l.chained, v)
			continue
		}
		if l.free = append(l.free, v); v.Op == ir.Load && v.Obj.Space == ir.Buffer {
			loads++
		}
	}
	return 0 < loads && loads <= maxBatchedLoads
}

// batch fills a loop that runs while a whole batch is left, and gives the
// parameters for the remaining rounds.
func (l *countedLoop) batch(c *ir.Copier, self *ir.Value) {
	first := self.Params[slices.Index(l.Params, l.counter)]
	whole := c.Op(ir.LtS, c.OpInt(ir.Add, first, (batchRounds-1)*l.step), c.Get(l.limit))
	c.If(whole, nil, func(*ir.Value) { c.Break(self, self.Params...) })
	// Each round has its counter and its free values, as far as they have got.
	var rounds [batchRounds][]*ir.Value
	own := append([]*ir.Value{l.counter}, l.free...)
	for n := range rounds {
		rounds[n] = append(rounds[n], c.OpInt(ir.Add, first, int64(n)*l.step))
	}
	for _, v := range l.free {
		for n, values := range rounds {
			c.SetAll(own, values)
			c.Region(ir.Region{v})
			rounds[n] = append(values, c.Get(v))
		}
	}
	params := self.Params
	c.Set(l.Body[0], c.Bool(true))
	for _, values := range rounds {
		c.SetAll(l.Params, params)
		c.SetAll(own, values)
		c.Region(l.chained)
		params = c.GetAll(l.Body.Jump().Args)
	}
	c.Continue(self, params...)
}
