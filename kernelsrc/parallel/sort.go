package parallel

import (
	"errors"
	"math"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/internal/job"
)

// Sort puts keys in ascending order, and keeps every bit of them. Floats follow
// IEEE 754's totalOrder: -0 comes before +0, NaNs with the sign bit set come
// first, and other NaNs last.
//
// Scratch: a second copy of the keys, and at most 4 KiB for each 3840 and 16 KiB more.
func Sort[K Number](s *lockstep.Stream, keys *lockstep.Buffer[K]) error {
	return sortKeys("parallel.Sort", s, keys, Ascending)
}

// SortDescending is [Sort] in the opposite order.
func SortDescending[K Number](s *lockstep.Stream, keys *lockstep.Buffer[K]) error {
	return sortKeys("parallel.SortDescending", s, keys, Descending)
}

// SortPairs is [Sort], and moves each value along with its key. It is stable:
// values whose keys have the same bits keep their order.
//
// Scratch: that of Sort, and a second copy of the values.
func SortPairs[K Number, V any](s *lockstep.Stream, keys *lockstep.Buffer[K], values *lockstep.Buffer[V]) error {
	return sortPairs("parallel.SortPairs", s, keys, values, Ascending)
}

// SortPairsDescending is [SortPairs] in the opposite order of keys. It is stable too.
func SortPairsDescending[K Number, V any](s *lockstep.Stream, keys *lockstep.Buffer[K], values *lockstep.Buffer[V]) error {
	return sortPairs("parallel.SortPairsDescending", s, keys, values, Descending)
}

// An Order is the direction of a sort. Equal keys keep their order in both.
type Order int

// The orders.
const (
	Ascending  Order = iota // that of [Sort]
	Descending              // that of [SortDescending]
)

func requireOrder(j *job.Job, o Order) bool {
	return j.Require(o == Ascending || o == Descending, "the order %d is neither Ascending nor Descending", o)
}

// directed returns an order of T as kernels take it.
func directed[T Number](direction Order) order {
	o := orderOf[T]()
	if direction == Descending {
		o.flip = ^o.flip
	}
	return o
}

func sortKeys[K Number](name string, s *lockstep.Stream, keys *lockstep.Buffer[K], o Order) error {
	return job.Run(name, s, func(j *job.Job) {
		x := keyed[K, uint32]{keys, none[uint32](j)}
		sortInto(j, x, x, o, allBits)
	})
}

func sortPairs[K Number, V any](name string, s *lockstep.Stream, keys *lockstep.Buffer[K], values *lockstep.Buffer[V], o Order) error {
	return job.Run(name, s, func(j *job.Job) {
		requirePairs(j, keys, values)
		x := keyed[K, V]{keys, values}
		sortInto(j, x, x, o, allBits)
	})
}

func requirePairs[K Number, V any](j *job.Job, keys *lockstep.Buffer[K], values *lockstep.Buffer[V]) {
	j.Require(values != nil, "values is nil")
	j.Require(keys.Len() == values.Len(), "there are %d keys and %d values", keys.Len(), values.Len())
	j.Require(!keys.Overlaps(values), "keys overlaps values")
}

// keyed is keys, and equally many values for each of them, perhaps none.
type keyed[K, V any] struct {
	keys   *lockstep.Buffer[K]
	values *lockstep.Buffer[V]
}

func (x keyed[K, V]) len() int { return x.keys.Len() }

// slice returns keys lo to hi-1, with their values.
func (x keyed[K, V]) slice(j *job.Job, lo, hi int) keyed[K, V] {
	each := x.values.Len() / max(x.len(), 1)
	return keyed[K, V]{job.Slice(j, x.keys, lo, hi), job.Slice(j, x.values, lo*each, hi*each)}
}

// spare returns scratch memory with room for x.
func (x keyed[K, V]) spare(j *job.Job) keyed[K, V] {
	return keyed[K, V]{job.Uninitialized[K](j, x.keys.Len()), job.Uninitialized[V](j, x.values.Len())}
}

// A bitRange is the bits of a key from lo up to hi, or to its end.
type bitRange struct{ lo, hi int }

var allBits = bitRange{0, math.MaxInt}

// sortInto sorts src by the given bits of its keys, and perhaps by lower ones too. The keys must agree in
// all higher bits. dst is either src or apart.
func sortInto[K Number, V any](j *job.Job, dst, src keyed[K, V], o Order, bits bitRange) {
	byWord[V](carryAs[uint8, K, V], carryAs[uint16, K, V], carryAs[uint32, K, V], carryAs[uint64, K, V])(j, dst, src, o, bits)
}

func carryAs[U word, K Number, V any](j *job.Job, dst, src keyed[K, V], o Order, bits bitRange) {
	byWord[K](sortAs[uint8, U, K, V], sortAs[uint16, U, K, V], sortAs[uint32, U, K, V], sortAs[uint64, U, K, V])(j, dst, src, o, bits)
}

