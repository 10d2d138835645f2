// Package sparse has sparse matrices of float32 and float64, their products, and
// iterative solvers, with the same bits on every device.
//
// A matrix starts on the host as triplets, a [COO], which [ReadMatrixMarket] also
// returns. [COO.CSR] compresses its rows, and [Upload] makes that a [Matrix] on a device.
//
// Nothing is fused: each product is rounded before it is added. The order of a
// row's sum depends on the row alone, and [MulVec] states it.
//
// Functions that take a context wait for the stream; the others only queue work.
// Scratch memory, where a function takes any from the device's pool, is stated.
//
// Of this module, the package imports only the root package, backend, registry,
// kernel, linalg, parallel, job and fpmode.
package sparse

//go:generate go run github.com/lockstep-go/lockstep/internal/cmd/gen -library
