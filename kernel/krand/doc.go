// Package krand draws random numbers, in kernels and in ordinary Go, with the
// same bits in both.
//
// It is counter-based: a seed and a stream number name a sequence, and any
// point of it is reached at once. Give each thread a stream of its own:
//
//	r := krand.New(seed, uint64(t.X()))
//	x, y := r.Float32(), r.Float32()
//
// The generator is Philox4x32-10, from Salmon, Moraes, Dror and Shaw, "Parallel
// Random Numbers: As Easy as 1, 2, 3" (2011). It is not cryptographic.
//
// Of this module, the package imports only kernel, kmath, fpmode, and registry to
// make itself known to the compiler.
package krand

//go:generate go run github.com/lockstep-go/lockstep/internal/cmd/gen -library
