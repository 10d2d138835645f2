// Package kernels holds the kernels that the benchmarks run, in plain, untuned
// Go with the checks on. They stay that way: speed has to come from the
// compiler and the runtime, so that everybody's kernels get it.
//
// Of this module, it imports the root package, registry, kernel/... and the
// pixel formats of imaging.
package kernels

//go:generate go run github.com/lockstep-go/lockstep/internal/cmd/gen
