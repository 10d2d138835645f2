// Package kernels holds the kernels that the benchmarks run, in plain, untuned Go.
//
// Of this module, it imports the root package, registry, kernel and kmath.
package kernels

//go:generate go run github.com/lockstep-go/lockstep/internal/cmd/gen