func sortAs[W, U word, K Number, V any](j *job.Job, dst, src keyed[K, V], o Order, bits bitRange) {
	asWords := func(x keyed[K, V]) keyed[W, U] { return keyed[W, U]{job.As[W](j, x.keys), job.As[U](j, x.values)} }
	sortWords(j, asWords(dst), asWords(src), directed[K](o), bits)
}

func sortWords[W, V word](j *job.Job, to, from keyed[W, V], o order, bits bitRange) {
	switch words := from.values.Len() / max(from.len(), 1); {
	case !j.OK():
	case from.len() <= fewKeys[W]() && !byCores(j.Stream):
		j.Note(launchMergeSort(j.Stream, groups(1), asPairs(to), asPairs(from), words, o))
	case from.len() <= leastForCore && byCores(j.Stream) && to.keys.Overlaps(from.keys): // in place, as sortAlone needs: one launch for all passes
		whole := rowLayout(j, to.len(), 1, to.len(), to.len()).segmentsBuffers
		j.Note(launchSortAlone(j.Stream, lockstep.Grid(1), asPairs(to), asPairs(to.spare(j)), whole, segmentSort{order: o, size: words}))
	default:
		radixSort(j, to, from, 1, words, o, bits)
	}
}

// radixSort sorts each of so many rows. A CPU takes only one.
func radixSort[W, V word](j *job.Job, dst, src keyed[W, V], rows, words int, o order, bits bitRange) {
	passes := job.Pieces(min(bits.hi, int(width[W]()))-bits.lo, digitBits)
	// The passes write dst and other in turn, and the last must write dst.
	other := dst.spare(j)
	if passes%2 == 0 {
		dst, other = other, dst
	} else if j.OK() && dst.keys.Overlaps(src.keys) {
		j.Note(errors.Join(lockstep.Copy(j.Stream, other.keys, src.keys), lockstep.Copy(j.Stream, other.values, src.values)))
		src = other
	}
	var run func(pass int, dst, src keyed[W, V])
	if byCores(j.Stream) {
		run = passesByCores[W, V](j, src.len(), words, o, bits.lo)
	} else {
		run = passesByGroups[W, V](j, rows, src.len()/rows, words, o, bits.lo, passes)
	}
	for pass := 0; pass < passes && j.OK(); pass++ {
		run(pass, dst, src)
		src, dst, other = dst, other, dst
	}
}

// passesByGroups takes the scratch memory for sorting rows of n keys, and returns what queues one pass.
func passesByGroups[W, V word](j *job.Job, rows, n, words int, o order, lowest, passes int) func(pass int, dst, src keyed[W, V]) {
	const longest = 1 << 10 // batches in a share, so that a team's counts fit 32 bits
	s, batches := j.Stream, job.Pieces(n, batch)
	size := batch
	if rows == 1 {
		size *= min(job.Pieces(batches, groupsPerUnit*units(s)), longest)
	}
	shares := job.Pieces(n, size)
	team := int(math.Sqrt(float64(shares)))
	teams := job.Pieces(shares, team)
	teamRows := rows * teams * radix

	starts, beforeBatch := 0, 0
	if size > batch {
		starts, beforeBatch = shares*radix, batches*radix
	}
	byTeam := job.Scratch[uint32](j, passes*teamRows)
	c := digitCountsBuffers{
		byShare: job.Uninitialized[uint32](j, rows*shares*radix), beforeBatch: job.Uninitialized[uint32](j, beforeBatch), starts: job.Uninitialized[int](j, starts),
	}
	return func(pass int, dst, src keyed[W, V]) {
		p := radixPass{o, uint32(lowest + pass*digitBits), size, team, n, teams}
		c.byTeam = job.Slice(j, byTeam, pass*teamRows, (pass+1)*teamRows)
		if j.Note(launchCountDigits(s, lockstep.Grid(shares*groupSize, rows), c, src.keys, p)) && starts > 0 {
			j.Note(launchFindStarts(s, groups(shares), c, team))
		}
		switch {
		case !j.OK():
		case words == 0 && width[W]() <= 32:
			j.Note(launchPlaceKeys(s, lockstep.Grid(batches*groupSize, rows), dst.keys, src.keys, c, p))
		default:
			j.Note(launchPlacePairs(s, lockstep.Grid(batches*groupSize, rows), dst.keys, src.keys, dst.values, src.values, words, c, p))
		}
	}
}

// passesByCores is passesByGroups for a CPU.
func passesByCores[W, V word](j *job.Job, n, words int, o order, lowest int) func(pass int, dst, src keyed[W, V]) {
	s, size := j.Stream, max(job.Pieces(n, units(j.Stream)), leastForCore)
	counts := job.Uninitialized[[radix]int](j, job.Pieces(n, size))
	return func(pass int, dst, src keyed[W, V]) {
		p, grid := radixPass{order: o, shift: uint32(lowest + pass*digitBits), share: size}, lockstep.Grid(counts.Len())
		if j.Note(launchCountAlone(s, grid, counts, src.keys, p)) {
			j.Note(launchPlaceAlone(s, grid, dst.keys, src.keys, dst.values, src.values, words, counts, p))
		}
	}
}
