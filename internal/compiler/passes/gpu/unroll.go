package gpu

import (
	"slices"

	"github.com/lockstep-go/lockstep/internal/compiler/analysis"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/compiler/passes"
	"github.com/lockstep-go/lockstep/internal/compiler/passes/opt"
)

const unrollFactor = 4

// unrollPartially unrolls small loops by unrollFactor, and starts the loads of all those
// iterations together, so that a GPU waits for memory once for them.
//
// The checks ahead of those loads are made early too, as branches. If one would fail, the
// thread goes on in a copy of the original loop, which faults at the right place.
// That copy also does the iterations that are left over.
func unrollPartially(k *ir.Kernel) *ir.Kernel {
	loops, nested := map[*ir.Value]*lookahead{}, map[*ir.Value]bool{}
	var find func(r ir.Region, inLoop bool)
	find = func(r ir.Region, inLoop bool) {
		for _, v := range r {
			if v.Op == ir.Loop {
				if l := lookAhead(k, v); l != nil {
					loops[v], nested[v] = l, inLoop
					continue
				}
			}
			if v.Construct != nil {
				find(v.Body, inLoop || v.Op == ir.Loop)
				find(v.Else, inLoop)
			}
		}
	}
	if find(k.Body, false); len(loops) == 0 {
		return k
	}
	u := &unroller{bounds: analysis.Ranges(k), sums: analysis.Sums{}}
	unrolled := passes.Simplify(k, func(c *ir.Copier, v *ir.Value) bool {
		if loops[v] == nil {
			return u.current != nil && u.current.replace(c, v)
		}
		if u.Copier, u.loop = c, loops[v]; u.isShort() {
			return false
		}
		// A driver may unroll further, which costs the short loops of a nest more than it gains.
		// A walk down a column is seldom short, so the driver may unroll that, if no other loop is unrolled here.
		u.unroll(nested[v] && (len(loops) > 1 || !u.walksColumn()))
		return true
	})
	return opt.IfConvertLogic(unrolled) // the loads have left the operands of && and ||
}

type unroller struct {
	*ir.Copier
	bounds *analysis.Bounds
	sums   analysis.Sums

	loop       *lookahead
	iterations [unrollFactor]*iteration
	current    *iteration // the one whose body is being copied
}

// An iteration holds what is known early of one copy of a loop's body.
type iteration struct {
	number int
	values map[*ir.Value]*ir.Value // the new value for an old one
	tests  map[*ir.Value]*ir.Value // the new condition of an exit
	passed map[*ir.Value]bool      // checks
	runs   *ir.Value               // whether the thread gets this far
}

// replace is the rewrite for the iteration's copy of the body.
func (it *iteration) replace(c *ir.Copier, v *ir.Value) bool {
	switch {
	case it.tests[v] != nil:
		c.SetAll(v.Results, c.CopyConstruct(v, []*ir.Value{it.tests[v]}, func(r ir.Region, _ *ir.Value) { c.Region(r) }))
	case v.Op == ir.Load && it.values[v] != nil:
		c.Set(v, it.values[v])
	default:
		return it.passed[v]
	}
	return true
}

// early appends v as it is in an iteration.
func (u *unroller) early(it *iteration, v *ir.Value) *ir.Value {
	if v.Precedes(u.loop.Value) {
		return u.Get(v)
	}
	if step, ok := u.extendedStride(v); ok && it.number > 0 { // in this form, addresses are seen to lie a constant apart
		return u.OpInt(ir.Add, u.early(u.iterations[0], v), step*int64(it.number))
	}
	if it.values[v] == nil {
		like, args := ir.Value{Op: v.Op, Type: v.Type, Mem: v.Mem, Imm: v.Imm, Obj: v.Obj}, v.Args
		if branch := v.Target; v.Op == ir.Result {
			i := slices.Index(branch.Results, v)
			like, args = ir.Value{Op: ir.Select, Type: v.Type}, []*ir.Value{branch.Args[0], branch.Body.Jump().Args[i], branch.Else.Jump().Args[i]}
		}
		for _, a := range args {
			like.Args = append(like.Args, u.early(it, a))
		}
		u.Pos = v.Pos
		it.values[v] = u.Emit(like)
	}
	return it.values[v]
}

