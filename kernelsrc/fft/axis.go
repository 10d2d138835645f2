package fft

import (
	"math/bits"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/internal/job"
)

func forward[F Float]() direction[F] { return direction[F]{1, 1} }
func inverse[F Float]() direction[F] { return direction[F]{-1, 1} }

func (d direction[F]) inverse() bool { return d.sign < 0 }

// An axis is the transform along one.
type axis[F Float] struct {
	run operation[F] // its dst is either its src or apart from it
	// Specialised kernels, if there are any, do the passes over buffers of at least worthwhile numbers.
	specialised tileSchedule[F]
	worthwhile  int
}

// newAxis prepares the transform along an axis with a length and a stride.
func newAxis[F Float](b *builder, n, inner int) (a axis[F]) {
	switch radices, ok := radices(n); {
	case n == 1:
		a.run = func(j *job.Job, dst, src *numbers[F], _ direction[F]) {
			if j.OK() && !dst.Overlaps(src) {
				j.Note(lockstep.Copy(j.Stream, dst, src))
			}
		}
	case !ok:
		a.run = bluestein[F](b, n, inner)
	case b.lanes > 0:
		a.run = byLanes[F](b, newCircle(n), radices, inner)
	case b.worthBuilding == never:
		a.run = byTiles[F](b, newCircle(n), radices, inner, false).operation
	default:
		// A program that tries many short lengths should not wait for a build at each. Those that
		// paddedLength returns are few, and include the powers of two.
		if inner > 1 || n < 128 || n>>bits.TrailingZeros(uint(n)) > 5 {
			a.worthwhile = b.worthBuilding
		}
		c := newCircle(n)
		a.specialised = byTiles[F](b, c, radices, inner, true)
		if a.run = a.specialised.operation; n*inner < a.worthwhile {
			a.run = bySize(a.worthwhile, byTiles[F](b, c, radices, inner, false).operation, a.run)
		}
	}
	return a
}

// An end is a buffer of parts that a transform starts from or ends in, and the step between the two.
type end[F Float] struct {
	parts *lockstep.Buffer[F]
	kind  int
	stepBuffers[F]
	alone func() // queues the step by itself, to or from the transform's buffer
}

func plainEnd[F Float](j *job.Job, b *numbers[F]) end[F] { return end[F]{parts: job.As[F](j, b)} }

// between does the transform with a step at either end, unless that is plain. Work is the transform's
// buffer, and so that of a plain to. Specialised passes do the steps too, which saves trips through memory.
func (a axis[F]) between(j *job.Job, work *numbers[F], to, from end[F], d direction[F]) {
	fused := a.specialised != nil && work.Len() >= a.worthwhile
	last := to
	if !fused || to.kind == untangled && len(a.specialised) > 1 { // for which a group needs whole rows
		last = plainEnd(j, work)
	}
	switch {
	case !j.OK():
	case fused:
		a.specialised.run(j, work, last, from, d)
	case from.kind == plain:
		a.run(j, work, job.As[number[F]](j, from.parts), d)
	default:
		from.alone()
		a.run(j, work, work, d)
	}
	if last.kind != to.kind && j.OK() {
		to.alone()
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
	padded := newAxis[F](b, m, inner)
	toSpectrum := padded
	if inner > 1 {
		toSpectrum = newAxis[F](b, m, 1)
	}
	toSpectrum.run(b.Job, filter, filter, direction[F]{1, F(1 / float64(m))})

	return func(j *job.Job, dst, src *numbers[F], d direction[F]) {
		j.Scope(func() {
			work, none := job.Uninitialized[number[F]](j, src.Len()/n*m), forward[F]()
			modulation := func(b, factors *numbers[F], by direction[F], alone func()) end[F] {
				return end[F]{job.As[F](j, b), modulated, stepBuffers[F]{factors, by}, alone}
			}
			first := modulation(src, chirp, d, func() { multiply(j, work, src, chirp, m, n, inner, d, none) })
			middle := modulation(work, filter, none, func() { multiply(j, work, work, filter, m, m, inner, none, none) })
			last := modulation(dst, chirp, d, func() { multiply(j, dst, work, chirp, n, m, inner, none, d) })
			padded.between(j, work, plainEnd(j, work), first, none)
			padded.between(j, work, last, middle, inverse[F]())
		})
	}
}

// multiply launches modulate.
func multiply[F Float](j *job.Job, dst, src, factors *numbers[F], dstLength, srcLength, inner int, in, out direction[F]) {
	outer := dst.Len() / (dstLength * inner)
	grid := lockstep.Grid(dstLength, outer)
	if inner > 1 {
		grid = lockstep.Grid(inner, dstLength, outer)
	}
	j.Note(launchModulate(j.Stream, grid, dst, src, factors, dstLength, srcLength, inner, in, out))
}

// A realAxis transforms rows of real numbers to half spectra and back. Each dst is apart from its src.
type realAxis[F Float] struct {
	n       int
	complex axis[F] // of the row's pairs, or if n is odd of the whole row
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
		to := end[F]{job.As[F](j, dst), untangled, stepBuffers[F]{a.roots, direction[F]{1, scale}}, func() {
			j.Note(launchUntangle(j.Stream, lockstep.Grid(half, rows), dst, work, a.roots, half, scale))
		}}
		a.complex.between(j, job.Slice(j, work, 0, rows*half), to, end[F]{parts: src}, forward[F]())
	})
}

func (a realAxis[F]) inverse(j *job.Job, dst *lockstep.Buffer[F], src *numbers[F], scale F) {
	rows, half := dst.Len()/a.n, a.n/2
	if a.n%2 == 1 {
		a.runOdd(j, dst, job.As[F](j, src), rows, direction[F]{-1, scale})
		return
	}
	pairs := job.As[number[F]](j, dst)
	from := end[F]{job.As[F](j, src), untangled, stepBuffers[F]{a.roots, direction[F]{-1, scale}}, func() {
		j.Note(launchTangle(j.Stream, lockstep.Grid(half, rows), pairs, src, a.roots, half, scale))
	}}
	a.complex.between(j, pairs, end[F]{parts: dst}, from, inverse[F]())
}

// runOdd transforms each row as a complex one. Two rows could share a transform, but
// their results would then depend on each other.
func (a realAxis[F]) runOdd(j *job.Job, dst, src *lockstep.Buffer[F], rows int, d direction[F]) {
	first, last, kept := reals, halved, a.n/2+1
	if d.inverse() {
		first, last, kept = halved, reals, a.n
	}
	j.Scope(func() {
		work := job.Uninitialized[number[F]](j, rows*a.n)
		from := end[F]{parts: src, kind: first, alone: func() { j.Note(launchExpand(j.Stream, lockstep.Grid(a.n, rows), work, src, a.n, d.inverse())) }}
		to := end[F]{parts: dst, kind: last, alone: func() { j.Note(launchContract(j.Stream, lockstep.Grid(kept, rows), dst, work, a.n, !d.inverse())) }}
		a.complex.between(j, work, to, from, d)
	})
}
