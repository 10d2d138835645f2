package ir

import "github.com/lockstep-go/lockstep/backend"

// The operands of an MMA are the thread's fragments of three tiles: of A from index
// FragmentA on, of B from FragmentB, and of C from FragmentC. Lane 4g+q holds these
// elements, as it does for PTX's mma.m16n8k8 on f64 and mma.m16n8k32 on s8:
//
//	A  (g, q)   (g+8, q)   (g, q+4)   (g+8, q+4)
//	B  (q, g)   (q+4, g)
//	C  (g, 2q)  (g, 2q+1)  (g+8, 2q)  (g+8, 2q+1)
const (
	FragmentA = 0
	FragmentB = 4
	FragmentC = 6

	// TileResults is the size of a fragment of C.
	TileResults = 4
)

// A TileFactor says where the row of A, or the column of B, lies that a lane needs for one
// result. Its element k is the operand Args[k/4] of the lane (lane&Mask)*Times + Plus + k%4.
type TileFactor struct {
	Args              [2]int
	Mask, Times, Plus int
}

// At returns the lane and the operand that hold element k, for a result in the given lane.
func (f TileFactor) At(lane, k int) (from, arg int) {
	return lane&f.Mask*f.Times + f.Plus + k%4, f.Args[k/4]
}

// TileFactors returns the factors for an element of a fragment of C. An MMA adds
// their products to it upward along k.
func TileFactors(element int) (a, b TileFactor) {
	half, column := element/2, element%2
	return TileFactor{[2]int{FragmentA + half, FragmentA + half + 2}, 28, 1, 0}, TileFactor{[2]int{FragmentB, FragmentB + 1}, 3, 8, 4 * column}
}

// TileStep returns the operation that adds one term to an MMA of type t.
func TileStep(t Type) Op {
	if t == F64 {
		return FMA
	}
	return Dot4
}

// FirstExtension returns the shift that extends the bytes of a dot product's first operand.
func (op Op) FirstExtension() Op {
	if op == Dot4Mixed {
		return ShrU
	}
	return ShrS
}

// MatrixUnit returns the kind that does an MMA of type t.
func MatrixUnit(t Type) backend.Features {
	if t == F64 {
		return backend.MatrixFloat64
	}
	return backend.MatrixInt8
}
