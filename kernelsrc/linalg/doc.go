// Package linalg is dense linear algebra in float32 and float64, and products of
// int8s, with the same bits on every device.
//
// A [Matrix] is row-major with a stride, as in gonum, so a mat.Dense goes in as
// it is:
//
//	a, err := linalg.Upload(s, linalg.General[float64](dense.RawMatrix()))
//
// Every sum of products has the order that its function states: one chain of
// fused multiply-adds for up to 16384 terms, and past that short chains that are
// added pairwise. Any tiling that keeps the order gives the same bits.
//
// A destination must not overlap an operand, except that it may be the very same
// view where a function says so. Functions that take a context wait for the
// stream; the others only queue work. Scratch memory, where a function takes any
// from the device's pool, is stated.
//
// Of this module, the package imports only the root package, backend, registry, bridge, job, kernel and fpmode.
package linalg

//go:generate go run github.com/lockstep-go/lockstep/internal/cmd/gen -library
