package parallel

import (
	"math"

	"github.com/lockstep-go/lockstep/kernel"
)

// A slab is what a group of accumulateSlabs takes at once. It stays in a core's cache, and has as
// many rows as a limb can take terms.
const (
	slabColumns = 16
	slabRows    = 256
	slab        = slabRows * slabColumns
)

// accumulateSlabs is accumulate for a CPU, whose vectors add floats much faster than limbs. Its
// groups are so few that they share one cell.
//
//lockstep:kernel name=launchAccumulateSlabs group=slabColumns types=float32 types=float64 warm=cpu
func accumulateSlabs[F Float](t kernel.Thread, cell []uint32, x []F, size int) {
	ours := nthCell[F](kernel.Shared[[cell64]uint32](t)[:], 0)
	addSlabs(t, ours, share(t, x, size))
	addWords(t, nthCell[F](cell, 0), ours)
}

// addSlabs has the group add x to a shared cell, and ends with a barrier.
func addSlabs[F Float](t kernel.Thread, ours []uint32, x []F) {
	me := t.LocalX()
	unit := 1.0 // a float64 times this has the digits that it would have in a cell for F
	if isNarrow[F]() {
		unit = math.SmallestNonzeroFloat64 / math.SmallestNonzeroFloat32
	}
	var sum expansion[float64]
	for start := 0; start < len(x); start += slab {
		part := x[start:min(start+slab, len(x))]
		if hi, lo, exact := sumColumnExactly(part, me); exact {
			sum.add(ours, hi*unit)
			sum.add(ours, lo*unit)
		} else {
			var limbs [digits64]int64
			addByLimbs(ours, min(len(ours)-1, digits64), func(digit int) *int64 { return &limbs[digit] }, func(visit func(F)) {
				for i := me; i < len(part); i += slabColumns {
					visit(part[i])
				}
			})
		}
		t.Barrier() // so that all the group's vectors use a slab while it is cached
	}
	sum.flush(ours)
	t.Barrier()
}

// eachFour visits a column of a slab, four terms at a time. It fills up the last four with zeros.
func eachFour[F Float](x []F, column int, visit func(terms [4]F)) {
	const c, step = slabColumns, 4 * slabColumns
	start := 0
	for ; start <= len(x)-step; start += step {
		p := (*[step]F)(x[start:])
		visit([4]F{p[column], p[column+c], p[column+2*c], p[column+3*c]})
	}
	if i := start + column; start < len(x) {
		visit([4]F{term(x, i), term(x, i+c), term(x, i+2*c), term(x, i+3*c)})
	}
}

// sumColumnExactly returns the true sum of a column of a slab as hi plus lo, unless it is near overflow, or
// the terms' magnitudes add up to over 2^42 times the least that is not zero. For float32 that is 2^71.
func sumColumnExactly[F Float](x []F, column int) (hi, lo float64, exact bool) {
	lesser := func(a, b F) F {
		if a < b {
			return a
		}
		return b
	}
	total, least := F(0), F(math.Inf(1))
	eachFour(x, column, func(m [4]F) {
		for k := range m {
			m[k] = kernel.Abs(m[k])
		}
		total += (m[0] + m[1]) + (m[2] + m[3])
		for k := range m {
			if m[k] == 0 {
				m[k] = F(math.Inf(1))
			}
		}
		least = lesser(least, lesser(lesser(m[0], m[1]), lesser(m[2], m[3])))
	})
	// hi starts at a bias that keeps it above every term, so that two subtractions give what it loses.
	// Each loss is below total * 2^-50, and a multiple of the last place of the least term, which
	// is above least * 2^-(fraction+1). lo is exact while it stays within 2^53 of those places.
	fraction, _, _ := format[F]()
	bias, room := 4*float64(total), float64(uint64(1)<<(52-fraction))*(0x1p50/slabRows)
	if !isFinite(2*bias) || float64(total) > float64(least)*room {
		return 0, 0, false
	}
	hi = bias
	eachFour(x, column, func(terms [4]F) {
		for _, v := range terms {
			next := hi + float64(v)
			hi, lo = next, lo+(float64(v)-(next-hi))
		}
	})
	return hi - bias, lo, true
}
