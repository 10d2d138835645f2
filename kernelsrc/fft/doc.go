// Package fft computes discrete Fourier transforms of any length, in one to three
// dimensions, with the same bits on every device.
//
// A [Plan] transforms complex arrays of one shape, and a [RealPlan] real ones. Signs,
// scaling and the half spectrum are NumPy's. Arrays are row-major, and a buffer that
// holds several, one after another, is a batch.
//
// The order of operations depends only on the shape, and docs/fft.md states it. A
// length is cut into stages, one for each factor. Each device does as many stages in
// one pass over memory as suits it, which changes no bit.
//
// Of this module, the package imports only the root package, backend, registry, job, kernel and fpmode.
package fft

//go:generate go run github.com/lockstep-go/lockstep/internal/cmd/gen -library
