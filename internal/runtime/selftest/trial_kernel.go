package selftest

import "github.com/lockstep-go/lockstep/kernel"

// A Trial holds the operands of some products of tiles, and their results.
type Trial[F kernel.TileFactor, S kernel.TileSum] struct {
	A [kernel.TileRows][kernel.TileTerms]F
	B [kernel.TileTerms][kernel.TileCols]F
	// C has A×B added to it. Twice starts from constant zeros, and has A×B added twice.
	C, Twice [kernel.TileRows][kernel.TileCols]S
}

// Floats has each group do one trial.
//
//lockstep:kernel group=32 unchecked
func Floats(t kernel.Thread, trials []Trial[float64, float64]) {
	multiply(t, &trials[t.GroupX()], kernel.TileFMA)
}

// Bytes is [Floats] for int8s.
//
//lockstep:kernel group=32 unchecked
func Bytes(t kernel.Thread, trials []Trial[kernel.Int8x4, int32]) {
	multiply(t, &trials[t.GroupX()], kernel.TileDot4)
}

func multiply[F kernel.TileFactor, S kernel.TileSum](t kernel.Thread, x *Trial[F, S], add func(kernel.Thread, kernel.TileA[F], kernel.TileB[F], kernel.TileC[S]) kernel.TileC[S]) {
	a := kernel.LoadTileA(t, func(i, k int) F { return x.A[i][k] })
	b := kernel.LoadTileB(t, func(k, j int) F { return x.B[k][j] })
	c := kernel.LoadTileC(t, func(i, j int) S { return x.C[i][j] })
	add(t, a, b, c).Store(t, func(i, j int, sum S) { x.C[i][j] = sum })
	add(t, a, b, add(t, a, b, kernel.TileC[S]{})).Store(t, func(i, j int, sum S) { x.Twice[i][j] = sum })
}
