package fft

import (
	"math/bits"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/internal/job"
)

func forward[F Float]() direction[F] { return direction[F]{1, 1} }
func inverse[F Float]() direction[F] { return direction[F]{-1, 1} }

func (d direction[F]) inverse() bool { return d.sign < 0 }

// newAxis prepares the transform along an axis with a length and a stride. The
// operation's dst is either its src or apart from it.
func newAxis[F Float](b *builder, n, inner int) operation[F] {
	switch radices, ok := radices(n); {
	case n == 1:
		return func(j *job.Job, dst, src *numbers[F], _ direction[F]) {
			if j.OK() && !dst.Overlaps(src) {
				j.Note(lockstep.Copy(j.Stream, dst, src))
			}
		}
	case !ok:
		return bluestein[F](b, n, inner)
	case b.lanes > 0:
		return byLanes[F](b, newCircle(n), radices, inner)
	default:
		return byTiles[F](b, newCircle(n), radices, inner).plain()
	}
}

// paddedLength returns that of the convolution in [bluestein]: the least that is
// at least 2n-2, and is 4, 5 or 6 times a power of two.
func paddedLength(n int) int {
	unit := 1 << (bits.Len(uint(2*n-2)) - 3)
	times := job.Pieces(2*n-2, unit)
	if times == 7 {
		times = 8
	}
	return times * unit
}

// bluestein turns a transform of any length into a convolution with a chirp.
func bluestein[F Float](b *builder, n, inner int) operation[F] {
	m, c := paddedLength(n), newCircle(2*n)
	chirpAt := func(k int) number[F] { return root[F](c, k*k%(2*n)) }
	chirp := uploadEach(b, n, chirpAt)
	filter := uploadEach(b, m, func(k int) (x number[F]) {
		if k = min(k, m-k); k < n {
			x = chirpAt(k)
			x.im = -x.im
		}
		return x
	})
	padded := paddedAxis[F](b, m, inner)
	toSpectrum := padded.plain()
	if inner > 1 {
		toSpectrum = newAxis[F](b, m, 1)
	}
	toSpectrum(b.Job, filter, filter, direction[F]{1, F(1 / float64(m))})
	back := padded(modulationBuffers[F]{filter, forward[F]()})

	return func(j *job.Job, dst, src *numbers[F], d direction[F]) {
		j.Scope(func() {
			work := job.Uninitialized[number[F]](j, src.Len()/n*m)
			padded(modulationBuffers[F]{chirp, d})(j, work, src, forward[F]())
			back(j, work, work, inverse[F]())
			multiply(j, dst, work, modulationBuffers[F]{chirp, forward[F]()}, n, m, inner, d)
		})
	}
}

// paddedAxis prepares the transforms of [bluestein]. A GPU modulates in their first pass, which saves
// a trip through memory. Other devices take a launch for that.
func paddedAxis[F Float](b *builder, n, inner int) modulable[F] {
	if b.lanes == 0 && !b.fewBuilds {
		radices, _ := radices(n)
		return byTiles[F](b, newCircle(n), radices, inner)
	}
	plain := newAxis[F](b, n, inner)
	return func(m modulationBuffers[F]) operation[F] {
		if m.factors == nil {
			return plain
		}
		return func(j *job.Job, dst, src *numbers[F], d direction[F]) {
			multiply(j, dst, src, m, n, m.factors.Len(), inner, forward[F]())
			plain(j, dst, dst, d)
		}
	}
}

// multiply launches modulate.
func multiply[F Float](j *job.Job, dst, src *numbers[F], m modulationBuffers[F], dstLength, srcLength, inner int, out direction[F]) {
	outer := dst.Len() / (dstLength * inner)
	grid := lockstep.Grid(dstLength, outer)
	if inner > 1 {
		grid = lockstep.Grid(inner, dstLength, outer)
	}
	if j.OK() {
		j.Note(launchModulate(j.Stream, grid, dst, src, m.factors, dstLength, srcLength, inner, m.in, out))
	}
}

// A realAxis transforms rows of real numbers to half spectra and back. Each dst is apart from its src.
type realAxis[F Float] struct {
	n       int
	complex operation[F] // of the row's pairs, or if n is odd of the whole row
	roots   *numbers[F]
}

func newRealAxis[F Float](b *builder, n int) realAxis[F] {
	if n%2 == 1 {
		return realAxis[F]{n, newAxis[F](b, n, 1), nil}
	}
	c := newCircle(n)
	return realAxis[F]{n, newAxis[F](b, n/2, 1), uploadEach(b, n/2, func(k int) number[F] { return root[F](c, k) })}
}

func (a realAxis[F]) forward(j *job.Job, dst *numbers[F], src *lockstep.Buffer[F], scale F) {
	rows, half := src.Len()/a.n, a.n/2
	if a.n%2 == 1 {
		a.runOdd(j, job.As[F](j, dst), src, rows, direction[F]{1, scale})
		return
	}
	j.Scope(func() {
		work := job.Uninitialized[number[F]](j, rows*half+1)
		if a.complex(j, job.Slice(j, work, 0, rows*half), job.As[number[F]](j, src), forward[F]()); j.OK() {
			j.Note(launchUntangle(j.Stream, lockstep.Grid(half, rows), dst, work, a.roots, half, scale))
		}
	})
}

func (a realAxis[F]) inverse(j *job.Job, dst *lockstep.Buffer[F], src *numbers[F], scale F) {
	rows, half := dst.Len()/a.n, a.n/2
	if a.n%2 == 1 {
		a.runOdd(j, dst, job.As[F](j, src), rows, direction[F]{-1, scale})
		return
	}
	if pairs := job.As[number[F]](j, dst); j.OK() {
		j.Note(launchTangle(j.Stream, lockstep.Grid(half, rows), pairs, src, a.roots, half, scale))
		a.complex(j, pairs, pairs, inverse[F]())
	}
}

// runOdd transforms each row as a complex one. Two rows could share a transform, but
// their results would then depend on each other.
func (a realAxis[F]) runOdd(j *job.Job, dst, src *lockstep.Buffer[F], rows int, d direction[F]) {
	kept := a.n/2 + 1
	if d.inverse() {
		kept = a.n
	}
	j.Scope(func() {
		work := job.Uninitialized[number[F]](j, rows*a.n)
		if j.OK() {
			j.Note(launchExpand(j.Stream, lockstep.Grid(a.n, rows), work, src, a.n, d.inverse()))
		}
		if a.complex(j, work, work, d); j.OK() {
			j.Note(launchContract(j.Stream, lockstep.Grid(kept, rows), dst, work, a.n, !d.inverse()))
		}
	})
}
