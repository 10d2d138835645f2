package fft

// The kinds of step. Each but the first has a kernel that does it alone.
const (
	plain     = iota
	modulated // modulate. Along the axis the buffer has a number for each factor
	untangled // tangle on the way in, and untangle on the way out
	reals     // expand and contract, of real numbers
	halved    // expand and contract, of half spectra
)

// A step turns a buffer into the input of a transform, or its output into a buffer, element by element.
// Its kind is a constant of passByTiles.
type step[F Float] struct {
	factors []number[F]
	by      direction[F]
}

// An element is number k of n along an axis. The numbers before and after that axis make outer and i.
type element struct{ outer, k, n, i, inner int }

// element returns the one in a row of a column, in the source of a first pass or the destination of a last one.
func (l layout) element(column uint32, row int) element {
	outer, rest := divMod(column, l.srcStep)
	k, i := divMod(rest, l.inner)
	step := int(l.srcStep / max(l.inner, 1))
	return element{int(outer), int(k) + row*step, int(l.length) * step, int(i), int(l.inner)}
}

// index returns that of its neighbour k, in a buffer with n numbers along the axis.
func (e element) index(k, n int) int { return (e.outer*n+k)*e.inner + e.i }

// load returns an element of the input. No load is under a condition, so that all can start at once.
func (s step[F]) load(src []F, e element) (x number[F]) {
	switch entry {
	case modulated:
		k := min(e.k, len(s.factors)-1)
		if x = s.by.enter(numberAt(src, e.index(k, len(s.factors)))).times(s.factors[k]); k != e.k {
			x = number[F]{}
		}
	case untangled:
		x = tangled(numberAt(src, e.index(e.k, e.n+1)), numberAt(src, e.index(e.n-e.k, e.n+1)), s.factors[e.k], e.k, s.by.scale)
	case reals:
		x.re = src[e.index(e.k, e.n)]
	case halved:
		if x = numberAt(src, e.index(min(e.k, e.n-e.k), e.n/2+1)); 2*e.k > e.n {
			x.im = -x.im
		}
		if e.k == 0 {
			x.im = 0
		}
	}
	return x
}

// store takes an element of the output.
func (s step[F]) store(dst []F, e element, x number[F]) {
	switch {
	case exit == modulated && e.k < len(s.factors):
		setNumber(dst, e.index(e.k, len(s.factors)), s.by.leave(x.times(s.factors[e.k])))
	case exit == reals:
		dst[e.index(e.k, e.n)] = x.re
	case exit == halved && 2*e.k < e.n:
		if e.k == 0 {
			x.im = 0
		}
		setNumber(dst, e.index(e.k, e.n/2+1), x)
	}
}
