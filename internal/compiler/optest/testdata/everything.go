// Package everything has Go source for each operation of the IR.
package everything

import (
	"math"
	"math/bits"

	"github.com/lockstep-go/lockstep/kernel"
)

//lockstep:kernel
func integers(t kernel.Thread, s []int32, u []uint64, a, b int32, c, d uint64) {
	hi, _ := bits.Mul64(c, d)
	s[0] = (a+b)*(a-b)&a | a ^ a<<3 + a>>3 + min(a, b) + max(a, b) + a/b + a%b + int32(int8(a)) + int32(int16(a)) + int32(c)
	u[0] = hi + c>>3 + min(c, d) + max(c, d) + c/d + c%d + uint64(bits.LeadingZeros64(c)+bits.OnesCount64(c)) + uint64(a) + uint64(uint32(a))
	if !(a == b) && a != 1 && a < b && a <= 9 && c < d && c <= 9 {
		s[t.X()] = int32(t.SizeX())
	}
}

//lockstep:kernel
func floats(t kernel.Thread, x []float32, n []int, a, b float32, c float64) {
	x[0] = kernel.FMA(a+b, a-b, a*b/-a) + kernel.Sqrt(kernel.Abs(a)) + kernel.Floor(a) + kernel.Ceil(a) + kernel.Trunc(a) + kernel.RoundToEven(a)
	x[1] = float32(c) + float32(n[0]) + float32(uint(n[0])) + math.Float32frombits(uint32(n[0]))
	x[2] = kernel.ToFloat16(a).Float32()
	if a == b || a != 1 || a < b || a <= 9 {
		n[0] = int(a) + int(uint(b))
	}
}

//lockstep:kernel
func atomics(t kernel.Thread, s []int32, u []uint32) {
	kernel.AtomicAdd(&s[0], 1)
	kernel.AtomicAnd(&s[0], 1)
	kernel.AtomicOr(&s[0], 1)
	kernel.AtomicXor(&s[0], 1)
	kernel.AtomicMin(&s[0], 1)
	kernel.AtomicMax(&s[0], 1)
	kernel.AtomicMin(&u[0], 1)
	kernel.AtomicMax(&u[0], 1)
	kernel.AtomicSwap(&u[0], 1)
	kernel.AtomicCompareAndSwap(&u[0], 1, 2)
}

//lockstep:kernel
func groups(t kernel.Thread, x []uint32) {
	sizes := kernel.Shared[[4]uint32](t)
	sizes[t.LocalX()%4] = uint32(t.GroupSizeX())
	t.Barrier()
	x[t.GroupX()] = kernel.Shuffle(t, sizes[1], 3) + kernel.Ballot(t, t.LocalX() > 2)
}

var primes = [...]uint8{2, 3, 5, 7}

//lockstep:kernel
func control(t kernel.Thread, x, y []uint8, n int) {
	var history [8]uint8
	for i := 0; ; i++ {
		if i == n {
			x[0] = history[n%8]
			return
		}
		history[i%8] = primes[i%4]
		x, y = y, x
	}
}

//lockstep:kernel
func vectors(t kernel.Thread, x []float32) { x[t.X()] *= 2 }

//lockstep:kernel group=32,2
func rows(t kernel.Thread, x []uint32) {
	if t.LocalY() == 1 {
		x[0] = kernel.Ballot(t, x[t.X()] > 2)
	}
}

//lockstep:kernel group=32
func tiles(t kernel.Thread, x kernel.View2[kernel.Int8x4], sums kernel.View2[int32]) {
	c := kernel.TileDot4(t, kernel.LoadTileA(t, x.At), kernel.LoadTileB(t, x.At), kernel.TileC[int32]{})
	c.Store(t, func(i, j int, sum int32) {
		sums.Set(i, j, kernel.Dot4(x.At(i, j), 3, kernel.Dot4Mixed(5, x.At(j, j), sum)))
	})
}
