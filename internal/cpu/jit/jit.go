// Package jit turns a kernel into vector machine code at run time, one thread
// to a lane.
//
// Each stage is a package, and only the last two know an instruction set:
//
//	vectorize   what one thread does, to what a batch does, in the form of package lir
//	regalloc    registers and slots for the values
//	emit        the order of the blocks, and the interface of an instruction set
//	amd64       the bytes, and likewise arm64
//	listing     text in their place, for "lockstep emit"
//
// This package guesses the best size of batch, and runs the code. Go cannot preempt
// that, so it counts down fuel at the end of each loop, and returns when none is left.
// Once a kernel has run for a while, a [tuner] times other sizes, down to scalar code.
//
// Of this module, the package imports only its stages, analysis, clock, exec, fpmode,
// interp, ir, passes and kernel.
package jit

import (
	"cmp"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/lockstep-go/lockstep/internal/compiler/exec"
	"github.com/lockstep-go/lockstep/internal/compiler/interp"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/compiler/passes"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/emit"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/vectorize"
)

// Defer returns the code of k for an instruction set that the host has. The
// kernel must not change afterwards.
//
// Machine code is specific to a layout of threads, and launches make it as they
// need it. Where that fails, the log says so.
func Defer(k *ir.Kernel, set Set, log *slog.Logger) exec.Code {
	return hostCode(k, set, log)
}

// Compile is Defer, but at once makes the machine code for the usual layout, if k has one.
func Compile(k *ir.Kernel, set Set, log *slog.Logger) (exec.Code, error) {
	if err := set.Check(); err != nil {
		return nil, err
	}
	c := hostCode(k, set, log)
	if err := vectorize.Check(c.kernel); err != nil {
		return nil, err
	}
	if !k.UsesGroups || k.Group != [3]int{} {
		p, err := c.compile(c.usual())
		if err != nil {
			return nil, err
		}
		c.programs.Store(&programs{{c.usual(), p}})
	}
	return c, nil
}

// code is a kernel, and its machine code for each choice of layout so far.
type code struct {
	planner
	isa, scalarISA emit.ISA
	tunes          bool
	log            *slog.Logger

	// All cores look a program up for every few tasks, so that takes no lock.
	programs atomic.Pointer[programs]
	adding   sync.Mutex
	made     map[layoutChoice]*program // all that Close must free
}

// programs are few, and comparing their choices is quicker than hashing one.
type programs []chosen

type chosen struct {
	choice layoutChoice
	exec.Code
}

func (ps programs) find(choice *layoutChoice) exec.Code {
	for i := range ps {
		if ps[i].choice == *choice {
			return ps[i].Code
		}
	}
	return nil
}

func newCode(k *ir.Kernel, isa emit.ISA, log *slog.Logger) *code {
	c := &code{planner: newPlanner(k, isa.VectorBytes()), isa: isa, scalarISA: isa, log: log, made: map[layoutChoice]*program{}}
	c.programs.Store(&programs{})
	return c
}

func hostCode(k *ir.Kernel, set Set, log *slog.Logger) *code {
	c := newCode(passes.ExpandTiles(k, 0), hostSets[set].isa, log)
	c.scalarISA, c.tunes = cmp.Or(hostSets[set].scalar, c.isa), true
	return c
}

// compile returns the code for a choice: one program, or a tuner if other sizes of batch may do better.
func (c *code) compile(choice layoutChoice) (exec.Code, error) {
	p, err := c.machineCode(choice)
	if err != nil {
		return nil, err
	}
	rivals := choice.rivals(c.planner, p)
	if len(rivals) == 0 || !c.tunes {
		return p, nil
	}
	return newTuner(p, rivals, func(layout vectorize.Layout) (*program, error) {
		c.adding.Lock()
		defer c.adding.Unlock()
		return c.machineCode(layoutChoice{Layout: layout})
	}, c.log), nil
}

// machineCode returns the program for a choice, which tuners may share. The caller holds c.adding.
func (c *code) machineCode(choice layoutChoice) (*program, error) {
	choice.widestRival = 0
	if p := c.made[choice]; p != nil {
		return p, nil
	}
	isa := c.isa
	if isScalar(choice.Layout) {
		isa = c.scalarISA
	}
	p, err := newProgram(c.kernel, choice, isa)
	if err == nil {
		c.made[choice] = p
	}
	return p, err
}

// program returns the code for a launch. If the host has no memory left for
// it, the interpreter does the same work more slowly.
func (c *code) program(l *exec.Launch) exec.Code {
	choice := c.choose(l)
	if p := c.programs.Load().find(&choice); p != nil {
		return p
	}
	c.adding.Lock()
	defer c.adding.Unlock()
	if p := c.programs.Load().find(&choice); p != nil {
		return p
	}
	p, err := c.compile(choice)
	if err != nil {
		c.log.Warn("launches of this shape will be interpreted", "kernel", c.kernel.Name, "grid", l.Grid, "reason", err)
		p = interp.New(c.kernel)
	}
	c.programs.Store(new(append(slices.Clip(*c.programs.Load()), chosen{choice, p})))
	return p
}

// Tasks implements [exec.Code].
func (c *code) Tasks(l *exec.Launch) int { return c.program(l).Tasks(l) }

// Run implements [exec.Code].
func (c *code) Run(l *exec.Launch, lo, hi int) exec.Fault { return c.program(l).Run(l, lo, hi) }

// Close implements [exec.Code].
func (c *code) Close() error {
	var errs []error
	for _, p := range c.made {
		errs = append(errs, p.Close())
	}
	clear(c.made)
	c.programs.Store(&programs{})
	return errors.Join(errs...)
}
