package fft

import (
	"cmp"
	"math"
	"math/bits"
	"slices"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/internal/job"
)

const (
	sector    = 32  // bytes that memory moves at the least
	cacheLine = 128 // bytes that it moves best, and that the banks of shared memory cover
	subgroup  = 32  // threads
	// numbersEach is how many numbers of a tile a thread usually takes.
	numbersEach = 16
	// cachedTwiddles is the bytes of them that stay in the second-level cache while a batch streams through it.
	cachedTwiddles = 2 << 20
)

// A tiledPass is a pass as passByTiles does it.
type tiledPass struct {
	pass
	tiling
	specialised               bool
	threads, registers, slots int
	// interleaved has the same columns of all arrays go together, while their twiddles are in the cache.
	interleaved bool
	cost        float64 // an estimate, in passes that run at the speed of memory
}

// mostHeld is that of the plan's type.
func (t target) mostHeld() int {
	if t.numberBytes == 8 {
		return int(mostHeld[float32]())
	}
	return int(mostHeld[float64]())
}

// roundRadices joins the stages of a pass into rounds.
func (t target) roundRadices(p pass, specialised bool) (rounds []int) {
	for _, r := range p.radices {
		most := numbersEach
		if specialised && len(rounds) == 1 { // fewer than 16 outputs in float32 would not cover the banks
			most = t.mostHeld()
		}
		if p.dstStep() < fewColumns { // enough threads must share a row to fill a sector
			most = min(most, p.length*t.numberBytes/sector)
		}
		if n := len(rounds) - 1; n >= 0 && rounds[n]*r <= most && (specialised || slices.Contains([]int{8, 9, 16}, rounds[n]*r)) {
			rounds[n] *= r
		} else {
			rounds = append(rounds, r)
		}
	}
	// A thread's butterflies of 4 share their twiddles, except in the last round.
	if n := len(rounds); n > 2 && rounds[n-2] == 16 && rounds[n-1] == 4 {
		rounds[n-2], rounds[n-1] = 4, 16
	}
	// Where a single stage leaves too few threads to a row, copies take it through shared memory.
	sparse := func(step, radix int) bool { return specialised && step == 1 && p.length/radix*t.numberBytes < sector }
	if sparse(p.dstStep(), rounds[len(rounds)-1]) {
		rounds = append(rounds, 1)
	}
	if sparse(p.srcStep(), rounds[0]) {
		rounds = slices.Insert(rounds, 0, 1)
	}
	return rounds
}

// tiled lays out a tile of a given width.
func (t target) tiled(p pass, rounds []int, width int, specialised bool) tiledPass {
	c := tiledPass{pass: p, specialised: specialised}
	c.interleaved = p.after*p.inner == 1 && p.before*p.length*t.numberBytes > cachedTwiddles && p.before%width == 0
	for _, r := range slices.Backward(rounds) {
		c.rounds = c.rounds<<radixBits | uint32(r)
	}
	// Threads that access shared memory together start their columns in different banks.
	banks := cacheLine / t.numberBytes
	run := max(banks/width, 1)
	if rounds[0] == 1 {
		run = 1
	} else if p.srcStep() < fewColumns {
		run = p.length / rounds[0] % banks
	}
	pitch := rounds[0] * int(firstRound(c.rounds, uint32(p.length)).stride)
	if width > 1 && run > 0 {
		pitch = (job.Pieces(pitch, run) | 1) * run
	}
	c.width, c.pitch, c.slots = uint32(width), uint32(pitch), width*pitch

	// Half of a thread's registers hold its numbers, so a multiprocessor has room for 128 KiB of tiles.
	// With more, shared memory would leave the first-level cache too few lines for the loads in flight.
	each := max(slices.Max(rounds), numbersEach)
	c.registers = each * t.numberBytes / 2
	switch prime := slices.Max(p.radices); {
	case prime > t.mostHeld() || prime > 7 && !specialised:
		c.slots, each, c.registers = c.slots+width*p.length, 2*pairsEach, 0
	case prime > numbersEach: // its roots need more, so the compiler chooses
		c.registers = 0
	}
	c.threads = min(job.Pieces(width*p.length, each*subgroup)*subgroup, t.groupSize)
	return c
}

// tileFor returns the best way to do a pass, whose cost is infinite if there is none.
// Memory is at its best in pieces of so many bytes.
func (t target) tileFor(p pass, piece int, specialised bool) tiledPass {
	const forDriver = 1 << 10 // bytes of shared memory
	rounds, room := t.roundRadices(p, specialised), min(t.sharedBytes-forDriver, 160<<10)/t.numberBytes
	if !specialised {
		room = min(room, slots)
	}
	// A tile has at least 128 pieces, and one or more in each row.
	width, strided := 1<<bits.Len(uint(64*piece/t.numberBytes/p.length)), p.srcStep() >= fewColumns
	if strided {
		width = max(width, piece/t.numberBytes)
	}
	for ; width > 0 && len(rounds) <= maxRounds && p.length <= room; width /= 2 {
		c, rowBytes := t.tiled(p, rounds, width, specialised), width*t.numberBytes
		// With one group on a multiprocessor, no other computes while it waits for memory.
		alone := c.slots*t.numberBytes > 80<<10
		if c.slots > room || alone && width > 1 && (rowBytes > sector || !strided) {
			continue
		}
		if c.cost = 1 + 0.05*float64(len(rounds)); alone {
			c.cost += 0.65
		}
		if strided { // memory is slower in short pieces, and more so if they straddle sectors
			short := 0.1 * float64(max(piece/rowBytes, 1)-1) * max(sector/float64(rowBytes), 1)
			c.cost += short * float64(1+min(p.srcStep()*t.numberBytes%sector, 1))
		}
		if !specialised {
			c.threads, c.slots = min(threads, t.groupSize), room
		}
		return c
	}
	return tiledPass{cost: math.Inf(1)}
}

