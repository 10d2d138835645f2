package legalize

import (
	"slices"

	"github.com/lockstep-go/lockstep/internal/compiler/ir"
)

// maxRunLoads bounds the loads that a run waits for, since their results stay in registers.
const maxRunLoads = 16

// emulateSubnormals makes float32 exact on hardware that flushes subnormals.
//
// Arithmetic is gathered into runs: straight code without effects, which ends where
// something else needs a result. One branch chooses between the hardware's operations and
// calls of routines for a whole run. It tests, on their bits, that the inputs keep the
// margins with which no operation can meet a subnormal. So nothing depends on how a device
// flushes, and zeros, infinities and NaNs take the fast path.
func emulateSubnormals(k *ir.Kernel) *ir.Kernel {
	if !k.Body.Contains(computesFloat32) {
		return k
	}
	r := runs{underflow: analyzeUnderflow(k), uses: make([]int, k.NumValues()), inRun: map[*ir.Value]bool{}, doubts: map[*ir.Value]*ir.Value{}}
	k.Body.Walk(func(v *ir.Value) {
		for _, a := range v.Args {
			r.uses[a.ID]++
		}
	})
	return ir.Rewrite(k, r.rewrite)
}

type runs struct {
	*ir.Copier
	*underflow
	uses []int // by ID

	run   []*ir.Value // the values that are held back
	inRun map[*ir.Value]bool
	loads int // since the run began

	// doubts gives, for a derived value of an earlier run, a condition that holds if the
	// slow path has left it short of its margin.
	doubts map[*ir.Value]*ir.Value
}

func (r *runs) rewrite(c *ir.Copier, v *ir.Value) bool {
	r.Copier = c
	dependent := slices.ContainsFunc(v.Args, func(a *ir.Value) bool { return r.inRun[a] })
	if r.needsTest(v) || dependent && v.Op.IsArithmetic() && v.Op.IsSpeculable() {
		r.run, r.inRun[v] = append(r.run, v), true
		return true
	}
	if v.Op == ir.Load && len(r.run) > 0 {
		r.loads++
	}
	if dependent || v.Construct != nil || v.Op.IsJump() || v.Op.IsCollective() || r.loads > maxRunLoads {
		r.endRun()
	}
	r.copyFast(v)
	return true
}

func (r *runs) copyFast(v *ir.Value) {
	if r.Pos = v.Pos; r.hopeless[v] {
		copyAsCall(r.Copier, v)
	} else {
		r.Copy(v)
	}
}

func (r *runs) copySlow(v *ir.Value) {
	if r.Pos = v.Pos; r.needsTest(v) {
		copyAsCall(r.Copier, v)
	} else {
		r.copyFast(v)
	}
}

// endRun appends the values that are held back.
func (r *runs) endRun() {
	if len(r.run) == 0 {
		return
	}
	outputs := r.outputs()
	doubted := slices.DeleteFunc(slices.Clone(outputs), func(v *ir.Value) bool { return !r.derived[v] || r.margin(v) == anything })
	results := r.If(r.test(), func(self *ir.Value) {
		for _, v := range r.run {
			r.copySlow(v)
		}
		var short []*ir.Value
		for _, v := range doubted {
			short = append(short, r.isShort(v))
		}
		r.Break(self, append(r.GetAll(outputs), r.any(short))...)
	}, func(self *ir.Value) {
		for _, v := range r.run {
			r.copyFast(v)
		}
		r.Break(self, append(r.GetAll(outputs), r.Bool(false))...)
	})
	r.SetAll(outputs, results)
	for _, v := range doubted {
		r.doubts[v] = results[len(outputs)]
	}
	r.run, r.loads = nil, 0
	clear(r.inRun)
}

// outputs returns the values of the run that later code needs, if only to test them.
func (r *runs) outputs() (outputs []*ir.Value) {
	usesInside, needed := map[*ir.Value]int{}, map[*ir.Value]bool{}
	for _, v := range slices.Backward(r.run) {
		if needed[v] || r.uses[v.ID] > usesInside[v] {
			outputs = append(outputs, v)
			needed[v.Args[0]] = needed[v.Args[0]] || changesSign(v)
		}
		for _, a := range v.Args {
			usesInside[a]++
		}
	}
	slices.Reverse(outputs)
	return outputs
}

// test returns whether the run must take the slow path. It computes no more of the run
// than it tests. Such a value may be wrong, but only if an earlier one fails its test.
func (r *runs) test() *ir.Value {
	computed := map[*ir.Value]bool{}
	var compute func(v *ir.Value)
	compute = func(v *ir.Value) {
		if r.inRun[v] && !computed[v] {
			for _, a := range v.Args {
				compute(a)
			}
			r.copyFast(v)
			computed[v] = true
		}
	}
	var reasons []*ir.Value
	for _, v := range r.run {
		for _, x := range r.reliesOn[v] {
			if !r.derived[x] {
				compute(x)
				reasons = append(reasons, r.isShort(x))
			} else if r.doubts[x] != nil {
				reasons = append(reasons, r.doubts[x])
			}
		}
		if r.testsResult(v) { // a zero is right only if it comes from one
			compute(v)
			tiny := r.Op(ir.LtU, r.doubled(v), r.Const(ir.I32, r.doubledThreshold(v)))
			reasons = append(reasons, r.Op(ir.And, tiny, r.OpInt(ir.Ne, r.doubled(v.Args[0]), 0)))
		}
	}
	return r.any(reasons)
}

// isShort returns whether v is below the threshold of its margin, and not zero.
func (r *runs) isShort(v *ir.Value) *ir.Value {
	return r.Op(ir.LtU, r.OpInt(ir.Add, r.doubled(v), -1), r.Const(ir.I32, r.doubledThreshold(v)-1))
}

// doubled returns the bits of v, shifted to drop the sign.
func (r *runs) doubled(v *ir.Value) *ir.Value {
	return r.OpInt(ir.Shl, bitcast(r.Builder, v.Type.AsBits(), r.Get(v)), 1)
}

func (r *runs) doubledThreshold(v *ir.Value) uint64 {
	return uint64(r.margin(v).threshold()-leastNormal+1) << (fractionBits + 1)
}

// any returns whether one of the conditions holds.
func (r *runs) any(conditions []*ir.Value) *ir.Value {
	result := r.Bool(false)
	seen := map[*ir.Value]bool{result: true}
	for _, c := range conditions {
		switch {
		case seen[c]:
		case result.Is(0):
			result = c
		default:
			result = r.Op(ir.Or, result, c)
		}
		seen[c] = true
	}
	return result
}
