package linalg

// A mode is what a product does with its destination.
type mode uint8

const (
	assign        mode = iota // c = ab
	subtract                  // c = c - ab
	assignLower               // like assign, but elements above the diagonal may be left out
	subtractLower             // likewise
)

func (how mode) subtracts() bool { return how&subtract != 0 }
func (how mode) lower() bool     { return how >= assignLower }

// sign is what one factor of each term is multiplied by.
func sign[F Float](how mode) F {
	if how.subtracts() {
		return -1
	}
	return 1
}

// A seat is the row and term at which a thread starts, when a group loads a block of a matrix.
type seat struct{ row, k int }

// seatFor puts neighbouring threads at neighbouring addresses.
func seatFor(thread int, l layout, rows, terms int) seat {
	if l.colStep == 1 || l.colStep == -1 {
		return seat{thread / terms, thread % terms}
	}
	return seat{thread % rows, thread / rows}
}
