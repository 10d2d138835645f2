// Package library is a kernel package for the cases about imports. Its names
// are also names of the package that imports it.
//
// It imports only kernel and registry.
package library

//go:generate go run github.com/lockstep-go/lockstep/internal/cmd/gen -library