// is appends whether cond has the given truth in an iteration.
func (u *unroller) is(it *iteration, cond *ir.Value, truth bool) *ir.Value {
	if truth {
		return u.early(it, cond)
	}
	return u.Op(ir.Not, u.early(it, cond))
}

// reaches appends whether an iteration takes a path.
func (u *unroller) reaches(it *iteration, p *path) *ir.Value {
	if p == nil {
		return u.Bool(true)
	}
	return u.Op(ir.And, u.reaches(it, p.outer), u.is(it, p.cond, p.truth))
}

func (u *unroller) unroll(noFurther bool) {
	loop := u.loop.Value
	u.SetAll(loop.Results, u.Block(func(both *ir.Value) {
		rest := u.Loop(u.GetAll(loop.Args), func(self *ir.Value) {
			self.NoUnroll = noFurther
			u.Set(loop, both)
			u.fill(self)
		})
		if !u.Reachable() {
			return
		}
		results := u.CopyConstruct(loop, rest, func(r ir.Region, self *ir.Value) {
			self.NoUnroll = true
			u.Region(r)
		})
		u.Break(both, results...)
	}))
}

// walksColumn reports whether a load moves on by a row in each iteration.
func (u *unroller) walksColumn() bool {
	isRow := func(t analysis.Term) bool {
		return t.Y != nil && max(u.loop.stageOf(t.X), u.loop.stageOf(t.Y)) == counted
	}
	return slices.ContainsFunc(u.loop.steps, func(s step) bool {
		return s.Op == ir.Load && s.Obj.Space == ir.Buffer && slices.ContainsFunc(u.sums.Of(s.Args[0]).Terms, isRow)
	})
}

// fill appends the body of the unrolled loop. It breaks out with the Params for the original one.
func (u *unroller) fill(self *ir.Value) {
	l := u.loop
	need := func(cond *ir.Value) { u.If(cond, nil, func(*ir.Value) { u.Break(self, self.Params...) }) }
	u.count(self.Params)
	if u.isRagged() {
		u.predicate(self)
	} else {
		whole := u.Bool(true)
		for _, e := range l.exits {
			whole = u.Op(ir.And, whole, u.throughout(e.Args[0], e.stays, unrollFactor-1))
			for _, it := range u.iterations {
				it.tests[e.Value] = u.Bool(e.stays)
			}
		}
		need(whole)
	}
	need(u.allPass(l.checks))
	for steps := l.steps; len(steps) > 0; {
		n := u.batch(steps)
		if steps[0].Op == ir.Check {
			need(u.allPass(steps[:n]))
		} else {
			u.load(steps[:n])
		}
		steps = steps[n:]
	}
	params := self.Params
	for _, it := range u.iterations {
		u.SetAll(l.Params, params)
		u.current = it
		u.Region(l.Body[:len(l.Body)-1])
		if u.current = nil; !u.Reachable() {
			return
		}
		params = u.GetAll(l.Body.Jump().Args)
	}
	u.Continue(self, params...)
}

// count starts the iterations, and gives each its counters.
func (u *unroller) count(params []*ir.Value) {
	for n := range u.iterations {
		it := &iteration{n, map[*ir.Value]*ir.Value{}, map[*ir.Value]*ir.Value{}, map[*ir.Value]bool{}, u.Bool(true)}
		for i, p := range u.loop.Params {
			if n == 0 {
				it.values[p] = params[i]
			} else if u.loop.stageOf(p) == counted {
				it.values[p] = u.early(u.iterations[n-1], u.loop.Body.Jump().Args[i])
			}
		}
		u.iterations[n] = it
	}
}

