package parallel

import "github.com/lockstep-go/lockstep/kernel"

// Each pass of the sort orders the keys by one digit, the lowest first. A group
// takes a batch, and has a thread for each value of the digit.
const (
	digitBits = 8
	radix     = 1 << digitBits
)

func digit[W word](o order, bits W, shift uint32) uint32 {
	return uint32(key(o, bits)>>shift) % radix
}

// countDigits counts each batch's digits. The counts are ordered by digit and
// batch, which is the order of the sorted keys.
//
//lockstep:kernel name=launchCountDigits group=groupSize types=uint32 types=uint64
func countDigits[W word](t kernel.Thread, counts []int, keys []W, o order, shift uint32) {
	local := kernel.Shared[[radix]uint32](t)
	visitAll(t, share(t, keys, batch), func(_ int, bits W) { kernel.AtomicAdd(&local[digit(o, bits, shift)], 1) })
	t.Barrier()
	counts[t.LocalX()*t.GroupsX()+t.GroupX()] = int(local[t.LocalX()])
}

// placeKeys moves each key to its place, given the exclusive scan of the counts,
// and with it a value of size words. It first sorts the batch in shared memory,
// so that neighbouring threads write neighbouring places.
//
// What it sorts there are the keys themselves, if they fit and have no values.
// Otherwise they are tags: the digit, above the key's index in the batch. So it
// takes the same shared memory for all types, within the 32 KiB that OpenCL promises.
//
//lockstep:kernel name=launchPlaceKeys group=groupSize types=uint32,uint32 types=uint64,uint32
func placeKeys[W, V word](t kernel.Thread, dst, keys []W, dstValues, values []V, size int, starts []int, o order, shift uint32) {
	const tagShift = 16
	_, long := any(W(0)).(uint64)
	tagged, at := long || size > 0, shift&31
	if tagged {
		at = tagShift
	}
	start := starts[t.LocalX()*t.GroupsX()+t.GroupX()]

	items, ours := kernel.Shared[sortBuffer](t), share(t, keys, batch)
	visitAll(t, ours, func(i int, bits W) {
		item := uint32(key(o, bits))
		if tagged {
			item = digit(o, bits, shift)<<tagShift | uint32(i)
		}
		*items.at(uint32(i)) = item
	})
	for i := len(ours) + t.LocalX(); i < len(items); i += groupSize {
		items[i] = ^uint32(0) // stays at the end
	}
	t.Barrier()
	items.sort(t, at)

	// An item's place is its index plus its digit's offset.
	offsets := kernel.Shared[[radix]int](t)
	offsets[t.LocalX()] = start - int(items.below(uint32(t.LocalX()), at))
	t.Barrier()
	for i := t.LocalX(); i < len(ours); i += groupSize {
		item := items[i]
		place := offsets[item>>at%radix] + i
		if from := int(item % (1 << tagShift)); tagged {
			dst[place] = ours[from]
			move(dstValues, place, values, t.GroupX()*batch+from, size)
		} else {
			dst[place] = unkey(o, W(item))
		}
	}
}
