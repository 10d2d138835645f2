package parallel

import "github.com/lockstep-go/lockstep/kernel"

// The most keys that mergeSort takes, of up to 32 bits and of 64.
const fewKeys32, fewKeys64 = 4096, 2048

func fewKeys[W word]() int {
	if width[W]() > 32 {
		return fewKeys64
	}
	return fewKeys32
}

// A thread of mergeSort works on a few keys together, so that it waits less for memory.
const (
	together = 4
	maxSteps = fewKeys32 / groupSize / together
)

// mergeSort has one group sort up to fewKeys keys, each with a value of size words,
// perhaps in place. A thread keeps its keys throughout, and tracks their places.
//
//lockstep:kernel name=launchMergeSort group=groupSize types=uint32,uint32 types=uint64,uint32
func mergeSort[W, V word](t kernel.Thread, dst, keys []W, dstValues, values []V, size int, o order) {
	var runs []W
	switch any(W(0)).(type) { // under an if, both arrays would count against the device's shared memory
	case uint64:
		runs = kernel.Shared[[fewKeys64]W](t)[:]
	default:
		runs = kernel.Shared[[fewKeys32]W](t)[:]
	}
	// The places that binary searches try lie a power of two apart, so they are spread over the banks.
	at := func(place uint32) *W { return &runs[(place^place>>5)%uint32(len(runs))] }

	n := uint32(len(keys))
	if n == 0 {
		return
	}
	steps := min((n-1)/(groupSize*together)+1, maxSteps)
	eachKey := func(visit func(step uint32, k int, i uint32)) {
		for step := range steps {
			for k := range together {
				visit(step, k, (step*together+uint32(k))*groupSize+uint32(t.LocalX()))
			}
		}
	}

	// The greatest key fills all places from n on, and stays there.
	for k := range len(runs) / groupSize {
		runs[k*groupSize+t.LocalX()] = ^W(0)
	}
	var mine [maxSteps][together]W
	var places [maxSteps][together]uint32
	eachKey(func(step uint32, k int, i uint32) {
		bits := key(o, keys[min(i, n-1)])
		if i >= n {
			bits = ^W(0)
		}
		mine[step][k], places[step][k] = bits, i
	})
	t.Barrier()
	for length := uint32(1); length < n; length *= 2 {
		eachKey(func(step uint32, k int, _ uint32) { *at(places[step][k]) = mine[step][k] })
		t.Barrier()
		for step := range steps {
			places[step] = mergedPlaces(at, length, mine[step], places[step])
		}
		t.Barrier()
	}

	eachKey(func(step uint32, k int, i uint32) {
		if i < n {
			dst[places[step][k]] = unkey(o, mine[step][k])
		}
	})
	for w := range size {
		var words [maxSteps][together]V
		eachKey(func(step uint32, k int, i uint32) { words[step][k] = values[int(min(i, n-1))*size+w] })
		t.Barrier()
		eachKey(func(step uint32, k int, i uint32) {
			if i < n {
				dstValues[int(places[step][k])*size+w] = words[step][k]
			}
		})
	}
}

// mergedPlaces returns where keys go when sorted runs of the given length are merged in
// pairs. To its place in its own run, each adds how many of the other run's keys precede it.
func mergedPlaces[W word](at func(uint32) *W, length uint32, keys [together]W, places [together]uint32) [together]uint32 {
	var preceding [together]uint32
	for span := length; span > 0; span /= 2 {
		for k, place := range places {
			other := *at((place&-length ^ length) + preceding[k] + (span-1)/2)
			if other < keys[k] || other == keys[k] && place&length != 0 {
				preceding[k] += (span + 1) / 2
			}
		}
	}
	for k := range places {
		places[k] = places[k]&^length + preceding[k]
	}
	return places
}
