package gpu

import (
	"slices"

	"github.com/lockstep-go/lockstep/internal/compiler/analysis"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/compiler/passes"
)

const (
	unrollFactor = 4
	// Limits on an iteration: on its values, and on the loads among them.
	maxUnrolledSize  = 64
	maxUnrolledLoads = 8
)

// unrollPartially unrolls small loops that only read, by unrollFactor. It interleaves
// the values that depend on no earlier iteration, so that a GPU waits for memory once
// for all of them. The original loop then does the remaining iterations. Kernels with
// groups are left as their authors have tuned them.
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
		t, reach := l.counter.Type, analysis.Range{Hi: unrollFactor * l.step}
		if analysis.Arithmetic(ir.Add, t, bounds.Of(l.counter), reach) == analysis.Full(t) {
			return false // looking ahead might wrap
		}
		rest := c.Loop(c.GetAll(v.Args), func(self *ir.Value) { l.unroll(c, self) })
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
	// on an earlier iteration.
	independent, carried ir.Region
}

// counted returns nil unless loop is a countedLoop that is worth unrolling.
func counted(loop *ir.Value) *countedLoop {
	const maxStep = 1 << 20
	body := loop.Body
	if len(body) < 3 || len(body) > maxUnrolledSize || body[0].Op != ir.LtS || body[1].Op != ir.If {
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

// split sorts the code of an iteration, and reports whether it suits unrolling.
func (l *countedLoop) split(iteration ir.Region) bool {
	carried, loads := map[*ir.Value]bool{l.Body[0]: true}, 0
	for _, p := range l.Params {
		carried[p] = p != l.counter
	}
	for _, v := range iteration {
		if !v.Op.IsPure() && v.Op != ir.Load {
			return false
		}
		if carried[v] = slices.ContainsFunc(v.Args, func(a *ir.Value) bool { return carried[a] }); carried[v] {
			l.carried = append(l.carried, v)
			continue
		}
		if l.independent = append(l.independent, v); v.Op == ir.Load && v.Obj.Space == ir.Buffer {
			loads++
		}
	}
	return 0 < loads && loads <= maxUnrolledLoads
}

// unroll fills a loop that runs while unrollFactor iterations are left. Its results
// are the parameters for the remaining ones.
func (l *countedLoop) unroll(c *ir.Copier, self *ir.Value) {
	first := self.Params[slices.Index(l.Params, l.counter)]
	whole := c.Op(ir.LtS, c.OpInt(ir.Add, first, (unrollFactor-1)*l.step), c.Get(l.limit))
	c.If(whole, nil, func(*ir.Value) { c.Break(self, self.Params...) })
	// Each iteration has its counter and its independent values, as far as they have got.
	var iterations [unrollFactor][]*ir.Value
	own := append([]*ir.Value{l.counter}, l.independent...)
	for n := range iterations {
		iterations[n] = append(iterations[n], c.OpInt(ir.Add, first, int64(n)*l.step))
	}
	for _, v := range l.independent {
		for n, values := range iterations {
			c.SetAll(own, values)
			c.Region(ir.Region{v})
			iterations[n] = append(values, c.Get(v))
		}
	}
	params := self.Params
	c.Set(l.Body[0], c.Bool(true))
	for _, values := range iterations {
		c.SetAll(l.Params, params)
		c.SetAll(own, values)
		c.Region(l.carried)
		params = c.GetAll(l.Body.Jump().Args)
	}
	c.Continue(self, params...)
}
