package vectorize

import (
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/frame"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/lir"
)

// check makes the active lanes fault in which cond, the condition of the Check v, does not hold.
func (g *controlGen) check(v *ir.Value, cond *value) {
	b, restartable := g.b, g.speculating && g.restartable
	exactly := func() {
		failing := g.materialize(g.logic(ir.And, g.mask, g.not(cond)))
		passed := g.scalar(g.not(g.uniform(ir.Bool, g.anyLane(failing))))
		if restartable {
			b.BailUnless(passed)
			return
		}
		g.unless(passed, func() {
			failed := g.active(failing) // a lane that has faulted before does not count
			g.unless(b.OpInt(ir.Eq, failed, 0), func() {
				g.fault(v, failed)
				g.resumeWaitersUnless(g.anyActive(g.mask), true, g.state())
			})
		})
	}
	switch {
	case cond.isUniform() && restartable:
		b.BailUnless(g.scalar(cond))
	case cond.isUniform():
		heat, before := g.heat(), g.state()
		pass, fail := b.Fork(g.scalar(cond))
		b.Start(fail, lir.Cold)
		g.fault(v, g.active(g.mask))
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
func (g *controlGen) fault(check *ir.Value, lanes *lir.Instr) {
	for i := range check.Args[1:] {
		lowest := g.laneReader(0, g.operand(check, 1+i))(g.b.Op(lir.Ctz, lanes))
		g.storeHeader(frame.Values+int64(8*i), lowest)
	}
	if g.locate != nil {
		lanes = g.locate()
	}
	g.storeHeader(frame.Failed, lanes)
	g.storeHeader(frame.Site, g.b.Int(lir.I32, int64(check.Imm)))
	g.b.Emit(lir.Instr{Op: lir.Pause})
	g.allAlive = false
	g.faults++
}

// checkSubgroup ends the batch, which is a subgroup, if any of its lanes has faulted.
func (g *controlGen) checkSubgroup() {
	if g.allAlive {
		return
	}
	b, heat := g.b, g.heat()
	whole, broken := b.Fork(b.Op(ir.Eq, g.loadHeader(frame.Alive), g.allLanes()))
	b.Start(broken, lir.Cold)
	g.storeHeader(frame.Alive, b.Int(lir.I64, 0))
	g.faults++
	g.resumeWaiters()
	b.Start(whole, heat)
	g.allAlive = true
}
