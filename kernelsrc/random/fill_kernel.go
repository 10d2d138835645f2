package random

import (
	"github.com/lockstep-go/lockstep/kernel"
	"github.com/lockstep-go/lockstep/kernel/krand"
)

// fill has each thread turn one block of the sequence into n elements, two for
// each call of draw.
func fill[T any](t kernel.Thread, dst []T, seed, stream uint64, n int, draw func(*krand.Rand) (T, T)) {
	r := krand.New(seed, stream)
	r.SeekBlock(uint64(t.X()))
	for k := 0; k < n; k += 2 {
		i := t.X()*n + k
		a, b := draw(&r)
		if i < len(dst) {
			dst[i] = a
		}
		if i+1 < len(dst) {
			dst[i+1] = b
		}
	}
}

func twice[T any](draw func(*krand.Rand) T) func(*krand.Rand) (T, T) {
	return func(r *krand.Rand) (T, T) { return draw(r), draw(r) }
}

//lockstep:kernel name=launchBits32
func bits32(t kernel.Thread, dst []uint32, seed, stream uint64) {
	fill(t, dst, seed, stream, 4, twice((*krand.Rand).Uint32))
}

//lockstep:kernel name=launchUniform32
func uniform32(t kernel.Thread, dst []float32, seed, stream uint64) {
	fill(t, dst, seed, stream, 4, twice((*krand.Rand).Float32))
}

//lockstep:kernel name=launchUniform64
func uniform64(t kernel.Thread, dst []float64, seed, stream uint64) {
	fill(t, dst, seed, stream, 2, twice((*krand.Rand).Float64))
}

//lockstep:kernel name=launchNormal32
func normal32(t kernel.Thread, dst []float32, seed, stream uint64) {
	fill(t, dst, seed, stream, 4, (*krand.Rand).Normal32)
}

//lockstep:kernel name=launchNormal64
func normal64(t kernel.Thread, dst []float64, seed, stream uint64) {
	fill(t, dst, seed, stream, 2, (*krand.Rand).Normal64)
}

//lockstep:kernel name=launchBelow32
func below32(t kernel.Thread, dst []uint32, seed, stream uint64, n uint32) {
	fill(t, dst, seed, stream, 2, twice(func(r *krand.Rand) uint32 { return r.Uint32N(n) }))
}

//lockstep:kernel name=launchBelow64
func below64(t kernel.Thread, dst []uint64, seed, stream, n uint64) {
	r := krand.New(seed, stream)
	r.SeekBlock(uint64(t.X()))
	dst[t.X()] = r.Uint64N(n)
}
