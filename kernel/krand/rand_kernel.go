package krand

import (
	"math"
	"math/bits"

	"github.com/lockstep-go/lockstep/internal/fpmode"
	"github.com/lockstep-go/lockstep/kernel"
	"github.com/lockstep-go/lockstep/kernel/kmath"
)

// A Rand reads a sequence of 32-bit words. Words 4b to 4b+3 are the [Philox] of
// the counter (b, stream) under the key seed, each number low half first.
//
// Every method takes a fixed number of words, so a value's place in the
// sequence never depends on the values before it. A Rand may be kept in a
// buffer between launches. Its fields are exported so that encoders can store it.
type Rand struct {
	Seed, Stream uint64
	Block        uint64    // the next one to compute
	Words        [3]uint32 // the rest of the block before, next first
	Left         uint32    // how many of Words are unread
}

// New returns a Rand at the start of a sequence.
func New(seed, stream uint64) Rand { return Rand{Seed: seed, Stream: stream} }

// SeekBlock moves to word 4*block of the sequence.
func (r *Rand) SeekBlock(block uint64) { r.Block, r.Left = block, 0 }

// Uint32 returns the next word.
func (r *Rand) Uint32() uint32 {
	w := [4]uint32{r.Words[0], r.Words[1], r.Words[2]}
	if r.Left == 0 {
		counter := [4]uint32{uint32(r.Block), uint32(r.Block >> 32), uint32(r.Stream), uint32(r.Stream >> 32)}
		w = Philox(counter, [2]uint32{uint32(r.Seed), uint32(r.Seed >> 32)})
		r.Block, r.Left = r.Block+1, 4
	}
	r.Words, r.Left = [3]uint32{w[1], w[2], w[3]}, r.Left-1
	return w[0]
}

// Uint64 returns the next two words, the first as the low half.
func (r *Rand) Uint64() uint64 {
	low := r.Uint32()
	return uint64(low) | uint64(r.Uint32())<<32
}

// Float32 returns a multiple of 2^-24 in [0, 1), from the top of one word.
func (r *Rand) Float32() float32 { return float32(float32(int32(r.Uint32()>>8)) * 0x1p-24) }

// Float64 returns a multiple of 2^-53 in [0, 1), from the top of one Uint64.
func (r *Rand) Float64() float64 { return float64(float64(int64(r.Uint64()>>11)) * 0x1p-53) }

// Uint32N returns an integer below n, or 0 if n is 0: the integer part of n times
// Uint64 over 2^64. Each has a chance within 2^-64 of 1/n.
func (r *Rand) Uint32N(n uint32) uint32 {
	whole, _ := bits.Mul64(r.Uint64(), uint64(n))
	return uint32(whole)
}

// Uint64N is [Rand.Uint32N] on four words, the first lowest, and within 2^-128.
func (r *Rand) Uint64N(n uint64) uint64 {
	low, _ := bits.Mul64(r.Uint64(), n)
	whole, fraction := bits.Mul64(r.Uint64(), n)
	_, carry := bits.Add64(fraction, low, 0)
	return whole + carry
}

// Normal32 returns two independent numbers with the standard normal
// distribution, from two words. Neither exceeds 6.8 in size.
func (r *Rand) Normal32() (float32, float32) {
	// A whole word, taken at the middle of its interval, reaches further into
	// the tails than Float32 would.
	word, turn := r.Uint32(), r.Float32()
	var x, y float32
	fpmode.Do(func() { x, y = boxMuller(kernel.FMA(float32(word), 0x1p-32, 0x1p-33), turn) })
	return x, y
}

// Normal64 is [Rand.Normal32] in float64, from four words. The limit is 9.5.
func (r *Rand) Normal64() (float64, float64) {
	word, turn := r.Uint64(), r.Float64()
	var x, y float64
	fpmode.Do(func() { x, y = boxMuller(kernel.FMA(float64(word), 0x1p-64, 0x1p-65), turn) })
	return x, y
}

// boxMuller takes u in (0, 1] and a fraction of a turn.
func boxMuller[F kernel.Float](u, turn F) (F, F) {
	radius := kernel.Sqrt(-2 * kmath.Log(u))
	sin, cos := kmath.Sincos(F(2 * math.Pi * turn))
	return F(radius * cos), F(radius * sin)
}
