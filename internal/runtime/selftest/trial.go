package selftest

import (
	"encoding/binary"
	"math"
	"math/rand/v2"

	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/kernel"
)

// trialCount is how many trials a test makes.
const trialCount = 64

// trials returns the bytes of some trials, before and after plain loops have done them.
// The operands of trial n come from left, right and sum, and step adds one term to a sum.
func trials[F kernel.TileFactor, S kernel.TileSum](left, right func(n int) F, sum func(n int) S, step func(a, b F, c S) S) (before, after []byte) {
	for n := range trialCount {
		var x Trial[F, S]
		for k := range kernel.TileTerms {
			for i := range kernel.TileRows {
				x.A[i][k] = left(n)
			}
			for j := range kernel.TileCols {
				x.B[k][j] = right(n)
			}
		}
		done := x
		for i := range kernel.TileRows {
			for j := range kernel.TileCols {
				add := func(c S) S {
					for k := range kernel.TileTerms {
						c = step(x.A[i][k], x.B[k][j], c)
					}
					return c
				}
				x.C[i][j] = sum(n)
				done.C[i][j], done.Twice[i][j] = add(x.C[i][j]), add(add(0))
			}
		}
		before, _ = binary.Append(before, binary.LittleEndian, &x) // a Trial has a fixed size
		after, _ = binary.Append(after, binary.LittleEndian, &done)
	}
	return before, after
}

// floatKinds are taken by turns.
var floatKinds = [...]struct {
	exponents [3]int // the least, of A, B and C
	short     bool   // the fractions are zero
	special   bool   // some operands are zeros, infinities and NaNs
}{
	{},                                         // each step rounds
	{exponents: [3]int{-520, -520, -1040}},     // subnormal sums
	{exponents: [3]int{-1060, 0, -1060}},       // subnormal factors on the left
	{exponents: [3]int{40, -1060, -1020}},      // and on the right
	{exponents: [3]int{509, 509, 1020}},        // overflow
	{exponents: [3]int{-600, -600, -1200}},     // zeros of either sign
	{exponents: [3]int{0, 0, 53}, short: true}, // ties
	{short: true},                              // exact cancellation
	{special: true},
}

func floatTrials(r *rand.Rand) (before, after []byte) {
	operand := func(which int) func(int) float64 {
		return func(n int) float64 {
			kind, x := floatKinds[n%len(floatKinds)], 1.0
			switch {
			case kind.special && r.IntN(8) == 0:
				x = [...]float64{0, 0, math.Inf(1), math.NaN()}[r.IntN(4)]
			case !kind.short:
				x += r.Float64()
			}
			return math.Copysign(math.Ldexp(x, kind.exponents[which]+r.IntN(4)), float64(r.IntN(2)*2-1))
		}
	}
	return trials(operand(0), operand(1), operand(2), func(a, b, c float64) float64 {
		if c = math.FMA(a, b, c); math.IsNaN(c) {
			return math.Float64frombits(ir.NaN64)
		}
		return c
	})
}

// byteTrials has sums that wrap in every other trial.
func byteTrials(r *rand.Rand) (before, after []byte) {
	factor := func(int) kernel.Int8x4 { return kernel.Int8x4(r.Uint32()) }
	return trials(factor, factor, func(n int) int32 {
		if n%2 == 1 {
			return int32(1<<31 - 128 + r.Uint32N(256))
		}
		return int32(r.Uint32())
	}, kernel.Dot4)
}
