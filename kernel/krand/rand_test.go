package krand_test

import (
	"fmt"
	"math"
	"math/big"
	"slices"
	"testing"

	"github.com/lockstep-go/lockstep/internal/testing/codectest"
	"github.com/lockstep-go/lockstep/kernel/krand"
)

func ExamplePhilox() {
	fmt.Printf("%x\n", krand.Philox([4]uint32{}, [2]uint32{}))
	// Output: [6627e8d5 e169c58d bc57ac4c 9b00dbd8]
}

func ExampleRand() {
	r := krand.New(0, 0)
	fmt.Printf("%x %.4f\n", r.Uint64(), r.Float32())
	// Output: e169c58d6627e8d5 0.7357
}

func TestSequence(t *testing.T) {
	r := krand.New(2<<32|1, 4<<32|3)
	r.Uint32()
	r.SeekBlock(1<<32 - 1)
	for _, counter := range [][4]uint32{{1<<32 - 1, 0, 3, 4}, {0, 1, 3, 4}} {
		if got, want := [4]uint32{r.Uint32(), r.Uint32(), r.Uint32(), r.Uint32()}, krand.Philox(counter, [2]uint32{1, 2}); got != want {
			t.Errorf("block %v is %x, want %x", counter, got, want)
		}
	}
}

func TestBounded(t *testing.T) {
	r, words := krand.New(1, 0), krand.New(1, 0)
	scaled := func(n uint64, halves int) uint64 {
		fraction := new(big.Int)
		for i := range halves {
			word := new(big.Int).SetUint64(words.Uint64())
			fraction.Add(fraction, word.Lsh(word, uint(64*i)))
		}
		return fraction.Rsh(fraction.Mul(fraction, new(big.Int).SetUint64(n)), uint(64*halves)).Uint64()
	}
	for i := range uint64(2000) {
		n := (math.MaxUint64 - i) >> (i % 64)
		if got, want := r.Uint64N(n), scaled(n, 2); got != want {
			t.Fatalf("Uint64N(%d) = %d, want %d", n, got, want)
		}
		if got, want := r.Uint32N(uint32(n)), scaled(n&math.MaxUint32, 1); uint64(got) != want {
			t.Fatalf("Uint32N(%d) = %d, want %d", uint32(n), got, want)
		}
	}
}

// TestDistributions applies the Kolmogorov-Smirnov test at the 0.1% level. The sum
// of a normal pair is normal with variance 2 only if the two are independent.
func TestDistributions(t *testing.T) {
	const n = 50000
	uniform := func(x float64) float64 { return x }
	normal := func(x float64) float64 { return math.Erfc(-x/math.Sqrt2) / 2 }
	r := krand.New(7, 8)
	for _, c := range []struct {
		name string
		draw func() float64
		cdf  func(float64) float64
	}{
		{"Float32", func() float64 { return float64(r.Float32()) }, uniform},
		{"Float64", r.Float64, uniform},
		{"Normal32, first", func() float64 { a, _ := r.Normal32(); return float64(a) }, normal},
		{"Normal64, second", func() float64 { _, b := r.Normal64(); return b }, normal},
		{"Normal32, sum", func() float64 { a, b := r.Normal32(); return float64(a+b) / math.Sqrt2 }, normal},
	} {
		x, distance := make([]float64, n), 0.0
		for i := range x {
			x[i] = c.cdf(c.draw())
		}
		slices.Sort(x)
		for i, p := range x {
			distance = max(distance, p-float64(i)/n, float64(i+1)/n-p)
		}
		if limit := 1.95 / math.Sqrt(n); !(distance < limit) {
			t.Errorf("%s: distance %.5f, limit %.5f", c.name, distance, limit)
		}
	}
}

func TestRandRoundTrips(t *testing.T) {
	r := krand.New(1<<64-1, 2)
	r.Uint32()
	codectest.RoundTrip(t, r, krand.Rand{})
}
