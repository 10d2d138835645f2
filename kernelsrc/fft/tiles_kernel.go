package fft

import "github.com/lockstep-go/lockstep/kernel"

// A group has so many threads, and so many slots for numbers in shared memory. None of these affects a result.
//
//lockstep:const
const threads, registers, slots = 256, 0, 2304

// These make a specialised form of passByTiles, in which they replace the fields of its layout and its
// tiling. Its indexes are then mostly constants, and it can do a step on the way in and one on the way out.
//
//lockstep:const
const (
	fixedLength, fixedSrcStep, fixedDstStep, fixedInner = 0, 0, 0, 0
	fixedRounds, fixedWidth, fixedPitch, fixedInPlace   = 0, 0, 0, false
	entry, exit                                         = plain, plain
)

const (
	specialised = fixedRounds != 0
	// A word holds the radices of all rounds.
	maxRounds, radixBits = 5, 6
	// fewColumns is the step below which neighbouring threads do better to run down a column.
	fewColumns = 4
	// pairsEach is how many pairs of a large prime's outputs a thread sums at once.
	pairsEach = 4
)

// mostHeld returns the largest radix whose butterfly a thread keeps in registers.
func mostHeld[F Float]() uint32 {
	if _, single := any(F(0)).(float32); single {
		return 32
	}
	return 16
}

// A tiling says how a group does a pass.
type tiling struct {
	rounds       uint32 // their radices, the first in the lowest bits
	width, pitch uint32 // columns in a tile, and slots from one to the next
	// inPlace has the pass read dst. No buffers then overlap, so it still runs the fastest variant.
	inPlace bool
}

// A round is what a group does between two barriers: up to three stages, in registers. One of radix 1 only copies.
//
// A number's slot in its column has a digit for each round, the first highest. The round
// turns that digit from one of the number's position into one of its frequency.
type round struct {
	radices     uint32 // of this round and those that follow
	radix, span uint32 // span is the product of the earlier radices
	stride      uint32 // in slots, between the numbers of a butterfly
	first       bool
}

// firstRound has an odd stride. Later rounds give its outputs to neighbouring threads, which thus use different banks.
func firstRound(radices, length uint32) round {
	r := newRound(radices, 1, length)
	r.stride, r.first = r.stride|1, true
	return r
}

func newRound(radices, span, length uint32) round {
	radix := max(radices%(1<<radixBits), 1)
	return round{radices, radix, span, length / max(span*radix, 1), false}
}

func (r round) next(length uint32) round {
	return newRound(r.radices>>radixBits, r.span*r.radix, length)
}

func (r round) isLast() bool { return r.radices < 1<<radixBits }

// passByTiles is the pass for GPUs, where a group takes a tile of columns. The first round reads
// global memory and the last writes it. In between a butterfly's outputs take the slots of its inputs,
// so one barrier a round is enough. The plan has made every index.
//
//lockstep:kernel name=launchPassByTiles group=threads registers=registers types=float32 types=float64 warm=gpu unchecked
func passByTiles[F Float](t kernel.Thread, dst, src []F, twiddles []number[F], l layout, by tiling, in, out step[F], d direction[F]) {
	if specialised {
		l, by = layout{fixedLength, l.columns, fixedSrcStep, fixedDstStep, fixedInner}, tiling{fixedRounds, fixedWidth, fixedPitch, fixedInPlace}
	}
	shared := kernel.Shared[[slots]number[F]](t)
	g := &tile[F]{l, by, uint32(t.GroupX()*t.GroupsY()+t.GroupY()) * by.width, dst, src, twiddles, shared[:], in, out, d}
	r := firstRound(by.rounds, l.length)
	if specialised {
		// The rounds are spelled out, so that each has a constant radix when loops are unrolled.
		do := func(r round) round {
			if r.radices != 0 {
				if r.radix <= mostHeld[F]() {
					g.round(t, r, int(r.radix))
				} else {
					g.primeRound(t, r)
				}
				if !r.isLast() || exit == untangled {
					t.Barrier()
				}
			}
			return r.next(l.length)
		}
		do(do(do(do(do(r)))))
		if exit == untangled {
			g.untangle(t)
		}
		return
	}
	for ; ; r = r.next(l.length) {
		switch r.radix {
		case 16:
			g.round(t, r, 16)
		case 8:
			g.round(t, r, 8)
		case 4:
			g.round(t, r, 4)
		case 2:
			g.round(t, r, 2)
		case 9:
			g.round(t, r, 9)
		case 3:
			g.round(t, r, 3)
		case 5:
			g.round(t, r, 5)
		case 7:
			g.round(t, r, 7)
		default:
			g.primeRound(t, r)
		}
		if r.isLast() {
			return
		}
		t.Barrier()
	}
}

