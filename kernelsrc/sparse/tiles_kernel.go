package sparse

import "github.com/lockstep-go/lockstep/kernel"

const (
	groupSize = 256
	// A tile has at most tileTerms entries, in at most groupSize chains.
	tileTerms = 8 * groupSize
)

// A tile is the work of one group: some whole rows in a sequence, or a segment of
// a row that is longer than a tile. The run's target is that of the first.
type tile struct {
	run
	firstChain, chains uint32
	levels             uint32 // of the tallest tree over a row's chains
}

// A chain is the work of one thread in a tile. Its fields, from the lowest bit:
//
//	start  12 bits  its first entry, within the tile
//	length  6 bits
//	levels  3 bits  at how many levels of its row's tree it adds a partner to itself
//	isRoot  1 bit   it is its row's first, and so ends with the row's sum
//	row     8 bits  within the tile
type chain uint32

func newChain(start, length, levels, row int, isRoot bool) chain {
	c := chain(start | length<<12 | levels<<18 | row<<22)
	if isRoot {
		c |= 1 << 21
	}
	return c
}

func (c chain) start() uint32  { return uint32(c) & 0xfff }
func (c chain) length() uint32 { return uint32(c) >> 12 & 0x3f }
func (c chain) levels() uint32 { return uint32(c) >> 18 & 7 }
func (c chain) isRoot() bool   { return c>>21&1 != 0 }
func (c chain) row() int       { return int(c >> 22) }

// swizzle returns where shared memory keeps product k. Threads read a row's length
// apart, and for any padding some length would put them all in one bank. So each
// 32 products are permuted in another way.
func swizzle(k uint32) uint32 { return (k ^ (k/32*11)%32) % tileTerms }

// vectorByTiles is the product for GPUs. The group reads a tile's entries in the
// order of memory, whatever rows they are in, and leaves their products in shared
// memory. Each thread then sums a chain, and the chains of a row add up in a tree.
//
//lockstep:kernel name=launchVectorByTiles group=groupSize types=float32 types=float64 warm=gpu
func vectorByTiles[F Float](t kernel.Thread, y, partials []F, tiles []tile, chains []chain, columns []int32, values, x []F) {
	products, sums := kernel.Shared[[tileTerms]F](t), kernel.Shared[[groupSize]F](t)
	me, mine := uint32(t.LocalX()), tiles[t.GroupX()]
	var c chain
	if me < mine.chains {
		c = chains[mine.firstChain+me]
	}
	// Threads past the end repeat the last entry, so that no load has a condition of its own.
	var col [tileTerms / groupSize]int32
	var v [tileTerms / groupSize]F
	if mine.lo < mine.hi {
		for n := range col {
			k := min(uint32(mine.lo)+uint32(n)*groupSize+me, uint32(mine.hi)-1)
			col[n], v[n] = columns[k], values[k]
		}
	}
	// In a branch of their own, the checks of x cannot part those loads into several trips to memory.
	if mine.lo < mine.hi {
		for n := range col {
			v[n] *= x[col[n]]
		}
		for n := range col {
			products[swizzle(uint32(n)*groupSize+me)] = v[n]
		}
	}
	t.Barrier()

	var sum F
	for k := range c.length() {
		sum += products[swizzle(c.start()+k)]
	}
	sums[me] = sum
	for level := range mine.levels {
		t.Barrier()
		if level < c.levels() {
			sum += sums[(me+1<<level)%groupSize]
			sums[me] = sum
		}
	}
	switch {
	case !c.isRoot():
	case mine.to >= 0:
		y[int(mine.to)+c.row()] = sum
	default:
		partials[^mine.to] = sum
	}
}
