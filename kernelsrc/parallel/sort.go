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
// Scratch: a second copy of the keys, and 2 KiB for each 3840.
func Sort[K Number](s *lockstep.Stream, keys *lockstep.Buffer[K]) error {
	return job.Run("parallel.Sort", s, func(j *job.Job) { sortPairs(j, keys, job.Scratch[uint32](j, 0)) })
}

// SortPairs is [Sort], and moves each value along with its key. It is stable:
// values whose keys have the same bits keep their order.
//
// Scratch: that of Sort, and a second copy of the values.
func SortPairs[K Number, V any](s *lockstep.Stream, keys *lockstep.Buffer[K], values *lockstep.Buffer[V]) error {
	return job.Run("parallel.SortPairs", s, func(j *job.Job) {
		j.Require(keys.Len() == values.Len(), "there are %d keys and %d values", keys.Len(), values.Len())
		j.Require(!keys.Overlaps(values), "keys overlaps values")
		byWord[V](carryAs[uint8, K, V], carryAs[uint16, K, V], carryAs[uint32, K, V], carryAs[uint64, K, V])(j, keys, values)
	})
}

func carryAs[W word, K Number, V any](j *job.Job, keys *lockstep.Buffer[K], values *lockstep.Buffer[V]) {
	sortPairs(j, keys, job.As[W](j, values))
}

// sortPairs takes equally many words of values for each key, perhaps none.
func sortPairs[K Number, V word](j *job.Job, keys *lockstep.Buffer[K], values *lockstep.Buffer[V]) {
	byWord[K](sortAs[uint8, K, V], sortAs[uint16, K, V], sortAs[uint32, K, V], sortAs[uint64, K, V])(j, keys, values)
}

func sortAs[W word, K Number, V word](j *job.Job, typed *lockstep.Buffer[K], values *lockstep.Buffer[V]) {
	s, o, keys := j.Stream, orderOf[K](), job.As[W](j, typed)
	batches, words := job.Pieces(keys.Len(), batch), values.Len()/max(keys.Len(), 1)
	nextKeys, nextValues := job.Scratch[W](j, keys.Len()), job.Scratch[V](j, values.Len())
	counts := job.Scratch[int](j, radix*batches)
	swap := func() { keys, values, nextKeys, nextValues = nextKeys, nextValues, keys, values }

	// The last pass must write the caller's buffers.
	passes := reflect.TypeFor[W]().Bits() / digitBits
	if passes%2 != 0 && j.Note(lockstep.Copy(s, nextKeys, keys)) && j.Note(lockstep.Copy(s, nextValues, values)) {
		swap()
	}
	for pass := 0; pass < passes && j.OK(); pass++ {
		shift := uint32(pass * digitBits)
		j.Note(launchCountDigits(s, groups(batches), counts, keys, o, shift))
		if scan(j, counts, counts, false, 0); j.OK() {
			j.Note(launchPlaceKeys(s, groups(batches), nextKeys, keys, nextValues, values, words, counts, o, shift))
		}
		swap()
	}
}
