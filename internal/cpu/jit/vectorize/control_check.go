package vectorize

import (
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/frame"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/lir"
)

// check makes the active lanes fault in which cond does not hold.
func (g *controlGen) check(cond *value, site int64) {
	b, restartable := g.b, g.speculating && g.restartable
	exactly := func() {
		failed := g.active(g.logic(ir.And, g.mask, g.not(cond)))
		if passed := b.OpInt(ir.Eq, failed, 0); restartable {
			b.BailUnless(passed)
		} else {
			g.unless(passed, func() {
				g.fault(failed, site)
				g.resumeWaitersUnless(g.anyActive(g.mask), true, g.state())
			})
		}
	}
	switch {
	case cond.isUniform() && restartable:
		b.BailUnless(g.scalar(cond))
	case cond.isUniform():
		heat, before := g.heat(), g.state()
		pass, fail := b.Fork(g.scalar(cond))
		b.Start(fail, lir.Cold)
		g.fault(g.active(g.mask), site)
		g.resumeWaiters()
		b.Start(pass, heat)
		g.restore(before)
	case cond.form == lazy:
		g.unless(cond.all, exactly)
	default:
		exactly()
	}
}

// fault returns to Go, which records that some lanes have faulted and clears them in frame.Alive.
func (g *controlGen) fault(lanes *lir.Instr, site int64) {
	g.storeHeader(frame.Failed, lanes)
	g.storeHeader(frame.Site, g.b.Int(lir.I32, site))
	g.b.Emit(lir.Instr{Op: lir.Pause})
	g.allAlive = false
	g.faults++
}
