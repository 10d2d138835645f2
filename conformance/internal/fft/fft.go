// Package fft holds the conformance cases of kernelsrc/fft. Expected values come from
// plain loops in the documented order, with roots of unity from math/big.
//
// Of this module, it imports only the root package, check, kernel and kernelsrc/fft.
package fft

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/conformance/internal/check"
	lib "github.com/lockstep-go/lockstep/kernelsrc/fft"
)

// Cases returns the cases.
func Cases() []check.Case {
	return append(cases[float32, complex64]("float32"), cases[float64, complex128]("float64")...)
}

func cases[F lib.Float, C lib.Complex](name string) []check.Case {
	// The first number of each is the size of the batch, and the others are the shape.
	group := func(kind string, run func(*check.T, []int, []F, lib.Norm), batches ...[]int) check.Case {
		return check.Case{Name: "fft/" + kind + "/" + name, Run: func(t *check.T) {
			for i, b := range batches {
				run(t, b[1:], noise[F](2*product(b)), lib.Norm(i%3))
			}
		}}
	}
	complexes, reals := complexes[F, C], reals[F, C]
	withInfinity := func(t *check.T, shape []int, parts []F, norm lib.Norm) {
		parts[2] = F(math.Inf(1))
		complexes(t, shape, parts, norm)
	}
	return []check.Case{
		group("lengths", complexes, []int{0, 8}, []int{0, 0}, []int{3, 1}, []int{3, 2}, []int{2, 3}, []int{35, 8}, []int{2, 16},
			[]int{1, 49}, []int{2, 61}, []int{3, 143}, []int{2, 135}, []int{3, 256}, []int{1, 1000}),
		group("primes", complexes, []int{2, 67}, []int{1, 134}, []int{1, 257}, []int{1, 67, 3}),
		group("long", complexes, []int{1, 8192}),
		group("axes", complexes, []int{0, 3, 0}, []int{2, 1, 1}, []int{2, 12, 17}, []int{1, 32, 32}, []int{1, 4, 1, 5}, []int{2, 3, 6, 10}),
		group("real", reals, []int{0, 0}, []int{0, 6}, []int{2, 1}, []int{3, 2}, []int{2, 9}, []int{3, 64}, []int{1, 67}, []int{1, 134},
			[]int{2, 6, 20}, []int{1, 5, 1}, []int{1, 3, 4, 7}),
		group("long-real", reals, []int{3, 512}, []int{2, 640}),
		group("factors", withInfinity, []int{2, 17}, []int{3, 19 * 23}, []int{2, 4 * 31}, []int{2, 22, 3}),
		{Name: "fft/specials/" + name, Run: specials[F, C]},
		{Name: "fft/graph/" + name, Run: inGraph[F, C]},
	}
}

func product(factors []int) int {
	n := 1
	for _, f := range factors {
		n *= f
	}
	return n
}

func noise[F lib.Float](n int) []F {
	r := rand.NewPCG(uint64(n), 15)
	return each(make([]F, n), func(int, F) F { return F(float64(int64(r.Uint64())) / (1 << 63)) })
}

func paired[F lib.Float](parts []F) []z[F] {
	return each(parts[:len(parts)/2], func(i int, _ F) z[F] { return z[F]{parts[2*i], parts[2*i+1]} })
}

// stored returns numbers as a kernel stores them, with the one NaN.
func stored[F lib.Float](x []z[F]) []z[F] {
	canonical := func(v F) F {
		if math.IsNaN(float64(v)) {
			return F(math.Float64frombits(0x7ff8 << 48))
		}
		return v
	}
	return each(x, func(_ int, v z[F]) z[F] { return z[F]{canonical(v.re), canonical(v.im)} })
}

func as[U, T any](t *check.T, b *lockstep.Buffer[T]) *lockstep.Buffer[U] {
	view, err := lockstep.Reinterpret[U](b)
	t.Must(err)
	return view
}

