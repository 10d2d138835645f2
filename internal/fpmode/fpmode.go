// Package fpmode runs Go code in the default floating-point mode: rounding to
// nearest even, with subnormals kept and no traps.
//
// Go assumes that mode and never sets it. It belongs to the thread, in MXCSR on
// amd64 and FPCR on arm64, so any C code in the process can change it, as a
// library built with -ffast-math does when it is loaded. New threads inherit the
// change, and goroutines move between threads. So whatever computes, converts,
// compares, parses or prints floats for a result does that inside [Do].
//
// On other architectures the mode is taken to be the default.
//
// The package imports nothing of this module.
package fpmode

import "runtime"

// A Mode is the content of a thread's floating-point control register.
type Mode uint64

// Equal reports whether two modes are the same, apart from their record of the
// exceptions that have happened.
func (m Mode) Equal(other Mode) bool { return (m^other)&^statusBits == 0 }

// Do calls f in the default mode, and leaves the thread's mode as it found it,
// even if f changes it or panics. It takes a few nanoseconds, allocates nothing,
// and may be nested.
//
// The goroutine keeps to its thread meanwhile, which makes blocking dearer.
// Goroutines that f starts are not covered. Threads that C code starts during f
// inherit the default mode.
//
// It takes a function because the Go compiler is free to move arithmetic across
// a pair of calls.
//
//go:noinline
func Do(f func()) {
	runtime.LockOSThread()
	found := Current()
	defer restore(found)
	if !found.Equal(Default) {
		Set(Default)
	}
	f()
}

func restore(found Mode) {
	if !Current().Equal(found) {
		Set(found)
	}
	runtime.UnlockOSThread()
}

// Get is [Do] for a function that returns a value.
func Get[T any](f func() T) (result T) {
	Do(func() { result = f() })
	return result
}

// Try is [Do] for a function that returns a value or an error.
func Try[T any](f func() (T, error)) (result T, err error) {
	Do(func() { result, err = f() })
	return result, err
}
