package legalize

import (
	"github.com/lockstep-go/lockstep/internal/compiler/analysis"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
)

// maxNeighbourStride is the most bytes between the accesses of neighbouring threads at
// which a vector of them is still made of whole loads and shuffles.
const maxNeighbourStride = 16

// findInterchanges returns the loops that are better run one iteration at a time by all
// threads: those that all repeat alike, and in which neighbours access neighbouring memory.
// A vectoriser takes only an innermost loop, and cannot reorder a thread's own float sums.
func findInterchanges(k *ir.Kernel, s strides) map[*ir.Value]bool {
	loops, u := map[*ir.Value]bool{}, s.Uniformity
	hinders := func(v *ir.Value) bool {
		if v.Op.IsAccess() {
			step := s.of(v.Args[0])
			return v.Op.IsAtomic() || v.Obj.Space == ir.Private || !step.known || max(step.by, -step.by) > maxNeighbourStride
		}
		return (v.Op == ir.Loop || v.Op == ir.Return || v.Target != nil && v.Target.Op == ir.Loop) && u.Divergence(v) != nil
	}
	var visit func(r ir.Region)
	visit = func(r ir.Region) {
		for _, v := range r {
			if v.Construct == nil || u.Divergence(v) != nil {
				continue
			}
			if v.Op == ir.Loop && !v.Contains(func(v *ir.Value) bool { return v.Op == ir.Barrier }) {
				if loops[v] = v.Contains(u.Varying) && !v.Contains(hinders); !loops[v] {
					continue
				}
			}
			visit(v.Body)
			visit(v.Else)
		}
	}
	visit(k.Body)
	return loops
}

// maxOverlapTests is about how many pairs of accesses LLVM tests for overlap at run time, to
// vectorise a loop. With more it gives up.
const maxOverlapTests = 100

// needsParallel reports whether a loop of threads over code is vectorised only if it is declared
// parallel, as when each thread writes many planes of a buffer. That takes the choice from the
// vectoriser, so the code must be plain, and what may be written must lie side by side.
func needsParallel(k *ir.Kernel, code ir.Region, s strides) bool {
	loads, stores := 0, 0
	unfit := code.Contains(func(v *ir.Value) bool {
		if !v.Op.IsAccess() || k.ReadOnly(v.Obj) {
			return v.Op == ir.Loop
		}
		if v.Op == ir.Store {
			stores++
		} else {
			loads++
		}
		return v.Op.IsAtomic() || v.Obj.Space != ir.Buffer || s.of(v.Args[0]) != stride{int64(v.Mem.Size()), true}
	})
	return !unfit && stores*(stores-1)/2+stores*loads > maxOverlapTests
}

// A stride is how much an integer grows from one thread to the next along x. It only guides a choice.
type stride struct {
	by    int64
	known bool
}

type strides struct {
	*analysis.Uniformity
	found map[*ir.Value]stride
}

func (s strides) of(v *ir.Value) stride {
	if _, ok := s.found[v]; !ok {
		s.found[v] = s.compute(v)
	}
	return s.found[v]
}

func (s strides) compute(v *ir.Value) stride {
	switch {
	case !s.Varying(v), v.Op == ir.LocalID && v.Imm != 0:
		return stride{0, true}
	case v.Op == ir.LocalID:
		return stride{1, true}
	case !v.Op.IsArithmetic():
		return stride{}
	}
	var by [3]int64
	for i, a := range v.Args {
		if by[i] = s.of(a).by; !s.of(a).known {
			return stride{}
		}
	}
	switch {
	case v.Op == ir.Add, v.Op == ir.SExt, v.Op == ir.ZExt, v.Op == ir.Narrow:
		return stride{by[0] + by[1], true}
	case v.Op == ir.Sub:
		return stride{by[0] - by[1], true}
	case v.IsWithConst(ir.Mul):
		return stride{by[0] * v.Args[1].Int(), true}
	case v.IsWithConst(ir.Shl):
		return stride{by[0] << v.Args[1].Imm, true}
	default:
		return stride{0, by == [3]int64{}}
	}
}
