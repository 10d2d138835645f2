package fft

import "github.com/lockstep-go/lockstep/kernel"

// A group of threads transforms up to a tile of numbers. Neither size affects a result.
//
//lockstep:const
const tile, threads = 2048, 128

// withElevenAndThirteen keeps the butterflies of those radices in registers too, at the price of
// a longer kernel. Without it they go through private memory, as larger ones do, with the same results.
//
//lockstep:const
const withElevenAndThirteen = false

// modulated has a pass apply its modulation. That takes registers, so other passes are built without it.
//
//lockstep:const
const modulated = false

const slots = tile + tile/8 // with padding against bank conflicts

// A round is what a group does between two barriers: one stage, or two in registers.
type round struct {
	radix  uint32 // of both stages together
	count  uint32 // butterflies in a column
	places uint32 // the index of the first one's place
	stride uint32 // in slots, between the numbers of a butterfly
	span   uint32 // the product of all earlier radices
	roots  uint32 // the index of the powers of an odd radix's root

	// A thread's number has the bits of its column and those of its first butterfly.
	// Whichever runs along memory comes lowest.
	columnShift, butterflyShift uint32
}

// A place is the first slot of a butterfly, and its frequency within the pass.
type place struct{ slot, frequency uint16 }

// A tiling says how a group shares out its columns.
type tiling struct {
	width, team uint32 // columns, and threads for each: powers of two
	pitch       uint32 // slots from one column to the next
	span        uint32 // the product of the radices of earlier passes
}

// A modulation has a transform's first pass do what [modulate] would, as it loads. Along the axis
// the source has a number for each factor, and counts as zero from there on.
type modulation[F Float] struct {
	factors []number[F]
	in      direction[F]
}

// load returns a row of a column. Past the end it repeats the last load, so that none is under a condition.
func (m modulation[F]) load(src []number[F], c paddedColumn, row uint32) number[F] {
	k := c.position + row*c.step
	within := min(k, uint32(len(m.factors))-1)
	x := m.in.enter(src[c.origin+within*c.inner]).times(m.factors[within])
	if k != within {
		x = number[F]{}
	}
	return x
}

// passByTiles is the pass for GPUs. The first round reads global memory and the last
// writes it. In between a butterfly's outputs take the slots of its inputs, so one
// barrier a round is enough. The plan has made every index.
//
// An empty src stands for dst. The buffers then never overlap, so a pass in place runs the fastest variant too.
//
//lockstep:kernel name=launchPassByTiles group=threads types=float32 types=float64 warm=gpu unchecked
func passByTiles[F Float](t kernel.Thread, dst, src, twiddles []number[F], rounds []round, places []place, l layout, by tiling, m modulation[F], d direction[F]) {
	shared := kernel.Shared[[slots]number[F]](t)
	for n := uint32(0); ; n++ {
		r, id := rounds[n], uint32(t.LocalX())
		first, last := n == 0, n+1 >= uint32(len(rounds))
		inTile := id >> (r.columnShift % 32) & (by.width - 1)
		column := uint32(t.GroupX())*by.width + inTile
		// Each of these takes a division.
		var from, to, frequency uint32
		var padded paddedColumn
		if first {
			from, padded = l.srcStart(column), l.padded(column, uint32(len(m.factors)))
		}
		if last {
			to = l.dstStart(column)
		}
		if by.span > 1 {
			frequency = l.frequency(column)
		}

		// run does the thread's butterflies of a stage of radix r1, and unless r2 is 1 of the next stage too.
		run := func(r1, r2 int, x, y, room []number[F]) {
			root := func(e int) number[F] { return twiddles[r.roots+uint32(e)] }
			for u := id >> (r.butterflyShift % 32) & (by.team - 1); u < r.count; u += by.team {
				p := places[r.places+u]
				slot, k := inTile*by.pitch+uint32(p.slot), frequency+uint32(p.frequency)*by.span
				fetch := func(src []number[F]) {
					if modulated {
						each(r1*r2, u, r.count, func(q int, row uint32) { x[q] = d.enter(m.load(src, padded, row)) })
					} else {
						each(r1*r2, from+u*l.srcStep, r.count*l.srcStep, func(q int, at uint32) { x[q] = d.enter(src[at]) })
					}
				}
				switch {
				case !first:
					each(r1*r2, slot, r.stride, func(q int, at uint32) { x[q] = shared[at] })
				case len(src) == 0:
					fetch(dst)
				default:
					fetch(src)
				}
				twoStages(r1, r2, x, y, room, root, r.span > 1, func(i int) number[F] { return twiddles[k+uint32(i)*r.span] })
				if last {
					each(r1*r2, to+u*l.dstStep, r.count*l.dstStep, func(q int, at uint32) { dst[at] = d.leave(y[q]) })
				} else {
					each(r1*r2, slot, r.stride, func(q int, at uint32) { shared[at] = y[q] })
				}
			}
		}
		inRegisters := func(r1, r2 int) {
			var x, y, room [16]number[F]
			run(r1, r2, x[:], y[:], room[:])
		}
		switch {
		case column >= l.columns:
		case r.radix == 16:
			inRegisters(4, 4)
		case r.radix == 8:
			inRegisters(2, 4)
		case r.radix == 4:
			inRegisters(4, 1)
		case r.radix == 2:
			inRegisters(2, 1)
		case r.radix == 9:
			inRegisters(3, 3)
		case r.radix == 3:
			inRegisters(3, 1)
		case r.radix == 5:
			inRegisters(5, 1)
		case r.radix == 7:
			inRegisters(7, 1)
		case withElevenAndThirteen && r.radix == 11:
			inRegisters(11, 1)
		case withElevenAndThirteen && r.radix == 13:
			inRegisters(13, 1)
		default:
			var x, room [maxRadix]number[F]
			run(int(r.radix|1), 1, x[:], x[:], room[:])
		}
		if last {
			return
		}
		t.Barrier()
	}
}

// each calls f with n evenly spaced indexes.
func each(n int, start, step uint32, f func(q int, at uint32)) {
	for q := range n {
		f(q, start+uint32(q)*step)
	}
}

// twoStages sets y to the outputs of a stage of radix r1 and the next, of radix r2,
// which is 1 if there is none. It overwrites x, the inputs. The first stage has
// twiddles 1 to r1-1, if it has any, and the second stage has those that follow.
func twoStages[F Float](r1, r2 int, x, y, room []number[F], root func(e int) number[F], twiddled bool, twiddle func(i int) number[F]) {
	if twiddled {
		for q := r2; q < r1*r2; q++ {
			x[q] = x[q].times(twiddle(q / r2))
		}
	}
	if r2 == 1 {
		butterfly(r1, func(q int) number[F] { return x[q] }, func(p int, v number[F]) { y[p] = v }, room, root)
		return
	}
	for j := range r2 {
		butterfly(r1, func(q int) number[F] { return x[q*r2+j] }, func(p int, v number[F]) { y[j*r1+p] = v }, room, root)
	}
	for i := r1; i < r1*r2; i++ {
		y[i] = y[i].times(twiddle(i))
	}
	for k := range r1 {
		butterfly(r2, func(q int) number[F] { return y[q*r1+k] }, func(p int, v number[F]) { y[p*r1+k] = v }, room, root)
	}
}
