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
)

// An entryPoint is a kernel's general code, or a variant: faster code for the
// launches that its guard admits.
type entryPoint struct {
	compiler.Entry
	index int // in [compiler.Kernel.Entries]
	built atomic.Pointer[Built]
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

func (b *Built) use(l *queue.Launch) { l.Kernel, l.Entry = b.driver, b.about }

// groupLimit returns the most threads that a group of e can have, as far as is known.
func (k *Kernel) groupLimit(e *entryPoint) int {
	if b := e.built.Load(); b != nil {
		return min(b.info.MaxGroupSize, k.info.MaxGroupSize)
	}
	return k.info.MaxGroupSize
}

// dispatch gives the launch in c its entry point, and changes p to suit that.
func (k *Kernel) dispatch(ctx context.Context, c *Call, shape *Shape, p *geometry) error {
	l := &c.launch
	for {
		e, failed, err := k.choose(c, shape, p)
		if err != nil {
			return err
		}
		b := e.built.Load()
		if b == nil {
			if b, err = k.build(ctx, e.index); err != nil {
				return err
			}
			e.built.Store(b)
		}
		// Only a build tells how large a group may be, so the choice may have to be made again.
		if p.threads() > b.info.MaxGroupSize {
			if err := k.arrange(p, shape, k.info.MaxGroupSize); err != nil {
				return err
			}
			continue
		}
		if failed != "" && !k.slowed.Swap(true) {
			k.dev.Log.Debug("a launch runs the general code", "kernel", k.name, "because", failed)
		}
		if e.index > 0 {
			l.Signature = &e.Signature
		}
		b.use(l)
		if b.offsets {
			c.addOffsets()
		}
		l.FailedPrecondition = failed
		return nil
	}
}

// addOffsets makes each pointer argument point at the start of its view.
func (c *Call) addOffsets() {
	pointers := c.launch.Args
	for i := range c.args {
		if a := &c.args[i]; a.buffer {
			pointers[0].Offset, pointers = a.view.Offset(), pointers[1:]
		}
	}
}

// choose returns the fastest entry point for the launch whose arguments are laid out
// in c, and changes p to suit it. With the general code or a fallback, it returns the
// precondition that the least demanding variant failed on.
func (k *Kernel) choose(c *Call, shape *Shape, p *geometry) (chosen *entryPoint, failed string, err error) {
	var l guard.Launch
	l.Block, l.Group, l.Buffers = c.block, p.group, c
	most := &k.dev.Info.MaxGroups
	for i := range k.variants {
		v, own := &k.variants[i], *p
		limit := k.groupLimit(v)
		fits := k.shrink(&own, shape, limit) == nil
		if fits && (v.Coarsening > 1 || v.TileWidth > 0 || v.TileAxes == 1 && own.group[1] > 1 || v.TileAxes > 0 && own.group[2] > 1) {
			k.rearrange(&own, shape, v, limit)
		}
		if !fits || own.groups[0] > most[0] || own.groups[1] > most[1] || own.groups[2] > most[2] {
			failed = "there are too many groups, or they are too large"
		} else if v.Fallback {
			if v.Guard.FailedPrecondition(&l) == "" {
				chosen = v
			}
		} else if failed = v.Guard.FailedPrecondition(&l); failed == "" {
			*p = own
			return v, "", nil
		}
	}
	chosen = cmp.Or(chosen, &k.general)
	return chosen, failed, k.shrink(p, shape, k.groupLimit(chosen))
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
