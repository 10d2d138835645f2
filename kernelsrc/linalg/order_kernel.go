package linalg

import "github.com/lockstep-go/lockstep/kernel"

// These two sizes define the results, and can never change.
const (
	// maxChain is the most terms that are summed as one chain of FMAs.
	maxChain = 16384
	// A longer sum is cut into blocks of blockTerms. Each is a chain, and their
	// sums are added pairwise. With 128, a term of the longest float32 product
	// meets 128+24 roundings, which comes to a relative error below 1e-5.
	blockTerms = 128
)

// Any power of two of blocks is a subtree of the pairwise sum, so the sizes below
// affect no result.
const (
	// A thread sums a segment of up to 1<<levels blocks. levels is a power of two.
	levels = 4
	// fanIn is how many segments' sums a thread of addSegments adds.
	fanIn = 16
)

// pairUp takes the sum of a segment's block n into the pairwise sum. Its caller
// keeps a stack with the sum of 1<<level blocks at each level. add adds one of those
// to the current sum, and push stores the current sum. After the last block, that
// is the segment's.
func pairUp(n int, last bool, add, push func(level int)) {
	level := 0
	for ; n&1 != 0 || last && n != 0; n, level = n>>1, level+1 {
		if n&1 != 0 {
			add(level & (levels - 1))
		}
	}
	if !last {
		push(level & (levels - 1))
	}
}

// addSegments adds each fanIn of the count packed matrices in sums pairwise, and
// gives the result to a plane of dst.
//
//lockstep:kernel name=launchAddSegments types=float32 types=float64
func addSegments[F Float](t kernel.Thread, how mode, dst []F, dl layout, sums []F, count int, alpha, beta F) {
	one := func(n int) F {
		if z := t.Z()*fanIn + n; z < count {
			return sums[(z*dl.rows+t.Y())*dl.cols+t.X()]
		}
		var zero F
		return -zero // adding it changes no sum
	}
	four := func(n int) F { return (one(n) + one(n+1)) + (one(n+2) + one(n+3)) }
	deliver(t, how, dst, dl.plane(t.Z()), (four(0)+four(4))+(four(8)+four(12)), alpha, beta)
}
