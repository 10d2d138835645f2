// Package kernels holds the kernels that the benchmarks run, in plain, untuned Go.
//
// It imports kernel and, in generated code, the root package and registry.
package kernels

//go:generate go run github.com/lockstep-go/lockstep/internal/cmd/gen
