package linalg

import "github.com/lockstep-go/lockstep/kernel"

// Float is the set of element types.
type Float interface{ float32 | float64 }

// A layout places a matrix in a buffer. Steps can be exchanged or negative, so
// one kernel serves transposed and reversed operands. The matrix may be the first of
// a stack of planes: the items of a batch, or the partial sums of a long product.
type layout struct{ rows, cols, origin, rowStep, colStep, planeStep int }

func (l layout) at(i, j int) int { return l.origin + i*l.rowStep + j*l.colStep }

func (l layout) plane(z int) layout {
	l.origin += z * l.planeStep
	return l
}

// withStep calls f with step, as a constant if it is 1. On a CPU, a gather then becomes a vector load.
func withStep(step int, f func(step int)) {
	if step == 1 {
		f(1)
	} else {
		f(step)
	}
}

// load and store reach the thread's element.
func load[F Float](t kernel.Thread, x []F, l layout) (v F) {
	withStep(l.colStep, func(step int) { v = x[l.at(t.Y(), 0)+t.X()*step] })
	return v
}

func store[F Float](t kernel.Thread, x []F, l layout, v F) {
	withStep(l.colStep, func(step int) { x[l.at(t.Y(), 0)+t.X()*step] = v })
}

//lockstep:kernel name=launchFill types=float32 types=float64
func fill[F Float](t kernel.Thread, dst []F, d layout, v, diagonal F) {
	if t.X() == t.Y() {
		v = diagonal
	}
	store(t, dst, d, v)
}

// An operation is what combine does to an element.
type operation uint8

const (
	opCopy       operation = iota // x
	opScale                       // x * factor
	opAdd                         // x + y
	opSub                         // x - y
	opLower                       // x, or 0 above the diagonal
	opStrictOnly                  // x below the diagonal, and no change elsewhere
	opFactor                      // like opLower, but y in the corners of panels
)

//lockstep:kernel name=launchCombine types=float32 types=float64
func combine[F Float](t kernel.Thread, op operation, dst []F, d layout, x []F, xl layout, y []F, yl layout, factor F) {
	if op == opStrictOnly && t.X() >= t.Y() {
		return
	}
	v := load(t, x, xl)
	switch {
	case op == opScale:
		v *= factor
	case op == opAdd:
		v += load(t, y, yl)
	case op == opSub:
		v -= load(t, y, yl)
	case (op == opLower || op == opFactor) && t.X() > t.Y():
		v = 0
	case op == opFactor && t.X()/panel == t.Y()/panel:
		v = load(t, y, yl)
	}
	store(t, dst, d, v)
}

const (
	// transposeBand is how many rows a thread of transposeByColumns copies.
	transposeBand = 64
	// widest is how many neighbouring elements fill a CPU's widest vector.
	widest = 16
)

// transposeByColumns copies x, whose row step is 1, to dst, whose column step is. It is for
// CPUs, which turn neighbouring threads' walks down x into vector loads and shuffles.
//
//lockstep:kernel name=launchTransposeByColumns types=float32 types=float64 warm=cpu
func transposeByColumns[F Float](t kernel.Thread, dst []F, d layout, x []F, xl layout) {
	j, i := t.X(), t.Y()*transposeBand
	end := min(i+transposeBand, d.rows)
	for ; i < end-(widest-1); i += widest {
		var piece [widest]F
		for n := range piece {
			piece[n] = x[xl.origin+j*xl.colStep+i+n]
		}
		for n, v := range piece {
			dst[d.origin+(i+n)*d.rowStep+j] = v
		}
	}
	for ; i < end; i++ {
		dst[d.origin+i*d.rowStep+j] = x[xl.origin+j*xl.colStep+i]
	}
}

// A flaw is what find looks for.
type flaw uint8

const (
	flawNaN flaw = iota
	flawZero
	flawPivot   // not positive and finite
	flawDivisor // zero, or not finite
	flawAsymmetry
)

func isPivot[F Float](v F) bool { return v > 0 && v*0 == 0 }

// sectionBits is how many bits of an element's number a word of find holds.
const sectionBits = 31

// find numbers the elements in row-major order, and has a word of first for each section
// of 1<<sectionBits. It leaves there the greatest complement of a flawed element's number
// within the section. So zero stands for none.
//
//lockstep:kernel name=launchFind types=float32 types=float64
func find[F Float](t kernel.Thread, first []uint32, what flaw, x []F, l layout, tolerance F) {
	v := load(t, x, l)
	flawed := what == flawZero && v == 0 || what == flawNaN && v != v //nolint:gocritic // true of NaN alone
	flawed = flawed || what == flawPivot && !isPivot(v) || what == flawDivisor && !(v != 0 && v*0 == 0)
	if what == flawAsymmetry && t.X() > t.Y() {
		mirror := x[l.at(t.X(), t.Y())]
		flawed = v != mirror && !(kernel.Abs(v-mirror) <= tolerance)
	}
	if n := t.Y()*l.cols + t.X(); flawed {
		kernel.AtomicMax(&first[n>>sectionBits], ^uint32(n&(1<<sectionBits-1)))
	}
}
