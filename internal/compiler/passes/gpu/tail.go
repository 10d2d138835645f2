package gpu

import (
	"slices"

	"github.com/lockstep-go/lockstep/internal/compiler/analysis"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/compiler/passes"
)

// minTailTests is the least number of tests that are worth a copy of their code.
const minTailTests = 3

// splitTails finds runs of code that test one index after another against the
// same limit, as in "if i+j < n" for each j. Nearly all threads pass every test.
// They get a copy without branches, in which a GPU can overlap and merge the accesses.
func splitTails(k *ir.Kernel) *ir.Kernel {
	s := tailSplitter{runs: map[*ir.Value]*tailRun{}, uniform: analysis.Uniform(k)}
	if s.find(k.Body); len(s.runs) == 0 {
		return k
	}
	s.bounds = analysis.Ranges(k)
	return passes.Simplify(k, s.rewrite)
}

// A tailRun is part of a region, from its first test on.
type tailRun struct {
	code  ir.Region
	tests map[*ir.Value]tailTest // by If
	limit *ir.Value
	// early tells, of each value of the code, whether it can be computed ahead.
	early map[*ir.Value]bool
}

// A tailTest is an If that only has work for the threads whose index is below a limit.
type tailTest struct {
	index, limit *ir.Value
	taken        bool // by those threads
}

func tailTestOf(v *ir.Value) (t tailTest, ok bool) {
	if v.Op != ir.If {
		return t, false
	}
	switch cond := v.Args[0]; {
	case cond.Op == ir.LtS && len(v.Else) == 1:
		t = tailTest{cond.Args[0], cond.Args[1], true}
	case cond.Op == ir.LeS && len(v.Body) == 1:
		t = tailTest{cond.Args[1], cond.Args[0], false}
	default:
		return t, false
	}
	return t, t.limit.Op != ir.Const && t.index.Op != ir.Const
}

func (r *tailRun) knows(v *ir.Value) bool {
	early, inside := r.early[v]
	return early || !inside
}

// add appends v to the run.
func (r *tailRun) add(v *ir.Value) {
	if t, ok := tailTestOf(v); ok && t.limit == r.limit && r.knows(t.index) {
		r.tests[v] = t
	}
	early := v.Op.IsSpeculable() && !slices.ContainsFunc(v.Args, func(a *ir.Value) bool { return !r.knows(a) })
	for _, d := range v.Defines() {
		r.early[d] = early
	}
	r.code = append(r.code, v)
}

type tailSplitter struct {
	runs    map[*ir.Value]*tailRun // by each value of their code
	bounds  *analysis.Bounds
	uniform *analysis.Uniformity
	copying bool // a run's code, which is not split again
	passed  map[*ir.Value]tailTest
}

// find notes the runs in r, and reports whether it holds a collective operation.
// A run holds none, since its threads diverge.
func (s *tailSplitter) find(r ir.Region) (collective bool) {
	var run *tailRun
	for _, v := range r {
		ends := v.Op.IsCollective()
		if v.Construct != nil {
			inBody, inElse := s.find(v.Body), s.find(v.Else)
			ends = inBody || inElse
		}
		collective = collective || ends
		t, tests := tailTestOf(v)
		tests = tests && s.uniform.Varying(t.index)
		if run != nil && (ends || v.Op.IsJump() || tests && t.limit != run.limit && len(run.tests) == 1) {
			s.keep(run)
			run = nil
		}
		if run == nil && tests && !ends {
			run = &tailRun{tests: map[*ir.Value]tailTest{}, limit: t.limit, early: map[*ir.Value]bool{}}
		}
		if run != nil {
			run.add(v)
		}
	}
	return collective
}

// keep notes a run if it is worth it, up to its last test and the accesses right after.
func (s *tailSplitter) keep(run *tailRun) {
	end, accesses := 0, 0
	for i, v := range run.code {
		if _, tests := run.tests[v]; tests || i == end && v.Construct == nil {
			end = i + 1
		}
	}
	run.code = run.code[:end]
	run.code.Walk(func(v *ir.Value) {
		if v.Op.IsAccess() && v.Obj.Space == ir.Buffer {
			accesses++
		}
	})
	if min(len(run.tests), accesses) >= minTailTests {
		for _, v := range run.code {
			s.runs[v] = run
		}
	}
}

func (s *tailSplitter) rewrite(c *ir.Copier, v *ir.Value) bool {
	if t, ok := s.passed[v]; ok {
		c.SetAll(v.Results, c.CopyConstruct(v, []*ir.Value{c.Bool(t.taken)}, func(r ir.Region, _ *ir.Value) { c.Region(r) }))
		return true
	}
	run := s.runs[v]
	if run == nil || s.copying {
		return false
	}
	if v == run.code[0] {
		s.split(c, run)
	}
	return true
}

func (s *tailSplitter) split(c *ir.Copier, run *tailRun) {
	var defined []*ir.Value
	for _, v := range run.code {
		if !run.early[v] {
			defined = append(defined, v.Defines()...)
		}
	}
	branch := func(passed map[*ir.Value]tailTest) func(*ir.Value) {
		return func(self *ir.Value) {
			s.copying, s.passed = true, passed
			if c.Region(run.code); c.Reachable() {
				c.Break(self, c.GetAll(defined)...)
			}
			s.copying, s.passed = false, nil
		}
	}
	c.SetAll(defined, c.If(s.allPass(c, run), branch(run.tests), branch(nil)))
	for _, v := range run.code {
		if run.early[v] { // as results, they would hide how they are made
			c.Copy(v)
		}
	}
}

// allPass appends whether the thread passes all tests of a run. Of indexes that
// lie a constant apart, it tests the greatest.
func (s *tailSplitter) allPass(c *ir.Copier, run *tailRun) *ir.Value {
	var bases []*ir.Value
	most := map[*ir.Value]int64{}
	for _, v := range run.code {
		t, ok := run.tests[v]
		if !ok {
			continue
		}
		base, added := t.index, int64(0)
		if base.IsWithConst(ir.Add) && s.cannotWrap(run, base) {
			base, added = base.Args[0], base.Args[1].Int()
		}
		if old, ok := most[base]; ok {
			added = max(added, old)
		} else {
			bases = append(bases, base)
		}
		most[base] = added
	}
	copied := map[*ir.Value]bool{}
	var ahead func(v *ir.Value)
	ahead = func(v *ir.Value) {
		if run.early[v] && !copied[v] {
			copied[v] = true
			for _, a := range v.Args {
				ahead(a)
			}
			c.Copy(v)
		}
	}
	all := c.Bool(true)
	for _, base := range bases {
		ahead(base)
		all = c.Op(ir.And, all, c.Op(ir.LtS, c.OpInt(ir.Add, c.Get(base), most[base]), c.Get(run.limit)))
	}
	return all
}

// cannotWrap reports whether the sum of a value and a constant is exact for all
// threads that enter a run.
func (s *tailSplitter) cannotWrap(run *tailRun, sum *ir.Value) bool {
	_, inside := run.early[sum.Args[0]]
	return !inside && analysis.Arithmetic(ir.Add, sum.Type, s.bounds.Of(sum.Args[0]), s.bounds.Of(sum.Args[1])) != analysis.Full(sum.Type)
}
