package kerneltest

import (
	"fmt"
	"iter"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/backend"
)

// A point is a position or a size in three dimensions.
type point = [3]int

// A layout is a checked shape.
type layout struct {
	grid    point // as given
	grouped bool
	group   point // one thread unless grouped
	groups  point
}

func newLayout(s lockstep.Shape) (l layout, err error) {
	if l.grid, l.group, err = s.Sizes(); err != nil {
		return l, err
	}
	if l.grouped = l.group != (point{}); !l.grouped {
		l.group = point{1, 1, 1}
	}
	threads := 1
	for i, side := range l.group {
		if side > backend.MaxGroupSize/threads {
			return l, fmt.Errorf("%w: %s has more than %d threads in a group", lockstep.ErrArgument, s, backend.MaxGroupSize)
		}
		threads *= side
		l.groups[i] = (l.grid[i] + side - 1) / side
	}
	return l, nil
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
