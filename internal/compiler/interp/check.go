package interp

import (
	"go/token"
	"math/bits"
	"sync"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/compiler/exec"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
)

// A checker interprets a kernel, and looks for ways in which the schedule could
// change its result.
//
// It first runs a launch on all cores, keeping a history of each place in
// memory. If no two accesses meet that could tell their order, every schedule
// gives the same result, and that is all. Otherwise it runs the launch in three
// fixed orders, so that what it reports is the same every time. A data race is
// then reported as such. Atomics are reported only if the results differ, since
// correct kernels use returned values too.
type checker struct {
	*program
	position  func(token.Pos) backend.Position
	narrowest []int     // by object: the size of its narrowest access, or zero
	written   []bool    // by object
	idle      sync.Pool // of *worker
}

// NewChecker is like [New], but its code also finds races.
// position finds a place in k's source.
func NewChecker(k *ir.Kernel, position func(token.Pos) backend.Position) exec.Code {
	c := &checker{program: assemble(k), position: position, narrowest: make([]int, len(k.Objects)), written: make([]bool, len(k.Objects))}
	needed := make([]bool, k.NumValues())
	k.Body.Walk(func(v *ir.Value) {
		for _, a := range v.Args {
			needed[a.ID] = true
		}
	})
	for i := range c.code {
		in := &c.code[i]
		if !in.op.IsAccess() || in.Obj.Space != ir.Buffer && in.Obj.Space != ir.Shared {
			continue
		}
		in.op, in.use = watched, useOf(in.Value, needed[in.ID])
		if n := &c.narrowest[in.object]; *n == 0 || in.Mem.Size() < *n {
			*n = in.Mem.Size()
		}
		c.written[in.object] = c.written[in.object] || in.use != reading
	}
	return c
}

func grainOf(size int) int { return bits.TrailingZeros(uint(size)) }

// Tasks returns one, for a launch is judged as a whole.
func (*checker) Tasks(*exec.Launch) int { return 1 }

func (*checker) Close() error { return nil }

// An inquiry is the checking of one launch.
type inquiry struct {
	checker *checker
	checked *exec.Launch
	tasks   int
	extents []extent
	homes   []home // by object
}

func (c *checker) Run(l *exec.Launch, _, _ int) exec.Fault {
	q := &inquiry{checker: c, checked: l, tasks: c.tasks(l)}
	q.extents, q.homes = c.findExtents(l)

	survey := q.newTrial(anyOrder)
	if survey.run(); survey.found == nil {
		survey.commit()
		return survey.lowest
	}
	survey.drafts = nil

	trials := []*trial{q.newTrial(forward), q.newTrial(backward), q.newTrial(interleaved)}
	var all sync.WaitGroup
	for i, tr := range trials {
		all.Go(func() {
			if tr.run(); tr.found != nil {
				for _, later := range trials[i+1:] {
					later.halted.Store(true) // it has no more say, and might wait for ever
				}
			}
		})
	}
	all.Wait()

	fault, race := q.judge(trials)
	if race != nil && !l.Stop.Load() {
		l.Race = race
		return exec.Raced
	}
	trials[0].commit()
	return fault
}

// judge returns what is wrong with a launch that has been tried in fixed orders.
func (q *inquiry) judge(trials []*trial) (exec.Fault, *backend.RaceError) {
	fault := exec.NoFault
	for _, tr := range trials {
		switch {
		case q.checked.Stop.Load():
			return exec.NoFault, nil
		case tr.found != nil && tr.found.endless:
			return fault, q.report(backend.EndlessWait, tr.found.event)
		case tr.found != nil:
			return fault, q.explain(backend.DataRace, tr.order, tr.found.event)
		}
		fault = exec.Lowest(fault, tr.lowest)
	}
	if fault != exec.NoFault {
		return fault, nil // and what the launch wrote is unspecified anyway
	}
	for _, tr := range trials[1:] {
		for i, d := range tr.drafts {
			if at := d.difference(trials[0].drafts[i]); at >= 0 && !d.printed {
				return fault, q.explainDifference(trials[0], place{i, at})
			}
		}
	}
	return fault, nil
}
