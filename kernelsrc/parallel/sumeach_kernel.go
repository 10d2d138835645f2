package parallel

import "github.com/lockstep-go/lockstep/kernel"

// These kernels give each segment the sum that sumBlocks would. Terms past a segment's end
// count as the identity, which passes on a value that has no partner.

// A strip is the columns of a block that one thread adds at a time.
const (
	stripLevels = 3
	strip       = 1 << stripLevels
)

// orZero makes the sum of n terms +0 if there are none.
func orZero[T Number](sum T, n int) T {
	if n == 0 {
		return 0
	}
	return sum
}

func sumStrip[T Number](at func(k int) T) T {
	var l line[T]
	for k := range strip {
		l[k+1] = at(k)
	}
	return l.upsweep(stripLevels, add)
}

// terms are what a sum adds up: the elements of x, or their products with those of y.
type terms[T Number] struct {
	x, y     []T
	products bool // known when compiling
}

func elementsOf[T Number](x []T) terms[T]    { return terms[T]{x, x, false} }
func productsOf[T Number](x, y []T) terms[T] { return terms[T]{x, y[:len(x)], true} }

func (v terms[T]) len() int { return len(v.x) }

func (v terms[T]) in(s span) terms[T] { return terms[T]{part(v.x, s), part(v.y, s), v.products} }

// from returns the terms from i on. A thread that starts at its own first term has constant indexes,
// which take no registers.
func (v terms[T]) from(i int) terms[T] { return v.in(span{i, v.len() - i}) }

func (v terms[T]) at(i int) T {
	if v.products {
		return v.x[i] * v.y[i]
	}
	return v.x[i]
}

// padded is at, or the identity past the end.
func (v terms[T]) padded(i int) T {
	if uint(i) < uint(v.len()) {
		return v.at(i)
	}
	return identity[T]()
}

// shortColumn adds up a column of a short segment, which has at most four rows.
func (v terms[T]) shortColumn(c int) T {
	return v.padded(c) + v.padded(c+columns) + (v.padded(c+2*columns) + v.padded(c+3*columns))
}

// column adds up a column of up to a block.
func (v terms[T]) column(c int) T {
	eight := func(at func(int) T, row int) T { return sumStrip(func(k int) T { return at((row + k) * columns) }) }
	all := func(at func(int) T) T { return eight(at, 0) + eight(at, 8) + (eight(at, 16) + eight(at, 24)) }
	switch {
	case v.len() == block: // needs no test at each term
		return all(v.in(span{c, block - columns + 1}).at)
	case c >= v.len():
		return identity[T]()
	case v.len() <= 8*columns:
		return eight(v.from(c).padded, 0)
	default:
		return all(v.from(c).padded)
	}
}

// addAlone has a thread add up a short segment.
func addAlone[T Number](t kernel.Thread, dst []T, all terms[T], s segments) {
	s.ifShort(t, func(i int, in span) {
		const depth = 6 // for up to 32 strips
		x, strips := all.in(in), (min(in.n, columns)+strip-1)/strip
		var sums cascade[T]
		for k := range strips {
			var sum T
			switch c := k * strip; {
			case in.n > columns:
				sum = sumStrip(x.from(c).shortColumn)
			case c+strip <= in.n:
				sum = sumStrip(x.in(span{c, strip}).at)
			default:
				sum = sumStrip(x.from(c).padded)
			}
			sums.push(depth, k, sum, 0)
		}
		dst[i] = orZero(sums.total(depth, strips), in.n)
	})
}

func addByClusters[T Number](t kernel.Thread, dst []T, all terms[T], s segments, firstGroup int) {
	s.byClustersFrom(t, firstGroup, strip, func(c cluster, i int, in span) {
		var sum T
		if x := all.in(in); c.whole {
			sum = sumBySubgroup(t, x)
		} else {
			_, sum = reduceCluster(c, sumStrip(x.from(min(c.lane*strip, in.n)).padded), add)
		}
		if c.leads {
			dst[i] = orZero(sum, in.n)
		}
	})
}

// sumBySubgroup adds up a short segment.
func sumBySubgroup[T Number](t kernel.Thread, x terms[T]) T {
	var sums [strip]T
	if mine := x.from(min(t.Lane(), x.len())); x.len() <= columns {
		for k := range strip {
			sums[k] = mine.padded(k * lanes)
		}
	} else {
		for k := range strip {
			sums[k] = mine.shortColumn(k * lanes)
		}
	}
	return sumRow(t, sums)
}

// sumRow adds pairwise the values of a row, of which each lane has every 32nd. So
// there are eight sums across the lanes to make. At each of their first three levels a lane
// trades half of its values with its partner, which leaves 12 shuffles of 43.
func sumRow[T Number](t kernel.Thread, sums [strip]T) T {
	for level := range stripLevels {
		for k := range strip / 2 {
			if k < strip/2>>level {
				mine, theirs := sums[2*k], sums[2*k+1]
				if t.Lane()>>level&1 != 0 {
					mine, theirs = theirs, mine
				}
				sums[k] = mine + kernel.Shuffle(t, theirs, t.Lane()^1<<level)
			}
		}
	}
	// A lane's low three bits now tell which sum it holds, and the others which quarter of it.
	sum := sums[0]
	for level := range levels {
		sum += kernel.Shuffle(t, sum, t.Lane()^1<<((level+stripLevels)%levels))
	}
	return sum
}

