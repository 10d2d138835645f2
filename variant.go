package lockstep

import (
	"cmp"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/compiler"
	"github.com/lockstep-go/lockstep/internal/compiler/guard"
)

// A variant is faster code for the launches of a kernel that its guard admits.
type variant struct {
	driver backend.Kernel
	info   backend.KernelInfo
	compiler.Entry
}

// choose returns the fastest code for the launch whose arguments are in c and
// s.block, and changes the plan to suit it. s.mu is held.
func (k *Kernel) choose(s *Stream, shape *Shape, p *plan, c *Call) backend.Kernel {
	if len(k.variants) == 0 {
		return k.driver
	}
	s.places = places{c.args, k.code.language == backend.PTX}
	l := guard.Launch{Block: s.block, Group: p.group, Buffers: &s.places}
	var objection string
	for i := range k.variants {
		v, own := &k.variants[i], *p
		if v.Coarsening > 1 || v.TileWidth > 0 {
			k.replan(&own, shape, v)
		}
		most := &k.dev.info.MaxGroups
		if own.groups[0] > most[0] || own.groups[1] > most[1] || own.groups[2] > most[2] || volume(&own.group) > v.info.MaxGroupSize {
			objection = "there are too many groups, or they are too large"
		} else if objection = v.Guard.FailedPrecondition(&l); objection == "" {
			*p = own
			return v.driver
		}
	}
	if !k.slowed.Swap(true) {
		k.dev.log.Debug("a launch runs the general code", "kernel", k.name, "because", objection)
	}
	return k.driver
}

// replan changes p to suit v. The kernel cannot tell what its groups are.
func (k *Kernel) replan(p *plan, shape *Shape, v *variant) {
	grid := shape.grid.size
	if v.Coarsening > 1 {
		grid[0] = (grid[0] + v.Coarsening - 1) / v.Coarsening
	}
	if shape.group.dims == 0 {
		p.group = k.freeGroup(&grid, cmp.Or(v.TileWidth, usualTile))
	}
	for axis, n := range &grid {
		p.groups[axis] = (n + p.group[axis] - 1) / p.group[axis]
	}
}

// places tells a guard where the buffers of a call lie. Nothing is known of
// foreign memory but its handle.
type places struct {
	args      []argument
	addresses bool // handles are addresses
}

func (c *places) Aligned(param, bytes int) bool {
	v := c.args[param].view
	return v.offset%bytes == 0 && (!v.foreign() || c.addresses && v.handle%uintptr(bytes) == 0)
}

func (c *places) Overlap(p, q int) bool {
	v, w := c.args[p].view, c.args[q].view
	if v.allocation == w.allocation || !v.foreign() && !w.foreign() {
		return v.overlaps(w)
	}
	a, b := v.handle+uintptr(v.offset), w.handle+uintptr(w.offset)
	return !c.addresses || a < b+uintptr(w.size) && b < a+uintptr(v.size)
}
