//go:build !(linux && amd64)

package ffi

// SkipDivideErrors does nothing: it exists for linux/amd64. On arm64 an integer
// division never traps.
func SkipDivideErrors() {}
