package main

import (
	"errors"
	"math/rand/v2"
	"unsafe"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/kernelsrc/random"
)

// A filler makes an array's data, on the device that will use it.
type filler func(s *lockstep.Stream, words *lockstep.Buffer[uint32], seed uint64) error

func zeros(s *lockstep.Stream, words *lockstep.Buffer[uint32], _ uint64) error {
	return lockstep.Fill(s, words, 0)
}

func randomBits(s *lockstep.Stream, words *lockstep.Buffer[uint32], seed uint64) error {
	return random.Bits(s, words, seed, 0)
}

// shaped fills with random bits, and then has a kernel make something of them.
func shaped(launch func(*lockstep.Stream, *lockstep.Buffer[uint32]) error) filler {
	return func(s *lockstep.Stream, words *lockstep.Buffer[uint32], seed uint64) error {
		if err := randomBits(s, words, seed); err != nil {
			return err
		}
		return launch(s, words)
	}
}

// between fills with float32s that are spread evenly from lo to hi.
func between(lo, hi float32) filler {
	return shaped(func(s *lockstep.Stream, words *lockstep.Buffer[uint32]) error {
		return launchUniform(s, lockstep.Grid(words.Len()), words, lo, hi)
	})
}

// spread is between, for either type of float.
func spread[F float](lo, hi float64) filler {
	return func(s *lockstep.Stream, words *lockstep.Buffer[uint32], seed uint64) error {
		x, err := lockstep.Reinterpret[F](words)
		if err != nil {
			return err
		}
		return errors.Join(random.Uniform(s, x, seed, 0), launchStretch(s, lockstep.Grid(x.Len()), x, F(lo), F(hi)))
	}
}

// halves fills with float16s between -1 and 1.
var halves = shaped(func(s *lockstep.Stream, words *lockstep.Buffer[uint32]) error {
	return launchHalves(s, lockstep.Grid(words.Len()), words)
})

// floats declares an input of numbers from lo to hi.
func floats(w *workload, n int, lo, hi float32) array[float32] {
	return input[float32](w, n, between(lo, hi))
}

// integers declares an input of numbers from lo up to, but not including, hi.
func integers(w *workload, n, lo, hi int) array[int32] {
	return input[int32](w, n, shaped(func(s *lockstep.Stream, words *lockstep.Buffer[uint32]) error {
		return launchInRange(s, lockstep.Grid(n), words, lo, hi)
	}))
}

// whole fills with what the host makes.
func whole[T any](data func() []T) filler {
	return func(s *lockstep.Stream, words *lockstep.Buffer[uint32], _ uint64) error {
		typed, err := lockstep.Reinterpret[T](words)
		if err != nil {
			return err
		}
		return lockstep.Write(s, typed, data())
	}
}

// each fills with elements that the host makes one by one.
func each[T any](element func(i int, r *rand.Rand) T) filler {
	return func(s *lockstep.Stream, words *lockstep.Buffer[uint32], seed uint64) error {
		r := rand.New(rand.NewPCG(seed, 0))
		data := make([]T, 4*words.Len()/int(unsafe.Sizeof(*new(T))))
		for i := range data {
			data[i] = element(i, r)
		}
		return whole(func() []T { return data })(s, words, seed)
	}
}