func addPieces[T Number](t kernel.Thread, dst, partials []T, all terms[T], s segments, l level) {
	r := kernel.Shared[tree[T]](t)
	s.eachPiece(t.GroupX(), t.GroupY(), l, func(p piece) {
		r.reduce(t, all.in(p.span).column(t.LocalX()), add, func(sum T) {
			if p.alone() {
				dst[p.segment] = sum
			} else {
				partials[p.slot(1)] = sum
			}
		})
	})
}

// addRagged is the first stage of addPieces in its first groups, which are as many as the tasks, and addByClusters
// in the others. The work of both is uneven, so a GPU is busier with them in one launch.
func addRagged[T Number](t kernel.Thread, dst, partials []T, all terms[T], s segments, tasks int) {
	if t.GroupX() < tasks {
		addPieces(t, dst, partials, all, s, level{keep: 1})
	} else {
		addByClusters(t, dst, all, s, tasks)
	}
}

// A matrix is the columns of a [Segments], of which a thread takes size elements at a time.
type matrix struct{ rows, stride, size int }

// addDown adds down the columns of a matrix, with a thread for each column and part. A block's sum is the pairwise
// sum of its terms taken column by column, so a part is a stretch of that sequence, and the parts' sums are to be added
// pairwise too. A block has 2^rowLevels rows. With one, the sequence is in the matrix's order.
func addDown[T Number](t kernel.Thread, sums []T, x terms[T], m matrix, rowLevels uint32) {
	const depth = 8 // for the strips of a short segment
	rowLevels %= 8
	rowOf := func(i int) int { return i&(1<<rowLevels-1)*columns + i>>rowLevels }
	first, size := t.Y()*m.size, bounded(m.size, short)
	strips := (size + strip - 1) / strip
	var parts cascade[T]
	for n := range strips {
		top := first&^(block-1) + rowOf(first&(block-1)+n*strip)
		parts.push(depth, n, sumStrip(func(k int) T {
			if row := top + rowOf(k); row < m.rows && k < size {
				return x.at(min(row, m.rows-1)*m.stride + t.X()) // the min lets a guard drop the check
			}
			return identity[T]()
		}), 0)
	}
	sums[t.Y()*t.SizeX()+t.X()] = parts.total(depth, strips)
}

//lockstep:kernel name=launchSumAlone warm=cpu types=float32
func sumAlone[T Number](t kernel.Thread, dst, x []T, s segments) {
	addAlone(t, dst, elementsOf(x), s)
}

//lockstep:kernel name=launchSumByClusters group=clusterGroup registers=40 warm=gpu types=float32
func sumByClusters[T Number](t kernel.Thread, dst, x []T, s segments) {
	addByClusters(t, dst, elementsOf(x), s, 0)
}

//lockstep:kernel name=launchSumPieces group=groupSize types=float32
func sumPieces[T Number](t kernel.Thread, dst, partials, x []T, s segments, l level) {
	addPieces(t, dst, partials, elementsOf(x), s, l)
}

//lockstep:kernel name=launchSumRagged group=groupSize registers=48 warm=gpu types=float32
func sumRagged[T Number](t kernel.Thread, dst, partials, x []T, s segments, tasks int) {
	addRagged(t, dst, partials, elementsOf(x), s, tasks)
}

//lockstep:kernel name=launchSumDown types=float32
func sumDown[T Number](t kernel.Thread, sums, x []T, m matrix, rowLevels uint32) {
	addDown(t, sums, elementsOf(x), m, rowLevels)
}

//lockstep:kernel name=launchDotAlone warm=cpu types=float32
func dotAlone[T Number](t kernel.Thread, dst, x, y []T, s segments) {
	addAlone(t, dst, productsOf(x, y), s)
}

//lockstep:kernel name=launchDotByClusters group=clusterGroup warm=gpu types=float32
func dotByClusters[T Number](t kernel.Thread, dst, x, y []T, s segments) {
	addByClusters(t, dst, productsOf(x, y), s, 0)
}

//lockstep:kernel name=launchDotPieces group=groupSize types=float32
func dotPieces[T Number](t kernel.Thread, dst, partials, x, y []T, s segments, l level) {
	addPieces(t, dst, partials, productsOf(x, y), s, l)
}

//lockstep:kernel name=launchDotRagged group=groupSize warm=gpu types=float32
func dotRagged[T Number](t kernel.Thread, dst, partials, x, y []T, s segments, tasks int) {
	addRagged(t, dst, partials, productsOf(x, y), s, tasks)
}

//lockstep:kernel name=launchDotDown types=float32
func dotDown[T Number](t kernel.Thread, sums, x, y []T, m matrix, rowLevels uint32) {
	addDown(t, sums, productsOf(x, y), m, rowLevels)
}
