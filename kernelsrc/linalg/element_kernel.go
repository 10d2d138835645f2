package linalg

import "github.com/lockstep-go/lockstep/kernel"

// Float is the set of element types.
type Float interface{ float32 | float64 }

// A layout places a matrix in a buffer. Steps can be exchanged or negative, so
// one kernel serves transposed and reversed operands.
type layout struct{ rows, cols, origin, rowStep, colStep int }

func (l layout) at(i, j int) int { return l.origin + i*l.rowStep + j*l.colStep }

// here is the index of the thread's element, in a grid of columns by rows.
func (l layout) here(t kernel.Thread) int { return l.at(t.Y(), t.X()) }

//lockstep:kernel name=launchFill types=float32 types=float64
func fill[F Float](t kernel.Thread, dst []F, d layout, v, diagonal F) {
	if t.X() == t.Y() {
		v = diagonal
	}
	dst[d.here(t)] = v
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
)

//lockstep:kernel name=launchCombine types=float32 types=float64
func combine[F Float](t kernel.Thread, op operation, dst []F, d layout, x []F, xl layout, y []F, yl layout, factor F) {
	if op == opStrictOnly && t.X() >= t.Y() {
		return
	}
	v := x[xl.here(t)]
	switch {
	case op == opScale:
		v *= factor
	case op == opAdd:
		v += y[yl.here(t)]
	case op == opSub:
		v -= y[yl.here(t)]
	case op == opLower && t.X() > t.Y():
		v = 0
	}
	dst[d.here(t)] = v
}

// A flaw is what find looks for.
type flaw uint8

const (
	flawNaN flaw = iota
	flawZero
	flawAsymmetry
)

// find leaves in first the greatest complement of a flawed element's number, in
// row-major order. So zero stands for none.
//
//lockstep:kernel name=launchFind types=float32 types=float64
func find[F Float](t kernel.Thread, first []uint64, what flaw, x []F, l layout, tolerance F) {
	v := x[l.here(t)]
	flawed := what == flawZero && v == 0 || what == flawNaN && v != v //nolint:gocritic // true of NaN alone
	if what == flawAsymmetry && t.X() > t.Y() {
		mirror := x[l.at(t.X(), t.Y())]
		flawed = v != mirror && !(kernel.Abs(v-mirror) <= tolerance)
	}
	if flawed {
		kernel.AtomicMax(&first[0], ^uint64(t.Y()*l.cols+t.X()))
	}
}
