package main

import (
	"math"

	"github.com/lockstep-go/lockstep/kernel"
)

// uniform turns random words into the bits of floats between lo and hi.
//
//lockstep:kernel name=launchUniform
func uniform(t kernel.Thread, words []uint32, lo, hi float32) {
	words[t.X()] = math.Float32bits(lo + float32(words[t.X()])/(1<<32)*(hi-lo))
}

// inRange turns random words into integers from lo up to, but not including, hi.
//
//lockstep:kernel name=launchInRange
func inRange(t kernel.Thread, words []uint32, lo, hi int) {
	words[t.X()] = uint32(lo + int(words[t.X()])*(hi-lo)>>32)
}

// toHalves turns each random word into two float16s between -1 and 1.
//
//lockstep:kernel name=launchHalves
func toHalves(t kernel.Thread, words []uint32) {
	half := func(bits uint32) uint32 { return uint32(kernel.ToFloat16(float32(int16(bits)) / (1 << 15)).Bits()) }
	words[t.X()] = half(words[t.X()]) | half(words[t.X()]>>16)<<16
}

// solidify sets the top bit of each word whose low byte is not zero, and clears
// it in the rest.
//
//lockstep:kernel name=launchSolidify
func solidify(t kernel.Thread, words []uint32) {
	w := words[t.X()]
	words[t.X()] = w&^(1<<31) | min(w&0xff, 1)<<31
}

// stretch maps numbers between 0 and 1 to between lo and hi.
//
//lockstep:kernel name=launchStretch
func stretch[F kernel.Float](t kernel.Thread, x []F, lo, hi F) {
	x[t.X()] = lo + x[t.X()]*(hi-lo)
}

// dominate adds to the diagonal of a square matrix, and can mirror its lower triangle.
//
//lockstep:kernel name=launchDominate
func dominate[F kernel.Float](t kernel.Thread, a []F, diagonal F, mirror bool) {
	if i, j, n := t.Y(), t.X(), t.SizeX(); i == j {
		a[i*n+j] += diagonal
	} else if i < j && mirror {
		a[i*n+j] = a[j*n+i]
	}
}

// mirrorWithCross mirrors the lower triangle of a square matrix, and adds to each of its two diagonals.
//
//lockstep:kernel name=launchMirrorWithCross
func mirrorWithCross[F kernel.Float](t kernel.Thread, a []F, falling, rising F) {
	if i, j, n := t.Y(), t.X(), t.SizeX(); j <= i {
		v := a[i*n+j]
		if i == j {
			v += falling
		}
		if i+j == n-1 {
			v += rising
		}
		a[i*n+j], a[j*n+i] = v, v
	}
}

// transposeSquare transposes a square matrix in place.
//
//lockstep:kernel name=launchTransposeSquare
func transposeSquare[F kernel.Float](t kernel.Thread, a []F) {
	if i, j, n := t.Y(), t.X(), t.SizeX(); i < j {
		a[j*n+i], a[i*n+j] = a[i*n+j], a[j*n+i]
	}
}

// foldDown moves the upper triangle of a square matrix to the lower, and leaves zeros.
//
//lockstep:kernel name=launchFoldDown
func foldDown[F kernel.Float](t kernel.Thread, a []F) {
	if i, j, n := t.Y(), t.X(), t.SizeX(); i < j {
		a[j*n+i], a[i*n+j] = a[i*n+j], 0
	}
}

// within reports whether two floats differ by less than tolerance: relatively
// above 1, and absolutely below.
func within[F kernel.Float](x, y, tolerance F) bool {
	return kernel.Abs(x-y) < tolerance*max(1, kernel.Abs(x))
}

// A tally is what compare finds.
type tally struct {
	agreeing uint32 // counted, so that a comparison that did not run fails
	last     uint32 // the highest index that disagrees
}

// compare counts the words that are the same or, as float32s, within tolerance.
//
//lockstep:kernel name=launchCompare
func compare(t kernel.Thread, total []tally, a, b []uint32, tolerance float32) {
	count(t, total, len(a), func(i int) bool {
		return a[i] == b[i] || within(math.Float32frombits(a[i]), math.Float32frombits(b[i]), tolerance)
	})
}

// compareWide is compare for the halves of float64s. Their tolerance is smaller by their 29 more bits.
//
//lockstep:kernel name=launchCompareWide
func compareWide(t kernel.Thread, total []tally, a, b []uint32, tolerance float32) {
	count(t, total, len(a), func(i int) bool {
		x, y := uint64(a[i&^1])|uint64(a[i|1])<<32, uint64(b[i&^1])|uint64(b[i|1])<<32
		return x == y || within(math.Float64frombits(x), math.Float64frombits(y), float64(tolerance)/(1<<29))
	})
}

func count(t kernel.Thread, total []tally, words int, agrees func(i int) bool) {
	var mine tally
	for j := range wordsPerThread {
		if i := t.X() + j*t.SizeX(); i < words {
			if agrees(i) {
				mine.agreeing++
			} else {
				mine.last = uint32(i)
			}
		}
	}
	kernel.AtomicAdd(&total[0].agreeing, mine.agreeing)
	kernel.AtomicMax(&total[0].last, mine.last)
}

const wordsPerThread = 16
