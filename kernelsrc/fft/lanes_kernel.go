package fft

import "github.com/lockstep-go/lockstep/kernel"

// Neither of these sizes affects a result.
//
//lockstep:const
const (
	// lanes is the size of a group: one vector of float32s.
	lanes = 8
	// capacity is how many numbers a thread can hold. They start as zeros, which takes time.
	capacity = 1024
)

// A block is one stage, over the slots of a column that fit the cache together.
type block struct {
	radix, span int32 // span is the product of the pass's earlier radices
	from, to    int32
	roots       int32 // the index of the powers of an odd radix's root
}

// A sweep says how groups share out the columns.
type sweep struct {
	extent int // neighbouring columns that are evenly spaced in both buffers: a row of the grid
	share  int // vectors of them that a group takes
	width  int // and that it holds at once: one, if it reads rows

	// Columns that are rows of memory are transposed on their way in or out.
	readsRows, writesRows bool
	// After the first pass, the first stage has twiddles too. They differ between lanes along the last axis.
	later, twiddlesByLane bool
}

// passByLanes is the pass for the CPU's JIT, where neighbouring threads are the lanes
// of a vector. A thread copies its columns to a private array, in the digit-reversed
// order that order gives, and transforms them there. So every index is the same in all
// lanes, and real and imaginary parts are whole vectors. The plan has made every index.
//
//lockstep:kernel name=launchPassByLanes group=lanes types=float32 types=float64 warm=cpu unchecked
func passByLanes[F Float](t kernel.Thread, dst, src []number[F], twiddles []F, order []int32, blocks []block, l layout, by sweep, inverse bool, scale F) {
	// The columns that fill no vector have a group of their own.
	vectors := by.extent / lanes
	start := min(t.GroupX()*by.share, vectors)
	end := max(min(start+by.share, vectors), start+1)
	if start*lanes+t.LocalX() >= by.extent {
		return
	}
	var work [2 * capacity]F
	// Swapping the parts on the way in and out does what conjugating would.
	swap := 0
	if inverse {
		swap = 1
	}
	res, ims := work[swap:], work[1-swap:]
	first, length := uint32(t.GroupY()*by.extent), int(l.length)

	for vector := start; vector < end; vector += by.width {
		x, width := vector*lanes+t.LocalX(), min(by.width, end-vector)
		put := func(slot int, a number[F]) { res[2*slot], ims[2*slot] = a.re, a.im }
		if by.readsRows {
			row := x * length
			alongRow(length, func(q int) { put(int(order[q]), src[row+q]) }, func(q int) {
				var run [lanes / 2]number[F]
				for i := range run {
					run[i] = src[row+q+i]
				}
				for i := range run {
					put(int(order[q+i]), run[i])
				}
			})
		} else {
			across(length, width, int(l.srcStart(first))+x, int(l.srcStep), func(q, column, at int) { put(column+int(order[q]), src[at]) })
		}

		for c := range width {
			transformColumn(work[2*c*length:], twiddles, blocks, by, 2*(vector+c)*length*lanes+t.LocalX(), int(l.frequency(first))*length)
		}

		get := func(slot int) number[F] { return number[F]{scaled(res[2*slot], scale), scaled(ims[2*slot], scale)} }
		if !by.writesRows {
			across(length, width, int(l.dstStart(first))+x, int(l.dstStep), func(p, column, at int) { dst[at] = get(column + p) })
			continue
		}
		for c := range width {
			row := (int(first) + x + c*lanes) * length
			store := func(p int) { dst[row+p] = get(c*length + p) }
			alongRow(length, store, func(p int) {
				for i := range lanes / 2 {
					store(p + i)
				}
			})
		}
	}
}

// alongRow covers a row with runs that fill a vector, which the JIT transposes in
// registers. The last run may overlap the one before. A shorter row goes one by one.
func alongRow(length int, one, run func(i int)) {
	const runLength = lanes / 2
	if length < runLength {
		for i := range length {
			one(i)
		}
		return
	}
	for i := 0; i < length; i += runLength {
		run(min(i, length-runLength))
	}
}

// across visits a thread's columns a row at a time. It gives the row, the first slot of
// the column, and the number's index in the buffer.
func across(length, width, start, step int, visit func(row, column, at int)) {
	for row := range length {
		for c := range width {
			visit(row, c*length, start+row*step+c*lanes)
		}
	}
}

// transformColumn does all blocks. Its twiddles start at one of two indexes: of the lane's own parts, or of numbers for all lanes.
func transformColumn[F Float](column, twiddles []F, blocks []block, by sweep, own, common int) {
	for _, s := range blocks {
		root := func(e int) number[F] { return numberAt(twiddles, int(s.roots)+e) }
		switch {
		case by.twiddlesByLane:
			stage(column, s, int(s.span), root, func(a number[F], i int) number[F] {
				return a.times(number[F]{twiddles[own+2*i*lanes], twiddles[own+(2*i+1)*lanes]})
			})
		case by.later || s.span > 1:
			stage(column, s, int(s.span), root, func(a number[F], i int) number[F] { return a.times(numberAt(twiddles, common+i)) })
		default:
			stage(column, s, 1, root, func(a number[F], _ int) number[F] { return a })
		}
	}
}

// stage does a block in place. twiddled returns a number times the ith twiddle of its column.
func stage[F Float](column []F, s block, span int, root func(e int) number[F], twiddled func(a number[F], i int) number[F]) {
	run := func(r int, room []number[F]) {
		for at := int(s.from); at < int(s.to); at += r * span {
			for k := range span {
				in := func(q int) number[F] {
					a := numberAt(column, at+k+q*span)
					if q == 0 {
						return a
					}
					return twiddled(a, k+q*span)
				}
				out := func(p int, a number[F]) { column[2*(at+k+p*span)], column[2*(at+k+p*span)+1] = a.re, a.im }
				butterfly(r, in, out, room, root)
			}
		}
	}
	inRegisters := func(r int) {
		var room [7]number[F]
		run(r, room[:])
	}
	switch s.radix {
	case 4:
		inRegisters(4)
	case 2:
		inRegisters(2)
	case 3:
		inRegisters(3)
	case 5:
		inRegisters(5)
	case 7:
		inRegisters(7)
	default:
		var room [maxRadix]number[F]
		run(int(s.radix|1), room[:])
	}
}
