package launch

import (
	"cmp"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/compiler"
	"github.com/lockstep-go/lockstep/internal/compiler/guard"
	"github.com/lockstep-go/lockstep/internal/runtime/profile"
)

// A variant is faster code for the launches of a kernel that its guard admits.
type variant struct {
	compiler.Entry
	driver backend.Kernel
	info   backend.KernelInfo
	about  *profile.Entry
}

// choose returns the fastest variant for the launch whose arguments are laid out
// in c, and changes p to suit it. For the general code it returns nil or a fallback,
// and the precondition that the least demanding variant failed on.
func (k *Kernel) choose(c *Call, shape *Shape, p *geometry) (chosen *variant, failed string) {
	l := guard.Launch{Block: c.block, Group: p.group, Buffers: c}
	for i := range k.variants {
		v, own := &k.variants[i], *p
		if v.Coarsening > 1 || v.TileWidth > 0 || v.TileAxes == 1 && p.group[1] > 1 || v.TileAxes > 0 && p.group[2] > 1 {
			k.rearrange(&own, shape, v)
		}
		most := &k.dev.Info.MaxGroups
		if own.groups[0] > most[0] || own.groups[1] > most[1] || own.groups[2] > most[2] || volume(&own.group) > v.info.MaxGroupSize {
			failed = "there are too many groups, or they are too large"
		} else if v.Fallback {
			if v.Guard.FailedPrecondition(&l) == "" {
				chosen = v
			}
		} else if failed = v.Guard.FailedPrecondition(&l); failed == "" {
			*p = own
			return v, ""
		}
	}
	if failed != "" && !k.slowed.Swap(true) {
		k.dev.Log.Debug("a launch runs the general code", "kernel", k.name, "because", failed)
	}
	return chosen, failed
}

// rearrange changes p to suit v. The kernel cannot tell what its groups are.
func (k *Kernel) rearrange(p *geometry, shape *Shape, v *variant) {
	grid := shape.grid.size
	if v.Coarsening > 1 {
		grid[0] = (grid[0] + v.Coarsening - 1) / v.Coarsening
	}
	if shape.group.dims == 0 {
		p.group = k.freeGroup(&grid, cmp.Or(v.TileWidth, usualTile))
	}
	for axis, n := range &grid {
		if v.TileAxes > 0 && axis >= v.TileAxes {
			p.group[axis] = 1
		}
		p.groups[axis] = quotient(n+p.group[axis]-1, p.group[axis])
	}
}
