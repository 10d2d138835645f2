package lockstep

import (
	"github.com/lockstep-go/lockstep/internal/runtime/launch"
)

// A Shape says which threads a launch runs, and perhaps how they are grouped.
type Shape struct{ shape launch.Shape }

// Grid returns a grid of threads with one, two or three sizes. If any is zero,
// a launch runs nothing.
func Grid(sizes ...int) (s Shape) {
	s.shape.SetGrid(sizes)
	return s
}

// Group returns the same grid, run in groups of the given sizes.
//
// A kernel that uses groups needs them to divide the grid, unless its directive
// fixes their shape. To other Go kernels they are only a hint.
func (s Shape) Group(sizes ...int) Shape { return Shape{s.shape.Group(sizes...)} }

// Sizes returns the sizes of the grid and of a group, which is zero if none was
// given. Axes that were left out have size 1. The error is for a shape that no
// kernel can be launched with.
func (s Shape) Sizes() (grid, group [3]int, err error) { return s.shape.Sizes() }

// String returns text such as "640x480 in groups of 16x16".
func (s Shape) String() string { return s.shape.String() }
