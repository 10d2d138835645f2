package cluster

import (
	"context"
	"fmt"
	"slices"
)

// Axes holds a number for each axis of a [Grid]. Cells that differ in the last are neighbours in memory.
type Axes interface{ [1]int | [2]int | [3]int }

// A Grid is a box of cells that is cut along its axes into a part for each rank.
type Grid[A Axes] struct{ layout *layout }

// A GridOption is a setting for [NewGrid].
type GridOption func(*gridSettings)

type gridSettings struct {
	halo, periodic, ranks []int
	lengths               map[int][]int
}

// Halo surrounds each part with so many cells, for copies of its neighbours': one width for
// all axes, or one for each. A width is at most 16, or the axis's length if that is more.
func Halo(widths ...int) GridOption { return func(s *gridSettings) { s.halo = slices.Clone(widths) } }

// Periodic joins the two ends of some axes, so that the halo at each has the cells at the other.
func Periodic(axes ...int) GridOption {
	return func(s *gridSettings) { s.periodic = append(s.periodic, axes...) }
}

// Parts says into how many parts each axis is cut, or zero for any number. Their product is the
// number of ranks. By default the cuts are those that leave the least halo.
func Parts(counts ...int) GridOption { return func(s *gridSettings) { s.ranks = slices.Clone(counts) } }

// Lengths gives the length of each part along an axis. By default they differ by at most one.
func Lengths(axis int, lengths ...int) GridOption {
	return func(s *gridSettings) { s.lengths[axis] = slices.Clone(lengths) }
}

// NewGrid returns a grid with up to 2⁴⁴ cells. It is collective, and the arguments must be the
// same on all ranks. The ranks follow one another along the last axis first.
func NewGrid[A Axes](ctx context.Context, c *Comm, size A, opts ...GridOption) (*Grid[A], error) {
	settings := gridSettings{lengths: map[int][]int{}}
	for _, opt := range opts {
		if opt != nil {
			opt(&settings)
		}
	}
	lengths := make([]int, len(size))
	for i := range lengths {
		lengths[i] = size[i]
	}
	var l *layout
	err := c.collective(ctx, nil, "NewGrid", "", func(k *call) {
		if l = newLayout(k, lengths, settings); k.OK() {
			k.what += " " + l.text
			k.agree()
		}
	})
	if err != nil {
		return nil, err
	}
	return &Grid[A]{l}, nil
}

// axes returns a number for each of the grid's own axes, or zeros for a nil grid.
func (g *Grid[A]) axes(of func(*layout) vector) (a A) {
	if g == nil || g.layout == nil {
		return a
	}
	return trim[A](of(g.layout))
}

// trim drops the axes that a layout has added.
func trim[A Axes](v vector) (a A) {
	for i := range len(a) {
		a[i] = v[len(v)-len(a)+i]
	}
	return a
}

// Size returns the lengths of the whole grid.
func (g *Grid[A]) Size() A { return g.axes(func(l *layout) vector { return l.size }) }

// Part returns the first cell of this rank's part, and its lengths without the halo.
func (g *Grid[A]) Part() (origin, size A) {
	return g.axes(func(l *layout) vector { return l.ours.origin }), g.axes(func(l *layout) vector { return l.ours.size })
}

// String describes the grid and its cuts.
func (g *Grid[A]) String() string {
	if g == nil || g.layout == nil {
		return "no grid"
	}
	return fmt.Sprintf("%v in %v parts", g.Size(), g.axes(func(l *layout) vector { return l.parts }))
}
