package language

import "github.com/lockstep-go/lockstep/kernel"

// A compressed is a matrix in compressed rows.
type compressed[T number] struct {
	Rows   int
	starts []int32
	Cols   []uint16
	Vals   []T
}

func (m *compressed[T]) row(i int) (cols []uint16, vals []T) {
	lo, hi := m.starts[i], m.starts[i+1]
	return m.Cols[lo:hi], m.Vals[lo:hi]
}

//lockstep:kernel
func sparseProduct[T number](t kernel.Thread, y []T, a compressed[T], x []T) {
	if t.X() < a.Rows {
		cols, vals := a.row(t.X())
		for k, j := range cols {
			y[t.X()] += T(vals[k] * x[j])
		}
	}
}

type (
	swarm struct {
		At   [3][]int32
		Kind int8
		_    []int
		Step struct{ By [3]int16 }
		census
		Trail kernel.View2[int32]
	}
	census struct {
		Counts []uint32
		Weight uint32
	}
)

// moveSwarm chooses among the buffers of its argument at run time, and changes its copy.
//
//lockstep:kernel
func moveSwarm(t kernel.Thread, before uint8, s swarm, after int64) {
	i := t.X()
	axis := (i + int(before)) % 3
	s.At[axis][i] += int32(s.Step.By[axis]) * int32(s.Kind)
	if i%2 == 0 {
		s.At[0], s.At[1] = s.At[1], s.At[0]
	}
	s.Trail.Set(i, axis, s.At[0][i]+int32(after))
	kernel.AtomicAdd(&s.Counts[axis], s.Weight)
}

//lockstep:kernel
func blend[T number](t kernel.Thread, dst, a, b kernel.View2[T]) {
	y, x := t.Y(), t.X()
	dst.Set(y, x, a.At(y, x)+b.At(y, min(x+1, b.Len(1)-1)))
}

func total(v kernel.View1[int32]) (sum int) {
	for i := range v.Len() {
		sum = 3*sum + int(v.At(i))
	}
	return sum
}

// viewParts takes a view apart, along constant axes and along those from data.
//
//lockstep:kernel
func viewParts(t kernel.Thread, q kernel.View4[int32], in []int, out []results) {
	x, r := in[t.X()], &out[t.X()]
	n0, n1, n2, n3 := q.Dims()
	i, j, k, l := x%n0, x%n1, x%n2, t.X()%n3
	cube := q.Pick(1, j)
	plane := cube.Pick(0, i)
	r[0] = int(q.At(i, j, k, l))
	r[1] = int(cube.At(i, k, l) - *plane.Ptr(k, 0))
	r[2] = total(plane.Row(k))
	r[3] = total(plane.Col(l))
	r[4] = total(plane.T().Row(l).Slice(k, n2))
	r[5] = int(q.Transpose(0, 3).At(l, j, k, i))
	r[6] = total(plane.Slice(1, l, n3).Slice(0, k, n2).Row(0))
	r[7] = plane.Slice(0, n2, n2).Len(0) + cube.Slice(2, l, l).Len(1)
	axis := x % 4
	r[8] = q.Len(axis)
	r[9] = total(q.Pick(axis, 1).Pick(x%3, 1).Row(1))
	r[10] = int(q.Transpose(axis, t.X()%4).Slice(axis, 1, 2).At(0, 0, 0, 0))
	if x%2 == 0 {
		plane = cube.Transpose(0, 2).Pick(1, k)
	}
	r[11] = total(plane.Col(1))
}

// viewsOfArrays makes views of shared memory, a local array and a buffer.
//
//lockstep:kernel group=8,4
func viewsOfArrays(t kernel.Thread, dst []int32, src kernel.View2[int32]) {
	tile := kernel.NewStridedView2(kernel.Shared[[4 * 9]int32](t)[:], [2]int{4, 8}, [2]int{9, 1})
	var own [24]int32
	local := kernel.NewView3(own[:], 2, 3, 4)
	for round := range src.Len(1) / t.SizeX() {
		tile.Set(t.LocalY(), t.LocalX(), src.At(t.Y(), round*t.SizeX()+t.X()))
		t.Barrier()
		*local.Ptr(round%2, t.X()%3, t.Y()%4) += tile.T().At(7-t.LocalX(), 3-t.LocalY())
		t.Barrier()
	}
	out := kernel.NewView4(dst, t.SizeY(), t.SizeX(), 2, 2).Pick(0, t.Y()).Pick(0, t.X())
	out.Set(1, 0, own[t.X()%3*4+t.Y()%4])
	out.Set(0, 1, local.At(1, t.X()%3, t.Y()%4))
}

const viewForms = 16

// badViews faults for some x, though most of those would stay inside the buffer.
//
//lockstep:kernel
func badViews(t kernel.Thread, form int, in []int, q kernel.View4[int32], data, out []int32) {
	x, m := in[t.X()], q.Pick(0, 1).Pick(0, 1)
	var v int32
	switch form {
	case 0:
		v = q.At(x, 0, 0, 0)
	case 1:
		v = q.At(0, x, 0, 0)
	case 2:
		v = m.At(x, 0)
	case 3:
		v = *m.Ptr(0, x)
	case 4:
		v = m.Row(x).At(0)
	case 5:
		v = m.Col(0).At(x)
	case 6:
		v = m.Slice(1, 0, x).At(0, 0)
	case 7:
		v = m.Slice(0, x, 4).At(0, 0)
	case 8:
		v = q.Pick(2, x).At(0, 0, 0)
	case 9:
		v = int32(q.Len(x))
	case 10:
		v = q.Transpose(0, x).At(0, 0, 0, 0)
	case 11:
		v = q.Pick(x, 4).At(0, 0, 0)
	case 12:
		v = kernel.NewView2(data, x, 4).At(0, 3)
	case 13:
		v = kernel.NewStridedView2(data, [2]int{5, 2}, [2]int{x, 1}).At(4, 1)
	case 14:
		v = kernel.NewView3(data, 1, x, x).At(0, 0, 0)
	case 15:
		if x > 3 {
			m = kernel.View2[int32]{}
		}
		v = m.At(0, 0)
	}
	out[t.X()] = v
}
