// Package crmath holds correctly rounded float32 functions: each returns the
// float32 nearest to the true value, for every argument. So they agree on every
// device, in ordinary Go, and with any other correctly rounded library.
//
// They compute in float64, so a device must have it, and they are slower than
// the float32 functions of package kmath. Their special cases and NaNs are the
// same.
//
// Of this module, the package imports only kernel, kmath, fpmode and registry.
package crmath

//go:generate go run github.com/lockstep-go/lockstep/internal/cmd/gen -library
