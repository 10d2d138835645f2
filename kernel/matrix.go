package kernel

import "github.com/lockstep-go/lockstep/internal/native"

// Dot4 returns c plus the four products of a's and b's bytes. The sum wraps.
func Dot4(a, b Int8x4, c int32) int32 {
	for shift := 0; shift < 32; shift += 8 {
		c += int32(int8(a>>shift)) * int32(int8(b>>shift))
	}
	return c
}

// Dot4Mixed is [Dot4] with unsigned bytes in a. Processors with VNNI do it in one instruction.
func Dot4Mixed(a Uint8x4, b Int8x4, c int32) int32 {
	for shift := 0; shift < 32; shift += 8 {
		c += int32(uint8(a>>shift)) * int32(int8(b>>shift))
	}
	return c
}

// TileFMA returns c plus the product of a and b: c(i, j) becomes
// FMA(a(i, k), b(k, j), itself) for k from 0 upward. It must stand where the
// whole subgroup reaches it, and orders no memory.
func TileFMA(t Thread, a TileA[float64], b TileB[float64], c TileC[float64]) TileC[float64] {
	return multiplyTiles(t, a, b, c, FMA[float64])
}

// TileDot4 is [TileFMA] with [Dot4] in the place of FMA.
func TileDot4(t Thread, a TileA[Int8x4], b TileB[Int8x4], c TileC[int32]) TileC[int32] {
	return multiplyTiles(t, a, b, c, Dot4)
}

func multiplyTiles[T TileFactor, S TileSum](t Thread, a TileA[T], b TileB[T], c TileC[S], step func(a, b T, c S) S) TileC[S] {
	type factors struct {
		a [4]T
		b [2]T
	}
	lanes := native.Thread(t).Member().Exchange(factors{a.part, b.part})
	sums := c.part[:]
	c.Store(t, func(i, j int, sum S) {
		for k := range TileTerms {
			sum = step(lanes[i%8*4+k%4].(factors).a[i/8+k/4*2], lanes[j*4+k%4].(factors).b[k/4], sum)
		}
		sums[0], sums = sum, sums[1:]
	})
	return c
}
