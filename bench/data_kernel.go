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

// agrees reports whether two words are the same or, as floats, differ by less
// than tolerance: relatively above 1, and absolutely below.
func agrees(a, b uint32, tolerance float32) bool {
	x, y := math.Float32frombits(a), math.Float32frombits(b)
	return a == b || kernel.Abs(x-y) < tolerance*max(1, kernel.Abs(x))
}

// A tally is what compare finds.
type tally struct {
	agreeing uint32 // counted, so that a comparison that did not run fails
	last     uint32 // the highest index that disagrees
}

//lockstep:kernel name=launchCompare
func compare(t kernel.Thread, total []tally, a, b []uint32, tolerance float32) {
	var mine tally
	for j := range wordsPerThread {
		if i := t.X() + j*t.SizeX(); i < len(a) {
			if agrees(a[i], b[i], tolerance) {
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
