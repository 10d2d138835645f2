package parallel

import "github.com/lockstep-go/lockstep/kernel"

// The most keys that mergeSort takes, of up to 32 bits and of 64.
const fewKeys32, fewKeys64 = maxSlots * groupSize, runRoom

func fewKeys[W word]() int {
	if width[W]() > 32 {
		return fewKeys64
	}
	return fewKeys32
}

// mergeSort has one group sort up to fewKeys keys, each with a value of size words, perhaps in place.
//
//lockstep:kernel name=launchMergeSort group=groupSize types=uint32,uint32 types=uint64,uint32
func mergeSort[W, V word](t kernel.Thread, dst, x pairs[W, V], size int, o order) {
	var m merger[W]
	switch any(W(0)).(type) { // under an if, both would count against the device's shared memory
	case uint64:
		m = newMerger[W](t)
	default:
		m = merger[W]{t, kernel.Shared[[fewKeys32]W](t)[:], kernel.Shared[[fewKeys32]uint16](t)[:], maxSlots}
	}
	n := int32(min(len(x.keys), len(m.keys)))
	if n == 0 {
		return
	}
	for m.slots > 2 && m.slots/2*groupSize >= n { // so that most threads have work
		m.slots /= 2
	}
	m.load(x.keys, o, int(n), func(place int) int { return place })
	t.Barrier()
	m.sort(n, func(int32) (lo, hi int32) { return 0, n })
	storeMerged(m, n, x, 0, size, o, func(uint32) pairs[W, V] { return dst })
}
