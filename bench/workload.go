package main

import (
	"fmt"
	"math/bits"
	"unsafe"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/bench/peers"
	"github.com/lockstep-go/lockstep/kernelsrc/random"
)

// A workload is one row's work: its data, and the ways to do it that several
// tables share.
type workload struct {
	name, size string
	arrays     []arraySpec

	ours     func(*dataset) error
	baseline func(*dataset, *peers.Baselines) error
	plain    func(*dataset)

	// How far each may be from ours: a baseline with the same arithmetic, one with its
	// compiler's default, and plain Go.
	baselineTolerance, defaultTolerance, plainTolerance tolerance
}

// An arraySpec describes an array as 32-bit words, which is how it is made,
// moved and compared.
type arraySpec struct {
	words   int
	fill    filler // nil if it is only written
	written bool
	typed   func(*lockstep.Buffer[uint32]) (lockstep.AnyBuffer, error)
}

// A filler makes random data, on the device that will use it.
type filler func(s *lockstep.Stream, words *lockstep.Buffer[uint32], seed uint64) error

func randomBits(s *lockstep.Stream, words *lockstep.Buffer[uint32], seed uint64) error {
	return random.Bits(s, words, seed, 0)
}

// between fills with floats that are spread evenly from lo to hi.
func between(lo, hi float32) filler {
	return func(s *lockstep.Stream, words *lockstep.Buffer[uint32], seed uint64) error {
		if err := randomBits(s, words, seed); err != nil {
			return err
		}
		return launchUniform(s, lockstep.Grid(words.Len()), words, lo, hi)
	}
}

// An array names one of a workload's arrays, of which each side has a copy.
type array[T any] struct{ index, length int }

func declare[T any](w *workload, n int, fill filler, written bool) array[T] {
	var element T
	typed := func(words *lockstep.Buffer[uint32]) (lockstep.AnyBuffer, error) {
		return lockstep.Reinterpret[T](words)
	}
	w.arrays = append(w.arrays, arraySpec{n * int(unsafe.Sizeof(element)) / 4, fill, written, typed})
	return array[T]{len(w.arrays) - 1, n}
}

func input[T any](w *workload, n int, fill filler) array[T]   { return declare[T](w, n, fill, false) }
func updated[T any](w *workload, n int, fill filler) array[T] { return declare[T](w, n, fill, true) }
func output[T any](w *workload, n int) array[T]               { return declare[T](w, n, nil, true) }

// on returns a side's copy of a.
func (a array[T]) on(d *dataset) *lockstep.Buffer[T] { return d.typed[a.index].(*lockstep.Buffer[T]) }

// in returns the copy of a side that works in Go's memory.
func (a array[T]) in(d *dataset) []T {
	return unsafe.Slice((*T)(unsafe.Pointer(&d.slices[a.index][0])), a.length)
}

// power formats a power of two.
func power(n int) string { return fmt.Sprint("2^", bits.TrailingZeros(uint(n))) }

func by(w, h int) string { return fmt.Sprint(w, "×", h) }
