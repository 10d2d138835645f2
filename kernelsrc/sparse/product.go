package sparse

import (
	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/internal/job"
	"github.com/lockstep-go/lockstep/kernelsrc/linalg"
)

// MulVec sets dst to the product of a and x. The two vectors must not overlap.
//
// The order: a row's products are rounded, and cut into chains of 32 by ascending
// column. Each chain is added up in order from +0, so a short row has the bits of a
// plain loop. The chains' sums are added pairwise: neighbours first, then pairs of
// pairs, with a value that has no partner passed on.
//
// Scratch: at most one element for every 128 entries, of the rows with more than 256.
func MulVec[F Float](s *lockstep.Stream, dst *lockstep.Buffer[F], a Matrix[F], x *lockstep.Buffer[F]) error {
	return job.Run("sparse.MulVec", s, func(j *job.Job) {
		if requireMatrix(j, a) && requireVector(j, "dst", dst, a, a.rows) && requireVector(j, "x", x, a, a.cols) &&
			j.Require(!dst.Overlaps(x), "dst overlaps x") && j.Require(!dst.Overlaps(a.data.values), "dst overlaps a") {
			mulVec(j, dst, a, x, vectorPartials(j, a))
		}
	})
}

// Mul sets dst to the product of a and the dense b, which it must not overlap. Each
// column has the bits that [MulVec] gives. It is quickest if neither is a transposed view.
//
// Scratch: that of MulVec, for each column.
func Mul[F Float](s *lockstep.Stream, dst linalg.Matrix[F], a Matrix[F], b linalg.Matrix[F]) error {
	return job.Run("sparse.Mul", s, func(j *job.Job) {
		c, x := dst.View(), b.View()
		rows, cols := dst.Dims()
		inner, width := b.Dims()
		requireMatrix(j, a)
		j.Require(c.Buffer() != nil && x.Buffer() != nil, "dst or b is the zero Matrix")
		j.Require(inner == a.cols, "a is %d×%d and b is %d×%d", a.rows, a.cols, inner, width)
		j.Require(rows == a.rows && cols == width, "dst is %d×%d, and must be %d×%d", rows, cols, a.rows, width)
		j.Require(!overlap(dst, b), "dst overlaps b")
		switch {
		case !j.Require(!c.Buffer().Overlaps(a.data.values), "dst overlaps a"):
		case cols == 1 && c.Buffer().Len() == rows && x.Buffer().Len() == inner:
			mulVec(j, c.Buffer(), a, x.Buffer(), vectorPartials(j, a))
		default:
			mulDense(j, c, a, x)
		}
	})
}

func requireVector[F Float](j *job.Job, name string, v *lockstep.Buffer[F], a Matrix[F], n int) bool {
	return j.Require(v != nil, "%s is nil", name) &&
		j.Require(v.Len() == n, "a is %d×%d, so %s must have %d elements, not %d", a.rows, a.cols, name, n, v.Len())
}

// overlap reports whether two dense matrices may share an element. Blocks that stand
// side by side in one matrix do not.
func overlap[F Float](a, b linalg.Matrix[F]) bool {
	type stripe struct {
		data          *lockstep.Buffer[F]
		pitch, lo, hi int
	}
	stripeOf := func(m linalg.Matrix[F]) stripe {
		if _, _, rowStep, colStep := m.Buffer(); colStep > rowStep {
			m = m.T()
		}
		data, origin, pitch, _ := m.Buffer()
		_, cols := m.Dims()
		lo := origin % max(pitch, 1)
		return stripe{data, pitch, lo, lo + cols}
	}
	if p, q := stripeOf(a), stripeOf(b); p.data == q.data && p.pitch == q.pitch && max(p.hi, q.hi) <= p.pitch && (p.hi <= q.lo || q.hi <= p.lo) {
		return false
	}
	return a.View().Buffer().Overlaps(b.View().Buffer())
}

// vectorPartials returns the scratch memory that [mulVec] needs.
func vectorPartials[F Float](j *job.Job, a Matrix[F]) *lockstep.Buffer[F] {
	return job.Uninitialized[F](j, a.plan.vectorTree().partials)
}

func (p *plan) vectorTree() tree {
	if p.tiles != nil {
		return p.tileTree
	}
	return p.threadTree
}

// segments returns a matrix whose rows are the segments of the long rows of m.
func (m Matrix[F]) segments() (data csrBuffers[F], ends *lockstep.Buffer[int32]) {
	data = m.data
	data.starts = m.plan.segmentStarts
	return data, m.plan.segmentEnds
}

func mulVec[F Float](j *job.Job, y *lockstep.Buffer[F], a Matrix[F], x, partials *lockstep.Buffer[F]) {
	switch p := a.plan; {
	case !j.OK():
	case p.tiles != nil:
		j.Note(launchVectorByTiles(j.Stream, lockstep.Grid(p.tiles.Len()*groupSize), y, partials, p.tiles, p.chains, a.data.columns, a.data.values, x))
	default:
		if segments, ends := a.segments(); j.Note(launchVectorByThreads(j.Stream, lockstep.Grid(a.rows), y, a.data, p.ends, x)) && ends.Len() > 0 {
			j.Note(launchVectorByThreads(j.Stream, lockstep.Grid(ends.Len()), partials, segments, ends, x))
		}
	}
	if t := a.plan.vectorTree(); t.partials > 0 {
		addUp(j, t, packed(j, y, a.rows, 1), packed(j, partials, t.partials, 1))
	}
}

func mulDense[F Float](j *job.Job, c lockstep.View2[F], a Matrix[F], b lockstep.View2[F]) {
	cols, t := c.Dims()[1], a.plan.threadTree
	if !j.Note(launchDenseByThreads(j.Stream, lockstep.Grid(cols, a.rows), c, a.data, a.plan.ends, b)) || t.partials == 0 {
		return
	}
	segments, ends := a.segments()
	if partials := packed(j, job.Uninitialized[F](j, t.partials*cols), t.partials, cols); j.OK() {
		j.Note(launchDenseByThreads(j.Stream, lockstep.Grid(cols, ends.Len()), partials, segments, ends, b))
		addUp(j, t, c, partials)
	}
}

// addUp sets the long rows of c from their segments' sums.
func addUp[F Float](j *job.Job, t tree, c, partials lockstep.View2[F]) {
	for _, runs := range t.rounds {
		if j.OK() {
			j.Note(launchAddPartials(j.Stream, lockstep.Grid(c.Dims()[1], runs.Len()), c, partials, runs))
		}
	}
}

func packed[F Float](j *job.Job, b *lockstep.Buffer[F], rows, cols int) lockstep.View2[F] {
	v, err := lockstep.NewView2(b, rows, cols)
	j.Note(err)
	return v
}