// complexes goes forward out of place, and back in place.
func complexes[F lib.Float, C lib.Complex](t *check.T, shape []int, parts []F, norm lib.Norm) {
	p, err := lib.NewPlan[C](t.Ctx, t.Stream, shape...)
	t.Must(err)
	defer p.Close()
	x := paired(parts)
	src, dst := check.Upload(t, x), check.Alloc[z[F]](t, len(x))
	t.Must(p.WithNorm(norm).Forward(t.Stream, as[C](t, dst), as[C](t, src).ReadOnly()))
	x = alongAxes(x, shape, 1, norm, false)
	check.Holds(t, fmt.Sprint("Forward", shape), dst, stored(x))
	t.Must(p.WithNorm(norm).Inverse(t.Stream, as[C](t, dst), as[C](t, dst)))
	check.Holds(t, fmt.Sprint("Inverse", shape), dst, stored(alongAxes(x, shape, 1, norm, true)))
}

// reals gives the inverse a spectrum of noise, in which the parts that it must ignore are not zero.
func reals[F lib.Float, C lib.Complex](t *check.T, shape []int, parts []F, norm lib.Norm) {
	p, err := lib.NewRealPlan[F, C](t.Ctx, t.Stream, shape...)
	t.Must(err)
	defer p.Close()
	x, leading, n := parts[:len(parts)/2], shape[:len(shape)-1], max(shape[len(shape)-1], 1)
	var spectra []z[F]
	for row := range slices.Chunk(x, n) {
		spectra = append(spectra, realForward(row, factor[F](norm, false, n))...)
	}
	signal, spectrum := check.Upload(t, x), check.Alloc[z[F]](t, len(spectra))
	t.Must(p.WithNorm(norm).Forward(t.Stream, as[C](t, spectrum), signal.ReadOnly()))
	check.Holds(t, fmt.Sprint("Forward", shape), spectrum, alongAxes(spectra, leading, n/2+1, norm, false))

	spectra, x = paired(parts)[:len(spectra)], nil
	for row := range slices.Chunk(alongAxes(spectra, leading, n/2+1, norm, true), n/2+1) {
		x = append(x, realInverse(row, n, factor[F](norm, true, n))...)
	}
	t.Must(p.WithNorm(norm).Inverse(t.Stream, signal, as[C](t, check.Upload(t, spectra)).ReadOnly()))
	check.Holds(t, fmt.Sprint("Inverse", shape), signal, x)
}

// specials has a row with a NaN, one with an infinity, one of negative zeros and one of subnormals, beside a plain one.
func specials[F lib.Float, C lib.Complex](t *check.T) {
	least := F(1)
	for least/2 > 0 {
		least /= 2
	}
	for _, n := range []int{4, 96} {
		parts := noise[F](5 * 2 * n)
		parts[3], parts[2*n] = F(math.NaN()), F(math.Inf(1))
		for i := range 2 * n {
			parts[4*n+i], parts[6*n+i] = F(math.Copysign(0, -1)), F(i%7-3)*least
		}
		complexes[F, C](t, []int{n}, parts, lib.NormOrtho)
	}
}

// inGraph replays a transform that takes scratch, on new data and then on other buffers.
func inGraph[F lib.Float, C lib.Complex](t *check.T) {
	const n = 71
	p, err := lib.NewPlan[C](t.Ctx, t.Stream, n)
	t.Must(err)
	defer p.Close()
	x, y := paired(noise[F](2*n)), paired(noise[F](4 * n))[:n]
	first, second := check.Upload(t, x), check.Upload(t, y)
	g, err := t.Stream.Capture(func(s *lockstep.Stream) error { return p.Forward(s, as[C](t, first), as[C](t, first)) })
	t.Must(err)
	defer g.Close()
	t.Must(errors.Join(g.Replay(t.Stream), g.Replay(t.Stream), lockstep.Rebind(g, first, second), g.Replay(t.Stream), p.Close()))
	check.Holds(t, "two replays", first, transform(transform(x, false, 1), false, 1))
	check.Holds(t, "another buffer", second, transform(y, false, 1))
}
