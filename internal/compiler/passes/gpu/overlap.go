package gpu

import "github.com/lockstep-go/lockstep/internal/compiler/ir"

// overlapDelaysLoads reports whether k has loads that could start sooner if no buffer
// that it writes overlapped another. They follow a write to a buffer, or stand in a small
// loop with such a write or a barrier.
func overlapDelaysLoads(k *ir.Kernel) bool {
	readOnly := func(v *ir.Value) bool {
		return v.Op == ir.Load && v.Obj.Space == ir.Buffer && !k.Params[k.ParamIndex(v.Obj)].Writes
	}
	pins := func(v *ir.Value) bool { return writesBuffer(v) || v.Op.Fences() }
	return followsWrite(k, readOnly) || k.Body.Contains(func(v *ir.Value) bool {
		return v.Op == ir.Loop && isSmallLoop(k, v) && v.Contains(readOnly) && v.Contains(pins)
	})
}

func writesBuffer(v *ir.Value) bool { return v.Op.Writes() && v.Obj.Space == ir.Buffer }

// followsWrite reports whether a thread can reach a value that matches after a write to a
// buffer, without going round a loop.
func followsWrite(k *ir.Kernel, matches func(*ir.Value) bool) (follows bool) {
	writtenAfter := map[*ir.Value]bool{} // by construct
	var visit func(r ir.Region, written bool)
	visit = func(r ir.Region, written bool) {
		for _, v := range r {
			switch {
			case v.Construct != nil:
				visit(v.Body, written)
				visit(v.Else, written)
				written = writtenAfter[v] || v.Op == ir.Loop && v.Contains(writesBuffer)
			case v.Op == ir.Break:
				writtenAfter[v.Target] = writtenAfter[v.Target] || written
			default:
				follows, written = follows || written && matches(v), written || writesBuffer(v)
			}
		}
	}
	visit(k.Body, false)
	return follows
}