// appendDefinitions appends those of the pass's form of the kernel. A launch is quickest if their names are in order.
func (c *tiledPass) appendDefinitions(defs []lockstep.Definition, entry, exit int, inPlace bool) []lockstep.Definition {
	define := lockstep.Define[int]
	if c.specialised {
		defs = append(defs, define("entry", entry), define("exit", exit), define("fixedDstStep", c.dstStep()),
			lockstep.Define("fixedInPlace", inPlace), define("fixedInner", c.inner), define("fixedLength", c.length),
			define("fixedPitch", int(c.pitch)), define("fixedRounds", int(c.rounds)), define("fixedSrcStep", c.srcStep()),
			define("fixedWidth", int(c.width)), define("registers", c.registers))
	}
	if c.specialised || c.slots != slots || c.threads != threads {
		defs = append(defs, define("slots", c.slots), define("threads", c.threads))
	}
	return defs
}

// A tileOperation queues a pass over n numbers, from the buffer of one end to that of the other.
type tileOperation[F Float] func(j *job.Job, n int, to, from end[F], d direction[F])

// A tileSchedule is the passes of a transform on a GPU.
type tileSchedule[F Float] []tileOperation[F]

// byTiles prepares a transform for a GPU.
func byTiles[F Float](b *builder, c *circle, radices []int, inner int, specialised bool) (s tileSchedule[F]) {
	for _, p := range cut(radices, inner, func(p pass) float64 { return b.tileFor(p, cacheLine, specialised).cost }) {
		table := twiddleTable(b, p, c, p.before*p.length, func(table []number[F], k, i int, w number[F]) { table[i*p.before+k] = w })
		twiddles, wide := upload(b, table), b.tileFor(p, cacheLine, specialised)
		// Buffers so small that wide tiles would leave multiprocessors idle lie in the second-level cache, which moves single sectors well.
		large, small := launcher(b, wide, twiddles), launcher(b, b.tileFor(p, sector, specialised), twiddles)
		enough := 2 * b.units * int(wide.width) * p.length
		s = append(s, func(j *job.Job, n int, to, from end[F], d direction[F]) {
			if n < enough {
				small(j, n, to, from, d)
			} else {
				large(j, n, to, from, d)
			}
		})
	}
	if s == nil {
		b.Note(b.tooSmall())
	}
	return s
}

func launcher[F Float](b *builder, p tiledPass, twiddles *numbers[F]) tileOperation[F] {
	none := job.Slice(b.Job, twiddles, 0, 0)
	noParts := job.As[F](b.Job, none)
	step := func(e end[F]) stepBuffers[F] { return stepBuffers[F]{cmp.Or(e.factors, none), e.by} }
	return func(j *job.Job, n int, to, from end[F], d direction[F]) {
		l, by := p.layout(n), p.tiling
		if by.inPlace = to.parts.Overlaps(from.parts); by.inPlace {
			from.parts = noParts
		}
		defs := p.appendDefinitions(make([]lockstep.Definition, 0, 16), from.kind, to.kind, by.inPlace)
		grid := lockstep.Grid(job.Pieces(int(l.columns), int(p.width)) * p.threads)
		if p.interleaved {
			grid = lockstep.Grid(int(l.columns)/p.dstStep()*p.threads, p.dstStep()/int(p.width))
		}
		if j.OK() {
			j.Note(launchPassByTiles(j.Stream, grid, to.parts, from.parts, twiddles, l, by, step(from), step(to), d, defs...))
		}
	}
}

// run takes a transform from one end to the other. Work has its size, and passes between them may use it.
func (s tileSchedule[F]) run(j *job.Job, work *numbers[F], to, from end[F], d direction[F]) {
	alternate(j, len(s), work, work.Overlaps(from.parts), func(i int, dst *numbers[F]) {
		if i == len(s)-1 {
			s[i](j, work.Len(), to, from, d)
			return
		}
		next := plainEnd(j, dst)
		s[i](j, work.Len(), next, from, direction[F]{d.sign, 1})
		from = next
	})
}

func (s tileSchedule[F]) operation(j *job.Job, dst, src *numbers[F], d direction[F]) {
	s.run(j, dst, plainEnd(j, dst), plainEnd(j, src), d)
}
