package launch

import (
	"cmp"
	"context"
	"fmt"
	"sync/atomic"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/compiler"
	"github.com/lockstep-go/lockstep/internal/compiler/guard"
	"github.com/lockstep-go/lockstep/internal/runtime/profile"
	"github.com/lockstep-go/lockstep/internal/runtime/queue"
	"github.com/lockstep-go/lockstep/internal/runtime/reuse"
)

// An entryPoint is a kernel's general code, or a variant: faster code for the
// launches that its guard admits.
type entryPoint struct {
	compiler.Entry
	index int // in [compiler.Kernel.Entries]
	built atomic.Pointer[runnable]
}

// A runnable is an entry point that has been built. Commands point to it, so it must
// not keep its [Kernel] alive.
type runnable struct {
	queue.EntryPoint
	maxGroupSize int
	offsets      bool // see [Built]
}

// setBuilt gives e its code.
func (k *Kernel) setBuilt(e *entryPoint, b *Built) *runnable {
	r := &runnable{
		EntryPoint:   queue.EntryPoint{Kernel: b.driver, Code: &k.code.Usage, Signature: k.sig, MaxGroups: k.dev.Info.MaxGroups, Profile: b.about},
		maxGroupSize: b.info.MaxGroupSize, offsets: b.offsets,
	}
	if e.index > 0 {
		r.Signature = &e.Signature
	}
	e.built.Store(r)
	return r
}

func (k *Kernel) entryPoint(index int) *entryPoint {
	if index == 0 {
		return &k.general
	}
	return &k.variants[index-1]
}

// Built is an entry point as the driver has built it.
type Built struct {
	driver  backend.Kernel
	info    backend.KernelInfo
	offsets bool           // a pointer argument has its view's offset added, as the convention says for PTX
	about   *profile.Entry // apart from the code, which a profile must not keep alive
}

// A Builder returns an entry point by its index in [compiler.Kernel.Entries]. It
// builds each once, and ctx ends only the wait.
type Builder func(ctx context.Context, index int) (*Built, error)

// Lookup finds an entry point of a kernel in a program that belongs to c.
func (c *Code) Lookup(p backend.Program, language backend.Language, kernel, symbol string) (*Built, error) {
	driver, err := p.Kernel(symbol)
	if err != nil {
		return nil, fmt.Errorf("kernel %s: %w", kernel, err)
	}
	info := driver.Info()
	return &Built{driver, info, language == backend.PTX, &profile.Entry{Program: c.Name, Registers: info.Registers, SpillBytes: info.SpillBytes}}, nil
}

// groupLimit returns the most threads that a group of e can have, as far as is known.
func (k *Kernel) groupLimit(e *entryPoint) int {
	if b := e.built.Load(); b != nil {
		return min(b.maxGroupSize, k.info.MaxGroupSize)
	}
	return k.info.MaxGroupSize
}

// dispatch gives the launch in c its entry point, and changes p to suit that.
func (k *Kernel) dispatch(ctx context.Context, c *Call, shape *Shape, p *geometry) error {
	for {
		e, failed := &k.general, ""
		if len(k.variants) > 0 {
			e, failed = k.choose(c, shape, p)
		}
		r := e.built.Load()
		switch {
		case r == nil:
			b, err := k.build(ctx, e.index)
			if err != nil {
				return err
			}
			r = k.setBuilt(e, b)
		case p.threads() > r.maxGroupSize && (e.index == 0 || e.Fallback): // choose has seen to the others
			if err := k.shrink(p, shape, k.groupLimit(e)); err != nil {
				return err
			}
		}
		if p.threads() <= r.maxGroupSize {
			if failed != "" && !k.slowed.Swap(true) {
				k.dev.Log.Debug("a launch runs the general code", "kernel", k.name, "because", failed)
			}
			c.launch.EntryPoint, c.launch.FailedPrecondition = &r.EntryPoint, failed
			c.setDriverArgs(r.offsets)
			return nil
		}
		// Only a build tells how large a group may be, so the choice has to be made again.
		if err := k.arrange(p, shape, k.info.MaxGroupSize); err != nil {
			return err
		}
	}
}

// setDriverArgs lists a Go kernel's buffers, with or without their views' offsets, then
// a place for the fault records, and the argument block.
func (c *Call) setDriverArgs(offsets bool) {
	set := func(a *backend.Arg, buffer backend.Buffer, offset int, value []byte) {
		a.Value, a.Local, a.Buffer, a.Offset, a.Size = value, 0, buffer, offset, 0
	}
	accesses := c.command.Accesses // one for each buffer
	args := reuse.Resize(&c.launch.Args, len(accesses)+2)
	for i := range accesses {
		v, offset := accesses[i].View, 0
		if offsets {
			offset = v.Offset()
		}
		set(&args[i], v.Buffer(), offset, nil)
	}
	last := (*[2]backend.Arg)(args[len(accesses):])
	set(&last[0], nil, 0, nil)
	set(&last[1], nil, 0, c.block)
}

// choose returns the fastest entry point for the launch whose arguments are laid out
// in c, and changes p to suit it. With the general code or a fallback it leaves p alone,
// and returns the precondition that the least demanding variant failed on.
func (k *Kernel) choose(c *Call, shape *Shape, p *geometry) (chosen *entryPoint, failed string) {
	var l guard.Launch
	l.Block, l.Group, l.Buffers = c.block, p.group, c
	for i := range k.variants {
		v := &k.variants[i]
		if precondition := v.Guard.FailedPrecondition(&l); precondition != "" {
			if !v.Fallback {
				failed = precondition
			}
			continue
		}
		switch own := *p; {
		case !k.fit(&own, shape, v):
			failed = "there are too many groups, or they are too large"
		case v.Fallback:
			chosen = v
		default:
			*p = own
			return v, ""
		}
	}
	return cmp.Or(chosen, &k.general), failed
}

// fit changes p to suit v, and reports whether the driver takes that in one launch.
func (k *Kernel) fit(p *geometry, shape *Shape, v *entryPoint) bool {
	limit, most := k.groupLimit(v), &k.dev.Info.MaxGroups
	if k.shrink(p, shape, limit) != nil {
		return false
	}
	if v.Coarsening > 1 || v.TileWidth > 0 || v.TileAxes == 1 && p.group[1] > 1 || v.TileAxes > 0 && p.group[2] > 1 {
		k.rearrange(p, shape, v, limit)
	}
	return p.groups[0] <= most[0] && p.groups[1] <= most[1] && p.groups[2] <= most[2]
}

// shrink arranges p anew if its groups have more than limit threads.
func (k *Kernel) shrink(p *geometry, shape *Shape, limit int) error {
	if p.threads() <= limit {
		return nil
	}
	if err := k.arrange(p, shape, limit); err != nil {
		return err
	}
	return k.admits(&p.group, limit)
}

// rearrange changes p to suit v. The kernel cannot tell what its groups are.
func (k *Kernel) rearrange(p *geometry, shape *Shape, v *entryPoint, limit int) {
	grid := shape.grid.size
	if v.Coarsening > 1 {
		grid[0] = pieces(grid[0], v.Coarsening)
	}
	if shape.group.dims == 0 {
		k.setFreeGroup(&p.group, &grid, cmp.Or(v.TileWidth, usualTile), limit)
	}
	for axis := v.TileAxes; 0 < axis && axis < len(p.group); axis++ {
		p.group[axis] = 1
	}
	p.cover(&grid)
}
