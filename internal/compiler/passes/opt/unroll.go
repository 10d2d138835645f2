package opt

import (
	"slices"

	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/compiler/passes"
)

// Limits on unrolling. Sizes count values.
const (
	maxTrips      = 64
	maxUnrolled   = 1536  // what one loop may become
	maxGrowth     = 16384 // what all loops may add to a kernel
	maxNestRounds = 4
)

// unroll replaces the innermost loops that have a small constant trip count
// with copies of their bodies, and goes on outward. Arrays indexed by their
// counters then become values.
func unroll(k *ir.Kernel) *ir.Kernel {
	budget := maxGrowth
	for range maxNestRounds {
		trips := map[*ir.Value]int{}
		k.Body.Walk(func(v *ir.Value) {
			if v.Op != ir.Loop {
				return
			}
			if n, ok := tripCount(v); ok {
				if size, ok := innermostSize(v); ok && n*size <= min(maxUnrolled, budget) {
					trips[v], budget = n, budget-n*size
				}
			}
		})
		if len(trips) == 0 {
			break
		}
		k = passes.Simplify(k, func(c *ir.Copier, v *ir.Value) bool {
			n, ok := trips[v]
			if ok {
				expand(c, v, n)
			}
			return ok
		})
		k = ReuseLoads(passes.Mem2Reg(k)) // the copies of an inner loop mostly load the same things
	}
	return k
}

// innermostSize measures a loop that holds no other, and only its final Continue.
func innermostSize(loop *ir.Value) (size int, ok bool) {
	ok = true
	loop.Body.Walk(func(v *ir.Value) {
		size++
		ok = ok && v.Op != ir.Loop && (v.Op != ir.Continue || v == loop.Body.Jump())
	})
	return size, ok
}

// tripCount returns how often at most a loop reaches the Continue at its end,
// by running the part of it that depends on constants alone.
func tripCount(loop *ir.Value) (int, bool) {
	next := loop.Body.Jump()
	if next.Op != ir.Continue || next.Target != loop || len(loop.Body) > maxUnrolled {
		return 0, false
	}
	known := map[*ir.Value]uint64{}
	get := func(v *ir.Value) (uint64, bool) {
		bits, ok := known[v]
		if v.Op == ir.Const {
			return v.Imm, true
		}
		return bits, ok
	}
	args := loop.Args
	for trips := range maxTrips + 1 {
		params := map[*ir.Value]uint64{}
		for i, p := range loop.Params {
			if bits, ok := get(args[i]); ok && !p.Type.IsFloat() {
				params[p] = bits
			}
		}
		known, args = params, next.Args
		tested := false
		for _, v := range loop.Body {
			var x [3]uint64
			if v.Op != ir.If && !v.Op.IsArithmetic() || slices.ContainsFunc(v.Args, func(a *ir.Value) bool { _, ok := get(a); return !ok }) {
				continue
			}
			for i, a := range v.Args {
				x[i], _ = get(a)
			}
			if v.Op != ir.If {
				known[v] = ir.Eval(v.Op, v.Type, v.Args[0].Type, x[0], x[1], x[2])
				continue
			}
			taken := [...]ir.Region{v.Else, v.Body}[x[0]]
			if tested = true; len(taken) == 1 && taken[0].Op == ir.Break && taken[0].Target == loop {
				return trips, true
			}
		}
		if !tested {
			break
		}
	}
	return 0, false
}

// expand appends the body of loop trips times, and once more up to its exit.
func expand(c *ir.Copier, loop *ir.Value, trips int) {
	c.SetAll(loop.Results, c.Block(func(self *ir.Value) {
		c.Set(loop, self)
		args := loop.Args
		for i := 0; i <= trips && c.Reachable(); i++ {
			c.SetAll(loop.Params, c.GetAll(args))
			c.Region(loop.Body[:len(loop.Body)-1])
			args = loop.Body.Jump().Args
		}
	}))
}
