package parallel

import (
	"reflect"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/kernelsrc/internal/job"
)

// Sort puts keys in ascending order, and keeps every bit of them. Floats follow
// IEEE 754's totalOrder: -0 comes before +0, NaNs with the sign bit set come
// first, and other NaNs last.
//
// Scratch: a second copy of the keys, and 128 bytes for each 2048.
func Sort[K Number](s *lockstep.Stream, keys *lockstep.Buffer[K]) error {
	return job.Run("parallel.Sort", s, func(j *job.Job) { sortKeys(j, keys, job.Scratch[int](j, 0), func() {}) })
}

// SortPairs is [Sort], and moves each value along with its key. It is stable:
// values whose keys have the same bits keep their order.
//
// Scratch: that of Sort, a second copy of the values, and 8 bytes for each pair.
func SortPairs[K Number, V any](s *lockstep.Stream, keys *lockstep.Buffer[K], values *lockstep.Buffer[V]) error {
	return job.Run("parallel.SortPairs", s, func(j *job.Job) {
		j.Require(keys.Len() == values.Len(), "there are %d keys and %d values", keys.Len(), values.Len())
		j.Require(!keys.Overlaps(values), "keys overlaps values")
		// Find out that the values cannot be written before any key moves.
		if none, err := values.Slice(0, 0); j.Note(err) {
			j.Note(lockstep.Copy(s, none, none))
		}
		to, all, other := job.Scratch[int](j, keys.Len()), job.Scratch[bool](j, 0), job.Scratch[V](j, keys.Len())
		sortKeys(j, keys, to, func() {
			moveAll(j, other, values, to, all)
			values, other = other, values
		})
	})
}

// sortKeys calls moved after each pass. There is an even number of them, so all
// ends in the buffer that it began in.
func sortKeys[K Number](j *job.Job, keys *lockstep.Buffer[K], to *lockstep.Buffer[int], moved func()) {
	byWord[K](sortAs[uint8, K], sortAs[uint16, K], sortAs[uint32, K], sortAs[uint64, K])(j, keys, to, moved)
}

func sortAs[W word, K Number](j *job.Job, keys *lockstep.Buffer[K], to *lockstep.Buffer[int], moved func()) {
	o, tiles := orderOf[K](), job.Pieces(keys.Len(), tile)
	src, dst, counts := job.As[W](j, keys), job.Scratch[W](j, keys.Len()), job.Scratch[int](j, radix*tiles)
	for shift := uint32(0); shift < uint32(reflect.TypeFor[W]().Bits()) && j.OK(); shift += digitBits {
		j.Note(launchCountDigits(j.Stream, groups(tiles), counts, src, o, shift))
		scan(j, counts, counts, 0, 0)
		if j.OK() && j.Note(launchPlaceKeys(j.Stream, groups(tiles), dst, src, to, counts, o, shift)) {
			moved()
		}
		src, dst = dst, src
	}
}
