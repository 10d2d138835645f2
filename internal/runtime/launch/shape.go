package launch

import (
	"math/bits"
	"strconv"
	"strings"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/runtime/errs"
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

func (e *extent) set(sizes []int) {
	e.size, e.dims = [3]int{1, 1, 1}, len(sizes)
	if e.dims == 0 {
		e.dims = -1
	}
	for axis := range min(len(sizes), len(e.size)) {
		e.size[axis] = sizes[axis]
	}
}

// SetGrid sets the sizes of the grid of threads.
func (s *Shape) SetGrid(sizes []int) { s.grid.set(sizes) }

// Group returns the same grid, run in groups of the given sizes.
func (s Shape) Group(sizes ...int) Shape {
	s.group.set(sizes)
	return s
}

// Sizes returns the sizes of the grid and of a group, and what is wrong with them.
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
	over, area := bits.Mul64(uint64(size[0]), uint64(size[1]))
	hi, n := bits.Mul64(area, uint64(size[2]))
	if (over != 0 && size[2] != 0) || hi != 0 {
		return backend.MaxThreads + 1
	}
	return int(min(n, backend.MaxThreads+1))
}

func (s *Shape) empty() bool {
	return s.grid.size[0] == 0 || s.grid.size[1] == 0 || s.grid.size[2] == 0
}

// check makes the checks that depend on neither the kernel nor the device.
func (s *Shape) check() error {
	grid, group := &s.grid.size, &s.group.size
	switch {
	case s.grid.dims < 1 || s.grid.dims > 3:
		return errs.Invalid("a grid has 1 to 3 sizes, not %d", max(s.grid.dims, 0))
	case s.group.dims < 0 || s.group.dims > 3:
		return errs.Invalid("a group has 1 to 3 sizes, not %d", max(s.group.dims, 0))
	case grid[0]|grid[1]|grid[2] < 0:
		return errs.Invalid("a grid of negative size %s", s.grid)
	case volume(grid) > backend.MaxThreads:
		return errs.Invalid("a grid of %s has more than %d threads", s.grid, backend.MaxThreads)
	case s.group.dims > 0 && min(group[0], group[1], group[2]) < 1:
		return errs.Invalid("a group of %s has no threads", s.group)
	}
	return nil
}

// quotient is n/d for an n that is not negative. Most divisors are powers of two, and
// a division takes as long as the rest of a launch's arithmetic.
func quotient(n, d int) int {
	if d&(d-1) == 0 {
		return n >> bits.TrailingZeros(uint(d))
	}
	return n / d
}

// pieces returns n/d rounded up, for the same n and d as [quotient].
func pieces(n, d int) int {
	if d == 1 {
		return n
	}
	return quotient(n+d-1, d)
}