// A tile is what a group works on.
type tile[F Float] struct {
	layout
	tiling
	firstColumn      uint32
	dst, src         []F
	twiddles, shared []number[F]
	in, out          step[F]
	d                direction[F]
}

// shareOut has the group's threads call f with each number below n.
func shareOut(t kernel.Thread, n uint32, f func(i uint32)) {
	for start := uint32(0); start < n; start += threads {
		if i := start + uint32(t.LocalX()); i < n {
			f(i)
		}
	}
}

func divMod(x, y uint32) (quotient, remainder uint32) {
	quotient = x / max(y, 1)
	return quotient, x - quotient*y
}

// A place says where a butterfly finds its numbers. A column past the last repeats that one, but stores nothing.
type place struct {
	column, row    uint32 // of the first number, in the first round or the last
	exists         bool
	rowStep        int
	slot, from, to int
	twiddle        int
}

// place returns that of a round's ith butterfly. Neighbours lie along memory.
func (g *tile[F]) place(r round, i uint32) place {
	count := g.length / max(r.radix, 1)
	var inTile, row uint32
	if g.srcStep < fewColumns || r.isLast() && g.dstStep < fewColumns && !r.first {
		inTile, row = divMod(i, count)
	} else {
		row, inTile = divMod(i, g.width)
	}
	p := place{column: g.firstColumn + inTile, row: row, exists: true, rowStep: int(count)}
	if !specialised || g.srcStep%max(g.width, 1) != 0 { // else the tiles are all whole
		p.column, p.exists = min(p.column, g.columns-1), p.column < g.columns
	}
	position, frequency := divMod(row, r.span)
	p.slot, p.twiddle = int(inTile*g.pitch+g.slot(frequency, r.span)+position), int(frequency*g.before())
	if r.first {
		p.from = int(g.srcStart(p.column) + row*g.srcStep)
	}
	if r.isLast() {
		p.to = int(g.dstStart(p.column) + row*g.dstStep)
	}
	if g.before() > 1 {
		p.twiddle += int(g.frequency(p.column))
	}
	return p
}

func (g *tile[F]) before() uint32 { return g.dstStep / max(g.inner, 1) }

// slot returns the first that has a frequency, after rounds whose radices have the product span.
func (g *tile[F]) slot(frequency, span uint32) (slot uint32) {
	for r := firstRound(g.rounds, g.length); r.span < span; r = r.next(g.length) {
		var digit uint32
		frequency, digit = divMod(frequency, r.radix)
		slot += digit * r.stride
	}
	return slot
}

// read sets each x[i] to input which(i) of a butterfly.
func (g *tile[F]) read(r round, p place, x []number[F], which func(i int) int) {
	fetch := func(src []F) {
		for i := range x {
			if row := which(i) * p.rowStep; entry == plain {
				x[i] = g.d.enter(numberAt(src, p.from+row*int(g.srcStep)))
			} else {
				x[i] = g.d.enter(g.in.load(src, g.element(p.column, int(p.row)+row)))
			}
		}
	}
	switch {
	case !r.first:
		for i := range x {
			x[i] = g.shared[p.slot+which(i)*int(r.stride)]
		}
	case g.inPlace:
		fetch(g.dst)
	default:
		fetch(g.src)
	}
}

// write makes each y[i] output which(i) of a butterfly.
func (g *tile[F]) write(r round, p place, y []number[F], which func(i int) int) {
	switch {
	case !r.isLast() || exit == untangled:
		for i := range y {
			g.shared[p.slot+which(i)*int(r.stride)] = y[i]
		}
	case p.exists:
		for i := range y {
			if row := which(i) * p.rowStep; exit == plain {
				setNumber(g.dst, p.to+row*int(g.dstStep), g.d.leave(y[i]))
			} else {
				g.out.store(g.dst, g.element(p.column, int(p.row)+row), g.d.leave(y[i]))
			}
		}
	}
}

// twiddled returns a number times twiddle i of its butterfly.
func (g *tile[F]) twiddled(r round, p place, x number[F], i int) number[F] {
	return x.times(g.twiddles[p.twiddle+i*int(r.span*g.before())])
}

// root returns power pq of an odd radix's root.
func (g *tile[F]) root(radix, q, p int) number[F] {
	return g.twiddles[rootIndex(int(g.before()*g.length), radix, q, p)]
}

// firstStage returns the first of the radices of n, which is at most 32.
func firstStage(n int) int {
	switch {
	case n&-n&0b101010 != 0:
		return 2
	case n%4 == 0:
		return 4
	case n%3 == 0:
		return 3
	case n%5 == 0:
		return 5
	}
	return n
}

