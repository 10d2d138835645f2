package lockstep

import (
	"fmt"
	"math/bits"
	"strconv"
	"strings"

	"github.com/lockstep-go/lockstep/backend"
)

// A Shape says which threads a launch runs, and perhaps how they are grouped.
type Shape struct {
	grid, group extent
}

// An extent is a size along up to three axes.
type extent struct {
	size [3]int // 1 along the axes not given
	dims int    // how many were given; zero for no extent, and -1 for an empty list
}

func newExtent(sizes []int) extent {
	e := extent{[3]int{1, 1, 1}, len(sizes)}
	if copy(e.size[:], sizes) == 0 {
		e.dims = -1
	}
	return e
}

// Grid returns a grid of threads with one, two or three sizes. If any is zero,
// a launch runs nothing.
func Grid(sizes ...int) Shape { return Shape{grid: newExtent(sizes)} }

// Group returns the same grid, run in groups of the given sizes.
//
// A kernel that uses groups needs them to divide the grid, unless its directive
// fixes their shape. To other Go kernels they are only a hint.
func (s Shape) Group(sizes ...int) Shape {
	s.group = newExtent(sizes)
	return s
}

// Sizes returns the sizes of the grid and of a group, which is zero if none was
// given. Axes that were left out have size 1. The error is for a shape that no
// kernel can be launched with.
func (s Shape) Sizes() (grid, group [3]int, err error) { return s.grid.size, s.group.size, s.check() }

// String returns text such as "640x480 in groups of 16x16".
func (s Shape) String() string {
	if s.group.dims == 0 {
		return s.grid.String()
	}
	return s.grid.String() + " in groups of " + s.group.String()
}

func (e extent) String() string {
	var sizes []string
	for _, n := range e.size[:min(max(e.dims, 0), 3)] {
		sizes = append(sizes, strconv.Itoa(n))
	}
	return strings.Join(sizes, "x")
}

// volume returns the product of sizes that are not negative, or more than
// backend.MaxThreads if that is what it is.
func volume(size *[3]int) int {
	if min(size[0], size[1], size[2]) == 0 {
		return 0
	}
	n := uint64(1)
	for _, side := range size {
		var hi uint64
		if hi, n = bits.Mul64(n, uint64(side)); hi != 0 || n > backend.MaxThreads {
			return backend.MaxThreads + 1
		}
	}
	return int(n)
}

// check makes the checks that depend on neither the kernel nor the device.
func (s *Shape) check() error {
	grid, group := &s.grid.size, &s.group.size
	switch {
	case s.grid.dims < 1 || s.grid.dims > 3:
		return invalid("a grid has 1 to 3 sizes, not %d", max(s.grid.dims, 0))
	case s.group.dims < 0 || s.group.dims > 3:
		return invalid("a group has 1 to 3 sizes, not %d", max(s.group.dims, 0))
	case min(grid[0], grid[1], grid[2]) < 0:
		return invalid("a grid of negative size %s", s.grid)
	case volume(grid) > backend.MaxThreads:
		return invalid("a grid of %s has more than %d threads", s.grid, backend.MaxThreads)
	case s.group.dims > 0 && min(group[0], group[1], group[2]) < 1:
		return invalid("a group of %s has no threads", s.group)
	}
	return nil
}

// A plan is a shape as a device runs it.
type plan struct {
	groups, group [3]int
}

func (p *plan) empty() bool { return p.groups[0] == 0 }

// plan decides how k runs over s, in the zero p. Shapes and plans go by pointer
// throughout, since copying them took a quarter of a launch.
func (k *Kernel) plan(p *plan, s *Shape) (err error) {
	if err := s.check(); err != nil {
		return err
	}
	if p.group, err = k.groupFor(s); err != nil || volume(&s.grid.size) == 0 {
		return err
	}
	var rounded [3]int
	for axis, n := range &s.grid.size {
		p.groups[axis] = (n + p.group[axis] - 1) / p.group[axis]
		rounded[axis] = p.groups[axis] * p.group[axis]
	}
	if k.sig != nil && k.sig.UsesGroups && volume(&rounded) > backend.MaxThreads {
		return invalid("a grid of %s has more than %d threads in whole groups", s.grid, backend.MaxThreads)
	}
	return nil
}

// groupFor returns the shape of k's groups.
func (k *Kernel) groupFor(s *Shape) ([3]int, error) {
	asked, given := s.group.size, s.group.dims > 0
	fixed := k.info.Group
	if k.sig != nil {
		fixed = k.sig.Group
		if given && volume(&asked) > backend.MaxGroupSize {
			return asked, invalid("a group of %s has more than %d threads", s.group, backend.MaxGroupSize)
		}
	}

	switch {
	case fixed != [3]int{}:
		if given && asked != fixed {
			return asked, invalid("its source fixes groups of %s, and the launch asks for %s", extent{fixed, 3}, s.group)
		}
		if k.sig != nil {
			return fixed, k.admits(fixed)
		}
		asked = fixed
	case k.sig != nil && !k.sig.UsesGroups:
		if given && k.dev.info.GroupSize > 1 && k.admits(asked) == nil {
			return asked, nil
		}
		return k.freeGroup(&s.grid.size, usualTile), nil
	case !given && k.sig != nil:
		return asked, invalid("it uses groups, so the launch needs their shape: Grid(...).Group(...)")
	case !given:
		return k.dividingGroup(s.grid.size), nil
	}

	for axis, n := range s.grid.size {
		if n%asked[axis] != 0 && volume(&s.grid.size) > 0 {
			return asked, invalid("groups of %s do not divide a grid of %s", extent{asked, max(s.grid.dims, s.group.dims)}, s.grid)
		}
	}
	if k.sig != nil && k.sig.UsesSubgroups && volume(&asked)%subgroupSize != 0 {
		return asked, invalid("it uses subgroups, so a group needs a multiple of %d threads, not %d", subgroupSize, volume(&asked))
	}
	return asked, k.admits(asked)
}

const subgroupSize = 32

// admits checks a group shape against the device's limits.
func (k *Kernel) admits(group [3]int) error {
	info := &k.dev.info
	if volume(&group) <= k.info.MaxGroupSize &&
		group[0] <= info.MaxGroup[0] && group[1] <= info.MaxGroup[1] && group[2] <= info.MaxGroup[2] {
		return nil
	}
	return fmt.Errorf("%w: groups of %s, and %s runs this kernel in at most %d threads, within %s",
		ErrUnsupported, extent{group, 3}, info.ID, k.info.MaxGroupSize, extent{info.MaxGroup, 3})
}

// usualTile is the width of one memory transaction, which leaves the rest of a
// group to share rows.
const usualTile = 32

// freeGroup chooses groups for a kernel that cannot tell what they are. Some
// drivers compile a kernel again for each shape, so it chooses few.
func (k *Kernel) freeGroup(grid *[3]int, tileWidth int) [3]int {
	const smallGrid = 4096 // too few threads for idle ones to matter
	limit := &k.dev.info.MaxGroup
	left := 1 << (bits.Len(uint(max(min(k.dev.info.GroupSize, k.info.MaxGroupSize), 1))) - 1)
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
	left := max(min(k.dev.info.GroupSize, k.info.MaxGroupSize), 1)
	var group [3]int
	for axis, n := range grid {
		side := max(min(left, n, k.dev.info.MaxGroup[axis]), 1)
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
