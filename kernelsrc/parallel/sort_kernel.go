package parallel

import "github.com/lockstep-go/lockstep/kernel"

// Each pass of the radix sort orders the keys by one digit, the lowest first. A group
// has a thread for each value of the digit.
const (
	digitBits = 8
	radix     = 1 << digitBits
)

// A radixPass is what the kernels of a pass need to know.
type radixPass struct {
	order order
	shift uint32 // of the digit
	share int    // how many keys a group counts
	team  int    // how many neighbouring shares add up their counts

	// A GPU can sort several rows at once, one for each y. Each share is then one batch.
	length, teams int // of a row
}

// row returns the group's row of x, which has size elements for each key.
func row[T any](t kernel.Thread, p radixPass, x []T, size int) []T {
	return x[t.GroupY()*p.length*size:][:p.length*size]
}

func digit[W word](p radixPass, bits W) uint32 {
	return uint32(key(p.order, bits)>>(p.shift%width[W]())) % radix
}

// digitCounts are rows that count keys by their digit.
type digitCounts struct {
	byShare, byTeam []uint32

	// These are empty if each share is one batch.
	beforeBatch []uint32 // the keys of its share that precede a batch
	starts      []int    // what firstPlace gives for each share
}

// ofRow returns the counts of the group's row, and in byShare perhaps more.
func (c digitCounts) ofRow(t kernel.Thread, p radixPass) digitCounts {
	c.byShare, c.byTeam = c.byShare[t.GroupY()*t.GroupsX()*radix:], c.byTeam[t.GroupY()*p.teams*radix:][:p.teams*radix]
	return c
}

// countDigits fills in the counts, but for starts. Those of the teams begin at zero.
//
//lockstep:kernel name=launchCountDigits group=groupSize types=uint32 types=uint64
func countDigits[W word](t kernel.Thread, c digitCounts, keys []W, p radixPass) {
	counts, me := kernel.Shared[[radix]uint32](t), t.LocalX()
	c, next := c.ofRow(t, p), t.GroupX()*(p.share/batch)+1
	for keys = share(t, row(t, p, keys, 1), p.share); ; keys, next = keys[batch:], next+1 {
		visitBatch(t, keys, func(_ int, bits W) { kernel.AtomicAdd(&counts[digit(p, bits)], 1) })
		t.Barrier()
		if len(keys) <= batch {
			break
		}
		c.beforeBatch[next*radix+me] = counts[me]
		t.Barrier()
	}
	c.byShare[t.X()] = counts[me]
	kernel.AtomicAdd(&c.byTeam[t.GroupX()/p.team*radix+me], counts[me])
}

// firstPlace returns where the first key with the thread's digit in the group's share goes:
// after all lower digits, and after that digit in earlier shares. Thanks to the teams that
// takes few rows, and a short sort needs no launch to scan them.
func firstPlace(t kernel.Thread, c digitCounts, team int) int {
	total := func(rows []uint32) (sum int) {
		for i := t.LocalX(); i < len(rows); i += radix {
			sum += int(rows[i])
		}
		return sum
	}
	ours := t.GroupX() / team
	earlier := total(c.byTeam[:ours*radix])
	lower, _, _ := kernel.Shared[tree[int]](t).scan(t, earlier+total(c.byTeam[ours*radix:]), 0, add)
	return lower + earlier + total(c.byShare[ours*team*radix:t.GroupX()*radix])
}

//lockstep:kernel name=launchFindStarts group=groupSize
func findStarts(t kernel.Thread, c digitCounts, team int) { c.starts[t.X()] = firstPlace(t, c, team) }

// sortBatch sorts the group's batch in shared memory, so that neighbouring threads can write
// neighbouring places. It sorts an item for each key, with the digit at the given bit. It
// returns an offset for each digit: an item's place is that plus its index.
func sortBatch[W word](s sorter, c digitCounts, keys []W, p radixPass, bit uint32, item func(i int, bits W) uint32) *[radix]int {
	t, offsets := s.t, kernel.Shared[[radix]int](s.t)
	var start int
	if len(c.starts) == 0 {
		start = firstPlace(t, c.ofRow(t, p), p.team)
	} else {
		batches := p.share / batch
		if start = c.starts[t.GroupX()/batches*radix+t.LocalX()]; t.GroupX()%batches != 0 {
			start += int(c.beforeBatch[t.X()])
		}
	}
	visitBatch(t, keys, func(i int, bits W) { *s.at(uint32(i)) = item(i, bits) })
	s.sort(len(keys), bit)
	offsets[t.LocalX()] = t.GroupY()*p.length + start - int(s.below(uint32(t.LocalX()), bit))
	t.Barrier()
	return offsets
}

