package fft

import (
	"math"
	"math/bits"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/internal/job"
)

// A tileSize is a choice of the constants of passByTiles.
type tileSize struct{ tile, threads int }

func (s tileSize) slots() int { return s.tile + s.tile/8 }

// tileSizes returns those that are built. The first is the kernel as it is written, and the
// last is for devices that lack the shared memory for that. A thread takes about 70 registers
// in float32 and 130 in float64, so that an H100 holds three groups of up to 72 KiB.
func (t target) tileSizes() []tileSize {
	if t.numberBytes == 8 {
		return []tileSize{{tile, threads}, {4096, 256}, {8192, 256}, {16384, 512}, {1024, 64}}
	}
	return []tileSize{{tile, threads}, {4096, 128}, {8192, 256}, {1024, 64}}
}

const (
	sector    = 32  // bytes that memory moves at the least
	cacheLine = 128 // bytes that it moves best, and that the banks of shared memory cover
	// fewColumns is the step below which neighbouring threads do better to run down a column.
	fewColumns = 4
)

// A tiledPass is a pass as passByTiles does it.
type tiledPass struct {
	pass
	tiling
	tileSize
	rounds []int // their radices
	cost   float64
}

// tileFor returns the best way to do a pass, whose cost is infinite if there is none.
// Memory is at its best in pieces of so many bytes.
func (t target) tileFor(p pass, piece int) tiledPass {
	best := tiledPass{cost: math.Inf(1)}
	for _, size := range t.tileSizes() {
		if size.slots()*t.numberBytes <= t.sharedBytes && size.threads <= t.groupSize {
			if c := t.tiled(p, size, piece); c.cost < best.cost {
				best = c
			}
		}
	}
	return best
}

// tiled fits as many columns as it can into a tile. The cost is an estimate, in
// passes that run at the speed of memory.
func (t target) tiled(p pass, size tileSize, piece int) tiledPass {
	readsRows, writesRows := p.srcStep() < fewColumns, p.dstStep() < fewColumns
	// Along a row, enough threads must share a column to fill a sector.
	team := 1
	if writesRows && p.length >= 8 {
		team = sector / t.numberBytes
	}
	c := tiledPass{pass: p, tileSize: size, rounds: pairUp(p.radices, p.length/team), cost: math.Inf(1)}
	threads, banks := size.threads, cacheLine/t.numberBytes
	for width := threads / team; width > 0; width /= 2 {
		// Threads that access shared memory together start their columns in different banks.
		run := max(banks/width, 1)
		if readsRows {
			run = threads / width % banks
		}
		pitch := c.rounds[0] * c.firstStride()
		if width > 1 && run > 0 {
			pitch = (job.Pieces(pitch, run) | 1) * run
		}
		if width*pitch > size.slots() && len(c.rounds) > 1 {
			continue
		}
		c.tiling = tiling{uint32(width), uint32(threads / width), uint32(pitch), uint32(p.before)}
		c.cost = 1 + 0.05*float64(len(c.rounds))
		if !readsRows { // memory is slower in short pieces
			c.cost += 0.1 * float64(max(piece/(width*t.numberBytes), 1)-1) * max(sector/float64(width*t.numberBytes), 1)
		}
		// With one group on a multiprocessor, no other computes while it waits for memory.
		if size.tile*t.numberBytes > 64<<10 {
			c.cost += 0.3
		}
		c.cost += 0.02 * math.Abs(math.Log2(float64(size.tile)/tile))
		break
	}
	return c
}

// pairUp returns the radices of the rounds, of which none that joins two stages exceeds most.
func pairUp(radices []int, most int) (rounds []int) {
	for i := 0; i < len(radices); i++ {
		r := radices[i]
		if i+1 < len(radices) {
			if both := r * radices[i+1]; both <= most && (both == 8 || both == 9 || both == 16) {
				r, i = both, i+1
			}
		}
		rounds = append(rounds, r)
	}
	return rounds
}

// firstStride is the distance between the outputs of a butterfly of the first round.
// Later rounds give those to neighbouring threads, so an odd one spreads them over the banks.
func (c tiledPass) firstStride() int { return c.length/c.rounds[0] | 1 }

