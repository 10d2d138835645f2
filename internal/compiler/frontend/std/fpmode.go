//go:build ignore

// Package fpmode is what kernels get for the internal package of that name. A
// device has no mode but the default.
package fpmode

func Do(f func()) { f() }

func Get[T any](f func() T) T { return f() }