// placeKeys moves keys of up to 32 bits to their places. A group takes a batch.
//
//lockstep:kernel name=launchPlaceKeys group=groupSize types=uint32
func placeKeys[W word](t kernel.Thread, dst, keys []W, c digitCounts, p radixPass) {
	s, keys, bit := newSorter(t), share(t, row(t, p, keys, 1), batch), p.shift%32
	offsets := sortBatch(s, c, keys, p, bit, func(_ int, bits W) uint32 { return uint32(key(p.order, bits)) })
	visitBatch(t, s.items[:len(keys)], func(i int, item uint32) { dst[offsets[item>>bit%radix]+i] = unkey(p.order, W(item)) })
}

// placePairs moves any keys to their places, each with a value of size words. It sorts
// tags, which hold the digit above the key's index in the batch. So it takes the same
// shared memory for all types, within the 32 KiB that OpenCL promises.
//
//lockstep:kernel name=launchPlacePairs group=groupSize types=uint32,uint32 types=uint64,uint32
func placePairs[W, V word](t kernel.Thread, dst, keys []W, dstValues, values []V, size int, c digitCounts, p radixPass) {
	const tagShift = 16
	s, keys, values := newSorter(t), share(t, row(t, p, keys, 1), batch), share(t, row(t, p, values, size), batch*size)
	offsets := sortBatch(s, c, keys, p, tagShift, func(i int, bits W) uint32 { return digit(p, bits)<<tagShift | uint32(i) })
	place := func(i int, tag uint32) int { return offsets[tag>>tagShift%radix] + i }

	permute(s, keys, func(i int, tag uint32, bits W) { dst[place(i, tag)] = bits })
	if size == 1 {
		permute(s, values, func(i int, tag uint32, v V) { dstValues[place(i, tag)] = v })
		return
	}
	for i := t.LocalX(); size > 0 && i < len(keys); i += groupSize {
		move(dstValues, place(i, s.items[i]), values, int(s.items[i]%(1<<tagShift)), size)
	}
}

// countAlone and placeAlone are a pass for a CPU. A core that takes a share alone is faster
// than a group of vector lanes, which would gather and scatter at every step.
//
//lockstep:kernel name=launchCountAlone group=1 types=uint32 types=uint64
func countAlone[W word](t kernel.Thread, counts [][radix]int, keys []W, p radixPass) {
	mine := &counts[t.GroupX()]
	clear(mine[:])
	eachDigit(share(t, keys, p.share), p, func(_ int, _ W, d uint32) { mine[d]++ })
}

//lockstep:kernel name=launchPlaceAlone group=1 types=uint32,uint32 types=uint64,uint32
func placeAlone[W, V word](t kernel.Thread, dst, keys []W, dstValues, values []V, size int, counts [][radix]int, p radixPass) {
	next, sum := kernel.Shared[[radix]int](t), 0
	for d := range radix {
		for s := range counts {
			if s == t.GroupX() {
				next[d] = sum
			}
			sum += counts[s][d]
		}
	}
	placeInOrder(pairs[W, V]{dst, dstValues}, pairs[W, V]{share(t, keys, p.share), share(t, values, p.share*size)}, size, next, p)
}

// placeInOrder moves each key, with its value of size words, to the next place for its digit.
func placeInOrder[W, V word](dst, src pairs[W, V], size int, next *[radix]int, p radixPass) {
	put := func(bits W, d uint32) (place int) {
		place = next[d]
		next[d], dst.keys[place] = place+1, bits
		return place
	}
	switch keys, values := src.keys, src.values; size {
	case 0:
		eachDigit(keys, p, func(_ int, bits W, d uint32) { put(bits, d) })
	case 1:
		eachDigit(keys, p, func(i int, bits W, d uint32) { dst.values[put(bits, d)] = values[i] })
	default:
		for i, bits := range keys {
			move(dst.values, put(bits, digit(p, bits)), values, i, size)
		}
	}
}

// eachDigit visits the keys in order. It finds a few digits ahead, since many processors
// are set to hold back a load until they know the addresses of all earlier stores.
func eachDigit[W word](keys []W, p radixPass, visit func(i int, bits W, d uint32)) {
	const ahead = 4
	i := 0
	for ; i <= len(keys)-ahead; i += ahead {
		few := *(*[ahead]W)(keys[i:])
		var digits [ahead]uint32
		for k, bits := range few {
			digits[k] = digit(p, bits)
		}
		for k, bits := range few {
			visit(i+k, bits, digits[k])
		}
	}
	for ; i < len(keys); i++ {
		visit(i, keys[i], digit(p, keys[i]))
	}
}
