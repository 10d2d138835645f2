package parallel

import "github.com/lockstep-go/lockstep/kernel"

const (
	sideLevels = 4
	side       = 1 << sideLevels // of the square that a group's threads fill
)

// A line is a Fenwick tree of up to side values, which stand from index 1.
type line[T any] [side + 1]T

// upsweep turns 2^levels values into nodes, and returns the root. Node i combines,
// pairwise, the values that end at i and are as many as the lowest set bit of i.
func (l *line[T]) upsweep(levels int, op func(a, b T) T) T {
	for level := range levels {
		for i := 2; i <= 1<<levels; i += 2 {
			if half := 1 << level; i&(2*half-1) == 0 {
				l[i] = op(l[i-half], l[i])
			}
		}
	}
	return l[1<<levels]
}

// downsweep turns each node but the root into start and the values up to it, combined.
func (l *line[T]) downsweep(levels int, start T, op func(a, b T) T) {
	l[0] = start
	for i := 1; i < 1<<levels; i++ {
		l[i] = op(l[i&(i-1)], l[i])
	}
}

// A tree combines one value from each thread, in shared memory. It has the order
// of a [Group], but knows the group's size and so needs no shuffles, each of which
// is a barrier in OpenCL.
//
// The values fill a square of lines, whose odd length avoids bank conflicts.
// The first column is a line too, of the rows' results.
type tree[T any] [side + 1]line[T]

// reduceRows leaves the root of row i at index i+1 of the first column.
func (r *tree[T]) reduceRows(t kernel.Thread, v T, op func(a, b T) T) {
	me := t.LocalX()
	r[me/side][me%side+1] = v
	t.Barrier()
	if me < side {
		row := r.row(me)
		r[me+1][0] = row.upsweep(sideLevels, op)
	}
	t.Barrier()
}

func (r *tree[T]) row(i int) (l line[T]) {
	for k := range side {
		l[k+1] = r[i][k+1]
	}
	return l
}

func (r *tree[T]) column() (l line[T]) {
	for i := range side {
		l[i+1] = r[i+1][0]
	}
	return l
}

// scan is [Group.Scan]. It also returns the next thread's before, which for the
// last thread is total. A barrier must stand between two calls.
func (r *tree[T]) scan(t kernel.Thread, v, start T, op func(a, b T) T) (before, after, total T) {
	me := t.LocalX()
	if r.reduceRows(t, v, op); me == 0 {
		column := r.column()
		column.upsweep(sideLevels, op)
		column.downsweep(sideLevels, start, op)
		for i := range column {
			r[i][0] = column[i]
		}
	}
	t.Barrier()
	if me < side {
		row := r.row(me)
		row.upsweep(sideLevels, op)
		row.downsweep(sideLevels, r[me][0], op)
		row[side] = r[me+1][0]
		for k := range side {
			r[me][k+1] = row[k+1]
		}
	}
	t.Barrier()
	return r[me/side][me%side], r[me/side][me%side+1], r[side][0]
}

// reduceInto sets the group's element of dst to what [Group.Reduce] would return.
func reduceInto[T any](t kernel.Thread, dst []T, v T, op func(a, b T) T) {
	kernel.Shared[tree[T]](t).reduce(t, v, op, func(total T) { dst[t.GroupX()] = total })
}

// reduce has thread 0 use what [Group.Reduce] would return. Calls need no barrier between them.
func (r *tree[T]) reduce(t kernel.Thread, v T, op func(a, b T) T, use func(total T)) {
	if r.reduceRows(t, v, op); t.LocalX() == 0 {
		column := r.column()
		use(column.upsweep(sideLevels, op))
	}
}
