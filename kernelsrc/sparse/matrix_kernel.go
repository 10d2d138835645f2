package sparse

import "github.com/lockstep-go/lockstep/kernel"

// Float is the set of element types.
type Float interface{ float32 | float64 }

// csr is a [CSR] as kernels see it.
type csr[F Float] struct {
	starts, columns []int32
	values          []F
}

// below returns how many of the ascending numbers are less than limit.
func below(sorted []int32, limit int) int {
	lo, hi := 0, len(sorted)
	for lo < hi {
		if middle := (lo + hi) >> 1; int(sorted[middle]) < limit {
			lo = middle + 1
		} else {
			hi = middle
		}
	}
	return lo
}

//lockstep:kernel name=launchNumber
func number(t kernel.Thread, order []uint32) { order[t.X()] = uint32(t.X()) }

// transpose sets one start and one entry of dst. It is given the sorted columns of
// a, and the entry that each came from.
//
//lockstep:kernel name=launchTranspose types=float32 types=float64
func transpose[F Float](t kernel.Thread, dst, a csr[F], columns []int32, order []uint32) {
	i := t.X()
	if i < len(dst.starts) {
		dst.starts[i] = int32(below(columns, i))
	}
	if i < len(order) {
		k := int(order[i])
		dst.columns[i], dst.values[i] = int32(below(a.starts, k+1)-1), a.values[k]
	}
}