// round gives each butterfly to a thread. Its radix is given again as a constant.
func (g *tile[F]) round(t kernel.Thread, r round, radix int) {
	r.radix = uint32(radix)
	shareOut(t, g.width*(g.length/uint32(radix)), func(i uint32) {
		p := g.place(r, i)
		if !p.exists && r.first && r.isLast() { // no barrier would part its loads from the last column's stores
			return
		}
		var x, y, room [32]number[F]
		// stage does the one that follows radices of this round with the product span, and returns the next span.
		stage := func(span int, twiddled bool) int {
			if span == radix {
				return span
			}
			n := firstStage(radix / span)
			if count := radix / n; twiddled {
				for q := count; q < radix; q++ {
					x[q] = g.twiddled(r, p, x[q], q/count*span+q%span)
				}
			}
			for b := range radix / n {
				butterfly(n, func(q int) number[F] { return x[b+q*(radix/n)] }, func(q int, v number[F]) { y[(b/span*n+q)*span+b%span] = v },
					room[:], func(e int) number[F] { return g.root(n, 1, e) })
			}
			for q := range radix {
				x[q] = y[q]
			}
			return span * n
		}
		inOrder := func(q int) int { return q }
		g.read(r, p, x[:radix], inOrder)
		stage(stage(stage(1, r.span*g.before() > 1), true), true)
		g.write(r, p, x[:radix], inOrder)
	})
}

// primeRound does what [oddButterfly] would for a radix that is too large for a thread. The sums and differences
// of all butterflies go to the slots past the columns, and from there each thread makes a few pairs of outputs.
func (g *tile[F]) primeRound(t kernel.Thread, r round) {
	radix, count := int(r.radix), g.width*(g.length/max(r.radix, 1))
	room := func(q int, i uint32) *number[F] { return &g.shared[int(g.width*g.pitch+i)+q*int(count)] }
	mirrored := func(q int) func(i int) int {
		return func(i int) int { return q + i*min(q, 1)*(radix-2*q) }
	}
	shareOut(t, count*(r.radix/2+1), func(task uint32) {
		pair, i := divMod(task, count)
		p, q := g.place(r, i), int(pair)
		var x [2]number[F]
		if g.read(r, p, x[:], mirrored(q)); q > 0 {
			if r.span*g.before() > 1 {
				x[0], x[1] = g.twiddled(r, p, x[0], q), g.twiddled(r, p, x[1], radix-q)
			}
			x[0], *room(radix-q, i) = x[0].plus(x[1]), x[0].minus(x[1])
		}
		*room(q, i) = x[0]
	})
	t.Barrier()
	shareOut(t, count*(r.radix/2/pairsEach+1), func(task uint32) {
		block, i := divMod(task, count)
		var even, odd [pairsEach]number[F]
		for c := range even {
			even[c] = *room(0, i)
		}
		for q := 1; 2*q < radix; q++ {
			sum, difference := *room(q, i), *room(radix-q, i)
			for c := range even {
				w := g.root(radix, q, int(block)*pairsEach+c)
				even[c], odd[c] = even[c].plusScaled(w.re, sum), odd[c].plusScaled(w.im, difference)
			}
		}
		p := g.place(r, i)
		for c := range even {
			q := int(block)*pairsEach + c
			if q == 0 { // whose products with zero would turn an infinity into a NaN
				odd[c] = number[F]{}
			}
			if y := [2]number[F]{even[c].plusI(odd[c]), even[c].minusI(odd[c])}; 2*q < radix {
				g.write(r, p, y[:], mirrored(q))
			}
		}
	})
}

// untangle does what the kernel of that name would, for whole rows that the last round has left in their slots.
func (g *tile[F]) untangle(t kernel.Thread) {
	n, d := g.length, direction[F]{1, g.out.by.scale / 2}
	shareOut(t, g.width*(n/2+1), func(i uint32) {
		inTile, k := divMod(i, n/2+1)
		mirror := min(n-k, n-1) // any, for k = 0
		a, b := g.shared[inTile*g.pitch+g.slot(k, n)], g.shared[inTile*g.pitch+g.slot(mirror, n)]
		x, y := d.leave(mix(a, b, g.out.factors[k])), d.leave(mix(b, a, g.out.factors[mirror]))
		if k == 0 {
			x, y = ends(a, g.out.by.scale)
		}
		if row := g.firstColumn + inTile; row < g.columns {
			setNumber(g.dst, int(row*(n+1)+k), x)
			setNumber(g.dst, int(row*(n+1)+n-k), y)
		}
	})
}
