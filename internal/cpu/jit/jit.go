// Package jit turns a kernel into vector machine code at run time, one thread
// to a lane.
//
// Each stage is a package, and only the last knows an instruction set:
//
//	vectorize   what one thread does, to what a batch does, in the form of package lir
//	regalloc    a register or a slot for each value
//	emit        the order of the blocks, and the interface of an instruction set
//	amd64       the bytes, and likewise arm64
//
// This package picks the size of a batch, and runs the code. The code returns
// to Go whenever it has burnt a ration of fuel, because Go cannot preempt it.
//
// Of this module, the package imports only its stages, exec, interp, ir and kernel.
package jit

import (
	"errors"
	"maps"
	"sync"
	"sync/atomic"

	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/cpu/exec"
	"github.com/lockstep-go/lockstep/internal/cpu/interp"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/emit"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/vectorize"
	"github.com/lockstep-go/lockstep/kernel"
)

// Compile returns the code of k for an instruction set. The kernel must not change afterwards.
//
// Machine code is specific to a [vectorize.Layout]. Compile makes that for the
// usual one, if the kernel has one, and launches make others as they need them.
func Compile(k *ir.Kernel, set Set) (exec.Code, error) {
	if err := set.Check(); err != nil {
		return nil, err
	}
	isa := hostSets[set].isa
	c := newCode(k, isa)
	if !k.UsesGroups || k.Group != [3]int{} {
		layout := c.usualLayout()
		p, err := newProgram(k, layout, isa)
		if err != nil {
			return nil, err
		}
		c.variants.Store(&variants{layout: p})
	}
	return c, nil
}

// code is a kernel, and its machine code for each layout so far.
type code struct {
	kernel *ir.Kernel
	isa    emit.ISA
	lanes  int

	// All cores look a variant up for every few tasks, so that takes no lock.
	variants atomic.Pointer[variants]
	adding   sync.Mutex
}

type variants map[vectorize.Layout]exec.Code

func newCode(k *ir.Kernel, isa emit.ISA) *code {
	c := &code{kernel: k, isa: isa, lanes: preferredLanes(k, isa)}
	c.variants.Store(&variants{})
	return c
}

// preferredLanes returns the best size for k's batches. Two vectors in flight
// hide most of the latency of each other's instructions, and more only run out
// of registers. One is enough if float64 makes two of it, or the kernel is huge.
func preferredLanes(k *ir.Kernel, isa emit.ISA) int {
	if k.UsesSubgroups {
		return kernel.SubgroupSize
	}
	var count [ir.Ref]int
	k.Body.Walk(func(v *ir.Value) { count[v.Type]++ })
	one := isa.VectorBytes() / 4
	if count[ir.F64] > count[ir.F32] || k.NumValues() > vectorize.Huge {
		return one
	}
	return 2 * one
}

// usualLayout is that of a wide grid. If the kernel uses groups, it must fix their shape.
func (c *code) usualLayout() vectorize.Layout {
	return c.layout(&exec.Launch{Grid: [3]int{c.lanes, 1, 1}, Group: c.kernel.Group})
}

func (c *code) layout(l *exec.Launch) vectorize.Layout {
	layout := vectorize.Layout{Lanes: c.lanes, Task: [3]int{1, 1, 1}}
	if c.kernel.UsesGroups {
		// A batch that stays within a row is worth more than a second vector.
		one, width := c.isa.VectorBytes()/4, l.Group[0]
		if !c.kernel.UsesSubgroups && width%c.lanes != 0 && (width%one == 0 || width*l.Group[1]*l.Group[2] < one) {
			layout.Lanes = one
		}
		layout.Task = l.Group
		return layout
	}
	// Neighbours along x are mostly neighbours in memory, which makes up for some idle lanes.
	axis := 0
	for other, size := range l.Grid {
		if l.Grid[0] < c.lanes/4 && size > l.Grid[axis] {
			axis = other
		}
	}
	layout.Task[axis] = c.lanes
	return layout
}

// variant returns the code for a launch. If the host has no memory left for
// it, the interpreter does the same work more slowly.
func (c *code) variant(l *exec.Launch) exec.Code {
	layout := c.layout(l)
	if v := (*c.variants.Load())[layout]; v != nil {
		return v
	}
	c.adding.Lock()
	defer c.adding.Unlock()
	all := maps.Clone(*c.variants.Load())
	if all[layout] == nil {
		var err error
		if all[layout], err = newProgram(c.kernel, layout, c.isa); err != nil {
			all[layout] = interp.New(c.kernel)
		}
		c.variants.Store(&all)
	}
	return all[layout]
}

// Tasks implements [exec.Code].
func (c *code) Tasks(l *exec.Launch) int { return c.variant(l).Tasks(l) }

// Run implements [exec.Code].
func (c *code) Run(l *exec.Launch, lo, hi int) exec.Fault { return c.variant(l).Run(l, lo, hi) }

// Close implements [exec.Code].
func (c *code) Close() error {
	var errs []error
	for _, v := range *c.variants.Swap(&variants{}) {
		errs = append(errs, v.Close())
	}
	return errors.Join(errs...)
}
