package opt

import (
	"slices"

	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/compiler/passes"
)

// Limits on unrolling. Sizes count values.
const (
	maxGrowth     = 16384 // what all loops may add to a kernel
	maxNestRounds = 4
	// maxRegisterArray is the size in bytes of the largest array that is worth registers.
	maxRegisterArray = 512
)

// An unrollLimit bounds a loop's trips, and the size that it may grow to.
type unrollLimit struct{ trips, size int }

var (
	usualLimit = unrollLimit{64, 1536}
	arrayLimit = unrollLimit{128, 8192} // for a loop that would keep an array in memory
)

// unroll replaces the innermost loops that have a small constant trip count
// with copies of their bodies, and goes on outward. Arrays indexed by their
// counters then become values. A loop that indexes such an array has higher limits, and
// may hold other loops.
func unroll(k *ir.Kernel) *ir.Kernel {
	budget := maxGrowth
	for range maxNestRounds {
		trips := map[*ir.Value]int{}
		chooseLoops(k.Body, trips, &budget)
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

// chooseLoops notes the trips of the loops to unroll in r, none of which holds another.
func chooseLoops(r ir.Region, trips map[*ir.Value]int, budget *int) {
	for _, v := range r {
		if v.Construct == nil {
			continue
		}
		before := len(trips)
		chooseLoops(v.Body, trips, budget)
		chooseLoops(v.Else, trips, budget)
		if v.Op != ir.Loop || len(trips) > before {
			continue
		}
		n, ok := tripCount(v)
		if !ok {
			continue
		}
		size, innermost, simple := measure(v)
		fits := func(limit unrollLimit) bool { return n <= limit.trips && n*size <= min(limit.size, *budget) }
		if simple && (innermost && fits(usualLimit) || fits(arrayLimit) && indexesArray(v)) {
			trips[v], *budget = n, *budget-n*size
		}
	}
}

// measure returns a loop's size, whether it holds no other, and whether only its end restarts it.
func measure(loop *ir.Value) (size int, innermost, simple bool) {
	innermost, simple = true, true
	loop.Body.Walk(func(v *ir.Value) {
		size++
		innermost = innermost && v.Op != ir.Loop
		simple = simple && (v.Op != ir.Continue || v.Target != loop || v == loop.Body.Jump())
	})
	return size, innermost, simple
}

// indexesArray reports whether unrolling would give constant offsets to some accesses to a
// small private array.
func indexesArray(loop *ir.Value) bool {
	counted := map[*ir.Value]bool{}
	for i, p := range loop.Params {
		counted[p] = loop.Args[i].Op == ir.Const
	}
	return loop.Contains(func(v *ir.Value) bool {
		counted[v] = v.Op.IsArithmetic() && !slices.ContainsFunc(v.Args, func(a *ir.Value) bool { return a.Op != ir.Const && !counted[a] })
		return v.Op.IsAccess() && v.Obj.Space == ir.Private && v.Obj.Size <= maxRegisterArray && counted[v.Args[0]]
	})
}

// tripCount returns how often at most a loop reaches the Continue at its end,
// by running the part of it that depends on constants alone.
func tripCount(loop *ir.Value) (int, bool) {
	next := loop.Body.Jump()
	if next.Op != ir.Continue || next.Target != loop || len(loop.Body) > usualLimit.size {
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
	for trips := range arrayLimit.trips + 1 {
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
