package parallel

// A pair is the number hi plus lo, with twice the digits of an F.
type pair[F Float] struct{ hi, lo F }

// An expansion holds a sum as a pair. That is exact for most data, and far
// cheaper than a cell, which takes what does not fit.
type expansion[F Float] struct {
	pair[F]
	spilled bool // part of the sum is in the cell
}

// twoSum returns a+b and its rounding error, which is NaN if anything is not finite.
func twoSum[F Float](a, b F) (sum, err F) {
	sum = a + b
	part := sum - a
	return sum, (a - (sum - part)) + (b - part)
}

// eachPart visits floats whose true sum is n units. The unit is a power of two.
func eachPart[F Float](n int, unit F, visit func(F)) {
	for ; n != 0; n -= int(F(n)) {
		visit(F(n) * unit)
	}
}

// absorb adds x, and returns what it has lost of the sum. After a NaN, all is lost.
func (e *pair[F]) absorb(x F) (lost F) {
	e.hi, lost = twoSum(e.hi, x)
	e.lo, lost = twoSum(e.lo, lost)
	return lost
}

// tryAdd adds x if that loses nothing, and reports whether it did.
func (e *pair[F]) tryAdd(x F) bool {
	hi, rest := twoSum(e.hi, x)
	lo := e.lo + rest
	if lo-e.lo != rest || lo-rest != e.lo { // taking away the larger is exact
		return false
	}
	e.hi, e.lo = hi, lo
	return true
}

// add adds x to e and its cell, and loses nothing.
func (e *expansion[F]) add(cell []uint32, x F) {
	next := e.pair
	if lost := next.absorb(x); lost != 0 {
		if !isFinite(lost) {
			next, lost = e.pair, x
		}
		addTerm(cell, lost)
		e.spilled = true
	}
	e.pair = next
}

// flush adds hi and lo to the cell.
func (e pair[F]) flush(cell []uint32) {
	for ; e.hi != 0 || e.lo != 0; e.hi, e.lo = e.lo, 0 {
		addTerm(cell, e.hi)
	}
}

// value returns the sum of e and its cell, rounded once. It uses up the cell.
func (e expansion[F]) value(cell []uint32) F {
	if !e.spilled {
		return e.hi + e.lo
	}
	e.flush(cell)
	return round[F](cell)
}
