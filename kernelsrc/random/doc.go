// Package random fills buffers with random numbers.
//
// Each function writes what repeated calls of one method of krand.New(seed,
// stream) would return, so a result depends on nothing else, and a longer
// buffer starts with a shorter one's values. No scratch memory is used.
//
// Of this module, the package imports only the root package, kernel, krand and registry.
package random

//go:generate go run github.com/lockstep-go/lockstep/internal/cmd/gen -library