// isRagged reports whether the loop begins with its only test, and data decide that. The
// threads of a warp then have different numbers of iterations left over.
func (u *unroller) isRagged() bool {
	l := u.loop
	first := slices.IndexFunc(l.Body, func(v *ir.Value) bool { return !v.Op.IsSpeculable() })
	if len(l.exits) > 1 || l.Body[first] != l.exits[0].Value || len(l.exits[0].Body)+len(l.exits[0].Else) > 2 || l.effects.Collective {
		return false
	}
	budget := 32
	var fromData func(v *ir.Value) bool
	fromData = func(v *ir.Value) bool {
		if budget--; v.Op == ir.Param && v.Target == l.Value {
			v = l.Args[slices.Index(l.Params, v)]
		}
		return v.Op == ir.Load || budget > 0 && slices.ContainsFunc(v.Args, fromData)
	}
	return fromData(l.exits[0].Args[0])
}

// predicate makes each iteration keep its test, and predicates its loads on that, so that no
// iterations are left over. The first iteration's test comes ahead of all loads.
func (u *unroller) predicate(self *ir.Value) {
	l, e := u.loop, u.loop.exits[0]
	u.SetAll(l.Params, self.Params)
	u.Region(l.Body[:slices.Index(l.Body, e.Value)+1])
	for n, it := range u.iterations {
		if n > 0 {
			it.runs = u.throughout(e.Args[0], e.stays, n)
		}
		if it.tests[e.Value] = it.runs; !e.stays {
			it.tests[e.Value] = u.Op(ir.Not, it.runs)
		}
	}
}

// allPass appends whether all iterations pass some checks. It may be false for those that
// do not run, which costs only time.
func (u *unroller) allPass(checks []step) *ir.Value {
	all := u.Bool(true)
	for _, s := range checks {
		if s.path == nil {
			all = u.Op(ir.And, all, u.throughout(s.Args[0], true, unrollFactor-1))
		}
		for _, it := range u.iterations {
			if it.passed[s.Value] = true; s.path != nil {
				all = u.Op(ir.And, all, u.Op(ir.Or, u.Op(ir.Not, u.reaches(it, s.path)), u.early(it, s.Args[0])))
			}
		}
	}
	return all
}

// batch returns how many steps at the start of a list go together: checks, or loads of
// neighbouring addresses on one path, which can later merge.
func (u *unroller) batch(steps []step) int {
	first := steps[0]
	joins := func(s step) bool {
		return s.Op == first.Op && (s.Op == ir.Check ||
			s.path == first.path && slices.Equal(u.sums.Of(s.Args[0]).Terms, u.sums.Of(first.Args[0]).Terms))
	}
	n := 1
	for n < len(steps) && joins(steps[n]) {
		n++
	}
	return n
}

// load appends a batch of loads for each iteration. Where it does not reach them, they give zeros.
func (u *unroller) load(batch []step) {
	for _, it := range u.iterations {
		var offsets, zeros []*ir.Value
		for _, s := range batch {
			offsets, zeros = append(offsets, u.early(it, s.Args[0])), append(zeros, u.Zero(s.Type))
		}
		results := u.If(u.Op(ir.And, it.runs, u.reaches(it, batch[0].path)), func(self *ir.Value) {
			var values []*ir.Value
			for i, s := range batch {
				u.Pos = s.Pos
				values = append(values, u.Emit(ir.Value{Op: ir.Load, Type: s.Type, Mem: s.Mem, Obj: s.Obj, Args: offsets[i : i+1]}))
			}
			u.Break(self, values...)
		}, func(self *ir.Value) { u.Break(self, zeros...) })
		if !u.Reachable() {
			results = zeros
		}
		for i, s := range batch {
			it.values[s.Value] = results[i]
		}
	}
}
