package linalg

import "github.com/lockstep-go/lockstep/kernel"

// A mode is what a product does with its destination.
type mode uint8

const (
	assign        mode = iota // c = ab
	subtract                  // c = c - ab
	subtractLower             // the same, but elements above the diagonal may be left out
)

// sign is what one factor of each term is multiplied by.
func sign[F Float](how mode) F {
	if how == assign {
		return 1
	}
	return -1
}

//lockstep:kernel name=launchProductVector types=float32 types=float64
func productVector[F Float](t kernel.Thread, y, a []F, al layout, x []F) {
	var sum F
	for k, v := range x {
		sum = kernel.FMA(a[al.at(t.X(), k)], v, sum)
	}
	y[t.X()] = sum
}

// vectorBlocks sums one block of x times one column of b, into a row of sums for each block.
//
//lockstep:kernel name=launchVectorBlocks types=float32 types=float64
func vectorBlocks[F Float](t kernel.Thread, acrossBlocks bool, sums, x, b []F, bl layout) {
	chain := func(block, j int) {
		var sum F
		for k := block * blockTerms; k < min((block+1)*blockTerms, len(x)); k++ {
			sum = kernel.FMA(b[bl.at(k, j)], x[k], sum)
		}
		sums[block*bl.cols+j] = sum
	}
	if acrossBlocks {
		chain(t.X(), t.Y())
	} else {
		chain(t.Y(), t.X())
	}
}
