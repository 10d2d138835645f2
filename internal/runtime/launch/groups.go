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

// cover sets the number of groups to what a grid needs.
func (p *geometry) cover(grid *[3]int) {
	p.groups[0], p.groups[1], p.groups[2] = pieces(grid[0], p.group[0]), pieces(grid[1], p.group[1]), pieces(grid[2], p.group[2])
}

// threads returns the size of a group, which has been admitted.
func (p *geometry) threads() int { return p.group[0] * p.group[1] * p.group[2] }

// arrange decides how k runs over s in groups of at most limit threads, in the zero p. Shapes
// and geometries are passed by pointer and filled in place throughout. Copying one that was just
// written stalls the processor, whose wide loads wait for the narrow stores.
func (k *Kernel) arrange(p *geometry, s *Shape, limit int) error {
	if err := s.check(); err != nil {
		return err
	}
	if err := k.setGroup(&p.group, s, limit); err != nil || s.empty() {
		return err
	}
	p.cover(&s.grid.size)
	if k.sig != nil && k.sig.UsesGroups && volume(&[3]int{volume(&p.groups), volume(&p.group), 1}) > backend.MaxThreads {
		return errs.Invalid("a grid of %s has more than %d threads in whole groups", s.grid, backend.MaxThreads)
	}
	return nil
}

// setGroup chooses the shape of k's groups.
func (k *Kernel) setGroup(group *[3]int, s *Shape, limit int) error {
	asked, given := &s.group.size, s.group.dims > 0
	fixed := &k.info.Group
	if k.sig != nil {
		fixed = &k.sig.Group
		if given && volume(asked) > backend.MaxGroupSize {
			return errs.Invalid("a group of %s has more than %d threads", s.group, backend.MaxGroupSize)
		}
	}

	switch {
	case fixed[0] != 0:
		if given && *asked != *fixed {
			return errs.Invalid("its source fixes groups of %s, and the launch asks for %s", extent{*fixed, 3}, s.group)
		}
		if *group = *fixed; k.sig != nil {
			return k.admits(group, limit)
		}
	case k.sig != nil && !k.sig.UsesGroups:
		if given && k.dev.Info.GroupSize > 1 && k.admits(asked, limit) == nil {
			*group = *asked
		} else {
			k.setFreeGroup(group, &s.grid.size, usualTile, limit)
		}
		return nil
	case given:
		*group = *asked
	case k.sig != nil:
		return errs.Invalid("it uses groups, so the launch needs their shape: Grid(...).Group(...)")
	default:
		*group = k.dividingGroup(s.grid.size)
		return nil
	}

	for axis, n := range &s.grid.size {
		if quotient(n, group[axis])*group[axis] != n && !s.empty() {
			return errs.Invalid("groups of %s do not divide a grid of %s", extent{*group, max(s.grid.dims, s.group.dims)}, s.grid)
		}
	}
	if k.sig != nil && k.sig.UsesSubgroups && volume(group)%subgroupSize != 0 {
		return errs.Invalid("it uses subgroups, so a group needs a multiple of %d threads, not %d", subgroupSize, volume(group))
	}
	return k.admits(group, limit)
}

const subgroupSize = 32

// admits checks a group shape against the device's limits.
func (k *Kernel) admits(group *[3]int, limit int) error {
	info := &k.dev.Info
	if volume(group) <= limit &&
		group[0] <= info.MaxGroup[0] && group[1] <= info.MaxGroup[1] && group[2] <= info.MaxGroup[2] {
		return nil
	}
	return fmt.Errorf("%w: groups of %s, and %s runs this kernel in at most %d threads, within %s",
		backend.ErrUnsupported, extent{*group, 3}, info.ID, limit, extent{info.MaxGroup, 3})
}

// usualTile is the width of one memory transaction, which leaves the rest of a
// group to share rows.
const usualTile = 32

// setFreeGroup chooses groups for a kernel that cannot tell what they are. Some
// drivers compile a kernel again for each shape, so it chooses few.
func (k *Kernel) setFreeGroup(group, grid *[3]int, tileWidth, threads int) {
	const smallGrid = 4096 // too few threads for idle ones to matter
	limit := &k.dev.Info.MaxGroup
	left := 1 << (bits.Len(uint(max(min(k.dev.Info.GroupSize, threads), 1))) - 1)
	group[0], group[1], group[2] = 1, 1, 1
	if left == 1 || grid[1] == 1 && grid[2] == 1 || volume(grid) <= smallGrid {
		group[0] = min(left, limit[0])
		return
	}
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
func dimsOf(group *[3]int) int {
	switch {
	case group[2] != 1:
		return 3
	case group[1] != 1:
		return 2
	}
	return 1
}
