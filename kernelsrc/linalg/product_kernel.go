package linalg

import "github.com/lockstep-go/lockstep/kernel"

// A mode is what a product does with its destination.
type mode uint8

const (
	assign        mode = iota // c = ab
	subtract                  // c = c - ab
	assignLower               // like assign, but elements above the diagonal may be left out
	subtractLower             // likewise
	scale                     // c = alpha*ab + beta*c
)

func (how mode) subtracts() bool { return how&subtract != 0 }
func (how mode) lower() bool     { return how&assignLower != 0 }

// sign is what one factor of each term is multiplied by.
func sign[F Float](how mode) F {
	if how.subtracts() {
		return -1
	}
	return 1
}

// scaled returns alpha*sum + beta*old(). A term whose factor is zero is left out.
func scaled[F Float](alpha, sum, beta F, old func() F) F {
	var rest F
	if beta != 0 {
		rest = beta * old()
	}
	v := kernel.FMA(alpha, sum, rest)
	if beta == 0 {
		v = alpha * sum
	}
	if alpha == 0 {
		v = rest
	}
	return v
}

// finish stores the end of a chain.
func finish[F Float](how mode, dst *F, sum, alpha, beta F) {
	if how == scale {
		sum = scaled(alpha, sum, beta, func() F { return *dst })
	}
	*dst = sum
}

// deliver gives the thread's element of c a sum that was made without it.
func deliver[F Float](t kernel.Thread, how mode, c []F, cl layout, sum, alpha, beta F) {
	old := func() F { return load(t, c, cl) }
	if how.subtracts() {
		sum = old() - sum
	} else if how == scale {
		sum = scaled(alpha, sum, beta, old)
	}
	store(t, c, cl, sum)
}

// deliverPlanes gives each plane of c that of sums.
//
//lockstep:kernel name=launchDeliverPlanes types=float32 types=float64
func deliverPlanes[F Float](t kernel.Thread, how mode, c []F, cl layout, sums []F, sl layout, alpha, beta F) {
	deliver(t, how, c, cl.plane(t.Z()), load(t, sums, sl.plane(t.Z())), alpha, beta)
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
