// Package vec has vectors of two, three and four numbers, for kernels and for
// ordinary Go.
//
// They are plain structs with Go's layout, so a Vec3[float32] takes 12 bytes in
// a buffer. Operations work on each component as Go's operators do. Every
// product is rounded before it is added, and sums run from X to W.
//
// Of this module, it imports only kernel, and registry to make itself known to
// the compiler.
package vec

//go:generate go run github.com/lockstep-go/lockstep/internal/cmd/gen -library
