package launch

import (
	"fmt"
	"math/bits"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/runtime/errs"
)

// A geometry is a shape as a device runs it.
type geometry struct {
	groups, group [3]int
}

func (p *geometry) empty() bool { return p.groups[0] == 0 }

// arrange decides how k runs over s in groups of at most limit threads, in the zero p. Shapes
// and geometries go by pointer throughout, since copying them took a quarter of a launch.
func (k *Kernel) arrange(p *geometry, s *Shape, limit int) (err error) {
	if err := s.check(); err != nil {
		return err
	}
	if p.group, err = k.groupFor(s, limit); err != nil || volume(&s.grid.size) == 0 {
		return err
	}
	var rounded [3]int
	for axis, n := range &s.grid.size {
		p.groups[axis] = quotient(n+p.group[axis]-1, p.group[axis])
		rounded[axis] = p.groups[axis] * p.group[axis]
	}
	if k.sig != nil && k.sig.UsesGroups && volume(&rounded) > backend.MaxThreads {
		return errs.Invalid("a grid of %s has more than %d threads in whole groups", s.grid, backend.MaxThreads)
	}
	return nil
}

// groupFor returns the shape of k's groups.
func (k *Kernel) groupFor(s *Shape, limit int) ([3]int, error) {
	asked, given := s.group.size, s.group.dims > 0
	fixed := k.info.Group
	if k.sig != nil {
		fixed = k.sig.Group
		if given && volume(&asked) > backend.MaxGroupSize {
			return asked, errs.Invalid("a group of %s has more than %d threads", s.group, backend.MaxGroupSize)
		}
	}

	switch {
	case fixed != [3]int{}:
		if given && asked != fixed {
			return asked, errs.Invalid("its source fixes groups of %s, and the launch asks for %s", extent{fixed, 3}, s.group)
		}
		if k.sig != nil {
			return fixed, k.admits(fixed, limit)
		}
		asked = fixed
	case k.sig != nil && !k.sig.UsesGroups:
		if given && k.dev.Info.GroupSize > 1 && k.admits(asked, limit) == nil {
			return asked, nil
		}
		return k.freeGroup(&s.grid.size, usualTile, limit), nil
	case !given && k.sig != nil:
		return asked, errs.Invalid("it uses groups, so the launch needs their shape: Grid(...).Group(...)")
	case !given:
		return k.dividingGroup(s.grid.size), nil
	}

	for axis, n := range s.grid.size {
		if n%asked[axis] != 0 && volume(&s.grid.size) > 0 {
			return asked, errs.Invalid("groups of %s do not divide a grid of %s", extent{asked, max(s.grid.dims, s.group.dims)}, s.grid)
		}
	}
	if k.sig != nil && k.sig.UsesSubgroups && volume(&asked)%subgroupSize != 0 {
		return asked, errs.Invalid("it uses subgroups, so a group needs a multiple of %d threads, not %d", subgroupSize, volume(&asked))
	}
	return asked, k.admits(asked, limit)
}

const subgroupSize = 32

// admits checks a group shape against the device's limits.
func (k *Kernel) admits(group [3]int, limit int) error {
	info := &k.dev.Info
	if volume(&group) <= limit &&
		group[0] <= info.MaxGroup[0] && group[1] <= info.MaxGroup[1] && group[2] <= info.MaxGroup[2] {
		return nil
	}
	return fmt.Errorf("%w: groups of %s, and %s runs this kernel in at most %d threads, within %s",
		backend.ErrUnsupported, extent{group, 3}, info.ID, limit, extent{info.MaxGroup, 3})
}

// usualTile is the width of one memory transaction, which leaves the rest of a
// group to share rows.
const usualTile = 32

// freeGroup chooses groups for a kernel that cannot tell what they are. Some
// drivers compile a kernel again for each shape, so it chooses few.
func (k *Kernel) freeGroup(grid *[3]int, tileWidth, threads int) [3]int {
	const smallGrid = 4096 // too few threads for idle ones to matter
	limit := &k.dev.Info.MaxGroup
	left := 1 << (bits.Len(uint(max(min(k.dev.Info.GroupSize, threads), 1))) - 1)
	if left == 1 || grid[1] == 1 && grid[2] == 1 || volume(grid) <= smallGrid {
		return [3]int{min(left, limit[0]), 1, 1}
	}
	group := [3]int{1, 1, 1}
	widen := func(axis, most int) {
		for left > 1 && group[axis] < grid[axis] && 2*group[axis] <= most {
			group[axis] *= 2
			left /= 2
		}
	}
	widen(0, min(tileWidth, limit[0]))
	widen(1, limit[1])
	widen(2, limit[2])
	widen(0, limit[0])
	return group
}

// dividingGroup chooses groups for a native kernel, which has no guard against
// threads outside its grid.
func (k *Kernel) dividingGroup(grid [3]int) [3]int {
	left := max(min(k.dev.Info.GroupSize, k.info.MaxGroupSize), 1)
	var group [3]int
	for axis, n := range grid {
		side := max(min(left, n, k.dev.Info.MaxGroup[axis]), 1)
		for n%side != 0 {
			side--
		}
		group[axis], left = side, left/side
	}
	return group
}

// dimsOf returns the number of axes that a group needs.
func dimsOf(group [3]int) int {
	dims := 3
	for dims > 1 && group[dims-1] == 1 {
		dims--
	}
	return dims
}