// tables returns the rounds and the places of their butterflies. A number's slot
// has a digit for each round, the first highest, which that round turns from one of
// its position into one of its frequency.
func (c tiledPass) tables(roots map[int]int) (rounds []round, places []place) {
	starts := []int{0} // the slot of each frequency so far
	for n, radix := range c.rounds {
		rest := c.length / (len(starts) * radix)
		r := round{
			radix: uint32(radix), count: uint32(c.length / radix), places: uint32(len(places)), stride: uint32(rest),
			span: uint32(c.before * len(starts)), roots: uint32(roots[radix]), butterflyShift: uint32(bits.TrailingZeros32(c.width)),
		}
		if radix == 9 {
			r.roots = uint32(roots[3])
		}
		if n == 0 {
			r.stride = uint32(c.firstStride())
		}
		if c.srcStep() < fewColumns || n == len(c.rounds)-1 && n > 0 && c.dstStep() < fewColumns {
			r.columnShift, r.butterflyShift = uint32(bits.TrailingZeros32(c.team)), 0
		}
		for j := range rest {
			for frequency, start := range starts {
				places = append(places, place{uint16(start + j), uint16(frequency)})
			}
		}
		earlier := starts
		for p := 1; p < radix; p++ {
			for _, start := range earlier {
				starts = append(starts, start+p*int(r.stride))
			}
		}
		rounds = append(rounds, r)
	}
	return rounds, places
}

// A modulable returns an operation with a modulation, which is none if it has no factors.
type modulable[F Float] func(m modulationBuffers[F]) operation[F]

func (f modulable[F]) plain() operation[F] { return f(modulationBuffers[F]{}) }

// byTiles prepares a transform for a GPU.
func byTiles[F Float](b *builder, c *circle, radices []int, inner int) modulable[F] {
	var passes []modulable[F]
	for _, p := range cut(radices, inner, func(p pass) float64 { return b.tileFor(p, cacheLine).cost }) {
		passes = append(passes, tiledOperation[F](b, c, p))
	}
	if passes == nil {
		b.Note(b.tooSmall())
	}
	return func(m modulationBuffers[F]) operation[F] {
		var s schedule[F]
		for _, pass := range passes {
			s, m = append(s, pass(m)), modulationBuffers[F]{}
		}
		return s.run
	}
}

// tiledOperation has a second tiling for buffers so small that the first would leave
// multiprocessors idle. Those lie in the second-level cache, which moves single sectors well.
func tiledOperation[F Float](b *builder, c *circle, p pass) modulable[F] {
	table, roots := twiddleTable(b, p, c, p.before*p.length, func(table []number[F], k, i int, w number[F]) { table[i*p.before+k] = w })
	twiddles, wide, narrow := upload(b, table), b.tileFor(p, cacheLine), b.tileFor(p, sector)
	large := tiledLaunch(b, wide, twiddles, roots)
	if narrow.tileSize == wide.tileSize {
		return large
	}
	small, enough := tiledLaunch(b, narrow, twiddles, roots), 2*b.units*int(wide.width)*p.length
	return func(m modulationBuffers[F]) operation[F] { return bySize(enough, small(m), large(m)) }
}

func tiledLaunch[F Float](b *builder, p tiledPass, twiddles *numbers[F], roots map[int]int) modulable[F] {
	hostRounds, hostPlaces := p.tables(roots)
	rounds, places, none := upload(b, hostRounds), upload(b, hostPlaces), job.Slice(b.Job, twiddles, 0, 0)
	return func(m modulationBuffers[F]) operation[F] {
		var defs []lockstep.Definition
		if p.tile != tile {
			defs = []lockstep.Definition{lockstep.Define("tile", p.tile), lockstep.Define("threads", p.threads)}
		}
		if !b.fewBuilds && (p.length%11 == 0 || p.length%13 == 0) {
			defs = append(defs, lockstep.Define("withElevenAndThirteen", true))
		}
		if m.factors == nil {
			m.factors = none
		} else {
			defs = append(defs, lockstep.Define("modulated", true))
		}
		return func(j *job.Job, dst, src *numbers[F], d direction[F]) {
			if dst.Overlaps(src) {
				src = none
			}
			if l := p.layout(dst.Len()); j.OK() {
				grid := lockstep.Grid(job.Pieces(int(l.columns), int(p.width)) * p.threads)
				j.Note(launchPassByTiles(j.Stream, grid, dst, src, twiddles, rounds, places, l, p.tiling, m, d, defs...))
			}
		}
	}
}
