package plain

import (
	"runtime"
	"sync"
	"unsafe"
)

// A Number is an element of the primitives below, which are the CPU's peers where BLAS has none.
type Number interface{ float32 | float64 | uint32 }

// pieces returns how many cores are worth waking for n elements.
func pieces(n int) int { return min(max(n>>16, 1), runtime.GOMAXPROCS(0)) }

// inPieces cuts the numbers below n into equal pieces, and calls f on each, on a core of its own.
func inPieces(n, pieces int, f func(piece, lo, hi int)) {
	var wg sync.WaitGroup
	for p := 1; p < pieces; p++ {
		wg.Go(func() { f(p, p*n/pieces, (p+1)*n/pieces) })
	}
	f(0, 0, n/pieces)
	wg.Wait()
}

// Copy is the built-in function, on as many cores as it is worth.
func Copy[T any](dst, src []T) {
	inPieces(len(src), pieces(len(src)), func(_, lo, hi int) { copy(dst[lo:hi], src[lo:hi]) })
}

// block is how many terms are added up apart, so that a long sum of floats stays accurate.
const block = 1 << 12

func serialSum[T Number](x []T) (sum T) {
	for len(x) > 0 {
		run := x[:min(block, len(x))]
		x = x[len(run):]
		var a, b, c, d, e, f, g, h T
		for ; len(run) >= 8; run = run[8:] {
			a, b, c, d, e, f, g, h = a+run[0], b+run[1], c+run[2], d+run[3], e+run[4], f+run[5], g+run[6], h+run[7]
		}
		for _, v := range run {
			a += v
		}
		sum += a + b + (c + d) + (e + f + (g + h))
	}
	return sum
}

// Sum adds up x.
func Sum[T Number](x []T) T {
	sums := make([]T, pieces(len(x)))
	inPieces(len(x), len(sums), func(p, lo, hi int) { sums[p] = serialSum(x[lo:hi]) })
	return serialSum(sums)
}

// Scan sets dst to the inclusive running sums of x.
func Scan[T Number](dst, x []T) {
	sums := make([]T, pieces(len(x)))
	if len(sums) > 1 {
		inPieces(len(x), len(sums), func(p, lo, hi int) { sums[p] = serialSum(x[lo:hi]) })
	}
	inPieces(len(x), len(sums), func(p, lo, hi int) {
		for before := serialSum(sums[:p]); lo < hi; lo += block {
			var sum T
			out := dst[lo:min(lo+block, hi)]
			for i, v := range x[lo:][:len(out)] {
				sum += v
				out[i] = before + sum
			}
			before += sum
		}
	})
}

// ScatterAdd adds each value to its element of dst, in an order that does not
// depend on timing. Where dst is short, each core has a copy.
func ScatterAdd[T Number](dst []T, index []int32, values []T) {
	copies := make([][]T, max(min(pieces(len(values)), len(values)/len(dst)/4), 1))
	copies[0] = dst
	inPieces(len(values), len(copies), func(p, lo, hi int) {
		if p > 0 {
			copies[p] = make([]T, len(dst))
		}
		sums, values := copies[p], values[lo:hi]
		for i, at := range index[lo:hi] {
			sums[at] += values[i]
		}
	})
	for _, sums := range copies[1:] {
		for i, v := range sums {
			dst[i] += v
		}
	}
}

// Sort sorts keys by radix, with as many spare elements.
func Sort[T Number](keys, spare []T) {
	switch any(keys).(type) {
	case []uint32:
		radixSort(bitsOf[uint32](keys), bitsOf[uint32](spare), 0)
	case []float32:
		radixSort(bitsOf[uint32](keys), bitsOf[uint32](spare), 1<<31)
	case []float64:
		radixSort(bitsOf[uint64](keys), bitsOf[uint64](spare), 1<<63)
	}
}

func bitsOf[U, T any](x []T) []U { return unsafe.Slice((*U)(unsafe.Pointer(&x[0])), len(x)) }

// radixSort takes a byte in each pass. sign is the sign bit if the keys are floats, and otherwise 0.
func radixSort[U uint32 | uint64](keys, spare []U, sign U) {
	width := 8 * uint(unsafe.Sizeof(sign))
	counts := make([][256]int, pieces(len(keys)))
	for shift := uint(0); shift < width; shift += 8 {
		inPieces(len(keys), len(counts), func(p, lo, hi int) {
			var count [256]int
			for _, key := range keys[lo:hi] {
				count[digit(key, sign, shift)]++
			}
			counts[p] = count
		})
		at := 0
		for d := range 256 {
			for p := range counts {
				at, counts[p][d] = at+counts[p][d], at
			}
		}
		inPieces(len(keys), len(counts), func(p, lo, hi int) {
			next := counts[p]
			for _, key := range keys[lo:hi] {
				d := digit(key, sign, shift)
				spare[next[d]] = key
				next[d]++
			}
		})
		keys, spare = spare, keys
	}
}

// digit flips the sign bit of a positive float and every bit of a negative one, which puts them in order.
func digit[U uint32 | uint64](key, sign U, shift uint) uint8 {
	negative := key & sign >> (8*unsafe.Sizeof(key) - 1)
	return uint8((key ^ (-negative | sign)) >> (shift & 63))
}
