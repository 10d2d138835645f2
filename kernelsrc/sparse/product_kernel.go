package sparse

import "github.com/lockstep-go/lockstep/kernel"

// chainTerms defines the results, and can never change. A row is cut into chains of
// so many products, each summed from +0, and the chains' sums are added pairwise.
//
// No such sum is -0, so a missing partner can be taken as +0. Any power of two of
// chains is a subtree, so no other size in the package affects a product.
const chainTerms = 32

const (
	// threadTerms is the most that one thread sums. A longer row is cut into segments.
	threadTerms = 8 * chainTerms
	// fanIn is how many partial sums a thread of addPartials adds.
	fanIn = 64
)

// A target is where a sum goes: a row of the result, or the complement of a row of
// the partial sums.
type target int32

// A run is the terms from lo to hi-1, and where their sum goes.
type run struct {
	lo, hi int32
	to     target
}

// pairs makes a sum of up to twice half terms out of one of up to half.
func pairs[F Float](half int, sum func(lo, hi int) F) func(lo, hi int) F {
	return func(lo, hi int) (total F) {
		for ; lo < hi; lo += half {
			total += sum(lo, min(lo+half, hi))
		}
		return total
	}
}

// sumProducts sums up to threadTerms entries of a, each times x at its column.
func sumProducts[F Float](a csr[F], lo, hi int, x func(col int) F) F {
	chain := func(lo, hi int) (sum F) {
		for k := lo; k < hi; k++ {
			sum += a.values[k] * x(int(a.columns[k]))
		}
		return sum
	}
	if hi-lo <= chainTerms {
		return chain(lo, hi)
	}
	return pairs(4*chainTerms, pairs(2*chainTerms, pairs(chainTerms, chain)))(lo, hi)
}

// vectorByThreads sets y[i] to the product of x and the entries from starts[i] to
// ends[i]-1, unless those are too many for a thread. It suits CPUs.
//
// Checks would take a sixth of its time. It can do without them, since Upload has
// checked the starts and the columns, and nothing outside the package can reach those.
//
//lockstep:kernel name=launchVectorByThreads types=float32 types=float64 warm=cpu unchecked
func vectorByThreads[F Float](t kernel.Thread, y []F, a csr[F], ends []int32, x []F) {
	i := t.X()
	if lo, hi := int(a.starts[i]), int(ends[i]); hi-lo <= threadTerms {
		y[i] = sumProducts(a, lo, hi, func(col int) F { return x[col] })
	}
}

// denseByThreads is vectorByThreads for each column of b. Neighbouring threads share
// an entry, and read along a row of b.
//
//lockstep:kernel name=launchDenseByThreads types=float32 types=float64
func denseByThreads[F Float](t kernel.Thread, c kernel.View2[F], a csr[F], ends []int32, b kernel.View2[F]) {
	i, j := t.Y(), t.X()
	if lo, hi := int(a.starts[i]), int(ends[i]); hi-lo <= threadTerms {
		c.Set(i, j, sumProducts(a, lo, hi, func(col int) F { return b.At(col, j) }))
	}
}

// addPartials adds each run of partial sums pairwise, in each column.
//
//lockstep:kernel name=launchAddPartials types=float32 types=float64
func addPartials[F Float](t kernel.Thread, c, partials kernel.View2[F], runs []run) {
	r, j := runs[t.Y()], t.X()
	eight := func(lo, hi int) F {
		var v [8]F
		for n := range v {
			if lo+n < hi {
				v[n] = partials.At(lo+n, j)
			}
		}
		return ((v[0] + v[1]) + (v[2] + v[3])) + ((v[4] + v[5]) + (v[6] + v[7]))
	}
	sum := pairs(fanIn/2, pairs(fanIn/4, pairs(fanIn/8, eight)))(int(r.lo), int(r.hi))
	if r.to >= 0 {
		c.Set(int(r.to), j, sum)
	} else {
		partials.Set(int(^r.to), j, sum)
	}
}
