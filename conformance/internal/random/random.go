// Package random holds the conformance cases of krand and kernelsrc/random.
// Expected values come from published vectors, and from krand compiled by Go.
//
// Of this module, it imports only the root package, check, kernel, registry and those two.
package random

import (
	"fmt"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/conformance/internal/check"
	"github.com/lockstep-go/lockstep/kernel/krand"
	lib "github.com/lockstep-go/lockstep/kernelsrc/random"
)

//go:generate go run github.com/lockstep-go/lockstep/internal/cmd/gen -library

const seed, stream = 0x0123456789abcdef, 0xfedcba9876543210

// Cases returns the cases.
func Cases() []check.Case {
	return []check.Case{
		{Name: "random/published", Run: published},
		{Name: "random/kernel", Run: inKernel},
		fills("bits", lib.Bits, one((*krand.Rand).Uint32)),
		fills("uniform/float32", lib.Uniform[float32], one((*krand.Rand).Float32)),
		fills("uniform/float64", lib.Uniform[float64], one((*krand.Rand).Float64)),
		fills("normal/float32", lib.Normal[float32], two((*krand.Rand).Normal32)),
		fills("normal/float64", lib.Normal[float64], two((*krand.Rand).Normal64)),
		below[uint32](3_000_000_019, (*krand.Rand).Uint32N),
		below[uint64](1<<63+29, (*krand.Rand).Uint64N),
	}
}

func one[T any](draw func(*krand.Rand) T) func(*krand.Rand) []T {
	return func(r *krand.Rand) []T { return []T{draw(r)} }
}

func two[T any](draw func(*krand.Rand) (T, T)) func(*krand.Rand) []T {
	return func(r *krand.Rand) []T {
		a, b := draw(r)
		return []T{a, b}
	}
}

func below[U uint32 | uint64](n U, draw func(*krand.Rand, U) U) check.Case {
	fill := func(s *lockstep.Stream, dst *lockstep.Buffer[U], seed, stream uint64) error {
		return lib.Below(s, dst, n, seed, stream)
	}
	return fills(fmt.Sprintf("below/%T", n), fill, one(func(r *krand.Rand) U { return draw(r, n) }))
}

func fills[T any](name string, fill func(*lockstep.Stream, *lockstep.Buffer[T], uint64, uint64) error, draw func(*krand.Rand) []T) check.Case {
	return check.Case{Name: "random/fill/" + name, Run: func(t *check.T) {
		var want []T
		for r := krand.New(seed, stream); len(want) < 10007; {
			want = append(want, draw(&r)...)
		}
		for _, n := range []int{0, 1, 2, 3, 5, 10007} {
			dst := check.Alloc[T](t, n)
			t.Must(fill(t.Stream, dst, seed, stream))
			check.Holds(t, fmt.Sprintf("%d values", n), dst, want[:n])
		}
	}}
}

// published has the known answers that come with Random123, the library of
// Philox's authors.
func published(t *check.T) {
	const ones = 0xffffffff
	words := check.Upload(t, [][4]uint32{{}, {ones, ones, ones, ones}, {0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344}})
	keys := check.Upload(t, [][2]uint32{{}, {ones, ones}, {0xa4093822, 0x299f31d0}})
	t.Must(launchEncrypt(t.Stream, lockstep.Grid(3), words, keys))
	check.Holds(t, "Philox", words, [][4]uint32{
		{0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8},
		{0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd},
		{0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1},
	})
}

// inKernel draws unevenly, and keeps each thread's Rand from one launch to the next.
func inKernel(t *check.T) {
	const n = 257
	want, generators := make([]uint64, n), make([]krand.Rand, n)
	for i := range generators {
		generators[i] = krand.New(seed, uint64(i))
	}
	got, kept := check.Alloc[uint64](t, n), check.Upload(t, generators)
	for range 2 {
		t.Must(launchWander(t.Stream, lockstep.Grid(n), got, kept))
		for i := range want {
			want[i] += uneven(&generators[i])
		}
	}
	check.Holds(t, "sums", got, want)
	check.Holds(t, "generators", kept, generators)
}
