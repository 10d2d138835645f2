// Package softfloat is IEEE 754 arithmetic in integers, for devices that lack an
// operation or get it wrong. It is written in the kernel language: the compiler
// turns it into functions that kernels call, and Go compiles it for the tests.
//
// A float is its encoding, and the type of that says which format: uint16, uint32 or
// uint64. Every result is rounded once, to nearest even. Subnormals are kept, and
// where a result is a NaN it is any NaN.
//
// The package imports nothing of this module.
package softfloat

import "embed"

// Source holds the files that are kernel code.
//
//go:embed format.go arithmetic.go divide.go compare.go convert.go
var Source embed.FS
