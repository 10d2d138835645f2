package linalg

import "github.com/lockstep-go/lockstep/internal/job"

func requireShape[F Float](j *job.Job, name string, m Matrix[F], rows, cols int) {
	j.Require(m.rows == rows && m.cols == cols, "%s is %s, and must be %d×%d", name, m.shape(), rows, cols)
}

func requireSquare[F Float](j *job.Job, name string, m Matrix[F]) {
	j.Require(m.rows == m.cols, "%s is %s, and must be square", name, m.shape())
}

func requireApart[F Float](j *job.Job, dst Matrix[F], name string, m Matrix[F]) {
	j.Require(!overlap(dst, m), "dst overlaps %s", name)
}

// requireAlike checks an operand that is read element by element as dst is written.
func requireAlike[F Float](j *job.Job, dst Matrix[F], name string, m Matrix[F]) {
	requireShape(j, name, m, dst.rows, dst.cols)
	if !same(dst, m) {
		requireApart(j, dst, name, m)
	}
}

// same reports whether two matrices have each element in the same place, through whatever views.
func same[F Float](a, b Matrix[F]) bool {
	if a.data == b.data {
		return a.layout == b.layout
	}
	start := job.SameElement(a.data, a.origin, b.data, b.origin)
	a.origin = b.origin
	return start && a.layout == b.layout
}

// overlap reports whether two matrices may share an element. It is exact for
// blocks of one matrix, and otherwise goes by their first and last elements.
func overlap[F Float](a, b Matrix[F]) bool {
	if a.span() == 0 || b.span() == 0 {
		return false
	}
	if a, b = a.rowMajor(), b.rowMajor(); a.data == b.data && a.rowStep == b.rowStep {
		meet := func(p, m, q, n int) bool { return p < q+n && q < p+m }
		return meet(a.origin/a.rowStep, a.rows, b.origin/b.rowStep, b.rows) && meet(a.origin%a.rowStep, a.cols, b.origin%b.rowStep, b.cols)
	}
	// A buffer that cannot be sliced is refused by the launch.
	x, _ := a.data.Slice(a.origin, a.origin+a.span())
	y, _ := b.data.Slice(b.origin, b.origin+b.span())
	return x.Overlaps(y)
}

// rowMajor returns m or its transpose, whichever runs along its rows.
func (m Matrix[F]) rowMajor() Matrix[F] {
	if m.colStep > m.rowStep || m.colStep == m.rowStep && m.cols > m.rows {
		return m.T()
	}
	return m
}
