package kerneltest

import (
	"errors"
	"fmt"
	"iter"

	"github.com/lockstep-go/lockstep/backend"
)

// ErrShape is wrapped by the error for a grid or group that no device accepts.
var ErrShape = errors.New("kerneltest: bad launch shape")

// A Shape is a grid of threads, and perhaps its division into groups.
type Shape struct {
	grid, group    []int
	grouped, fixed bool
}

// Grid returns a grid with one to three sides.
func Grid(sides ...int) Shape { return Shape{grid: sides} }

// Group returns s divided into groups of the given shape, which must divide
// the grid. A kernel that uses groups needs it, or [Shape.FixedGroup].
func (s Shape) Group(sides ...int) Shape {
	return Shape{grid: s.grid, group: sides, grouped: true}
}

// FixedGroup stands for a kernel's group= directive. It is like [Shape.Group],
// but rounds the grid up to whole groups.
func (s Shape) FixedGroup(sides ...int) Shape {
	return Shape{grid: s.grid, group: sides, grouped: true, fixed: true}
}

// A point is a position or a size in three dimensions.
type point = [3]int

// A layout is a checked Shape.
type layout struct {
	grid   point // as given
	group  point // one thread if the shape has no groups
	groups point
}

func (s Shape) layout() (layout, error) {
	l := layout{group: point{1, 1, 1}}
	var err error
	if l.grid, err = box("grid", s.grid, 0, backend.MaxThreads); err != nil {
		return l, err
	}
	if s.grouped {
		if l.group, err = box("group", s.group, 1, backend.MaxGroupSize); err != nil {
			return l, err
		}
	}
	for i, side := range l.group {
		if l.grid[i]%side != 0 && !s.fixed {
			return l, fmt.Errorf("%w: group %v does not divide grid %v", ErrShape, s.group, s.grid)
		}
		l.groups[i] = (l.grid[i] + side - 1) / side
	}
	return l, nil
}

// box checks the sides of a grid or group, and pads them with ones.
func box(what string, sides []int, minSide, maxThreads int) (point, error) {
	p := point{1, 1, 1}
	if len(sides) < 1 || len(sides) > len(p) {
		return p, fmt.Errorf("%w: %s %v must have 1 to 3 sides", ErrShape, what, sides)
	}
	copy(p[:], sides)
	if min(p[0], p[1], p[2]) < minSide {
		return p, fmt.Errorf("%w: %s %v has a side below %d", ErrShape, what, sides, minSide)
	}
	if float64(p[0])*float64(p[1])*float64(p[2]) > float64(maxThreads) {
		return p, fmt.Errorf("%w: %s %v has more than %d threads", ErrShape, what, sides, maxThreads)
	}
	return p, nil
}

// points yields the positions within size, x fastest.
func points(size point) iter.Seq[point] {
	return func(yield func(point) bool) {
		for i := range size[0] * size[1] * size[2] {
			if !yield(point{i % size[0], i / size[0] % size[1], i / size[0] / size[1]}) {
				return
			}
		}
	}
}

// before reports whether a comes before b among the points of a grid.
func before(a, b point) bool {
	for i := 2; i >= 0; i-- {
		if a[i] != b[i] {
			return a[i] < b[i]
		}
	}
	return false
}
