package main

import (
	"math"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/internal/testing/devicetest"
)

const samples = 50

func TestAgreesWithGonum(t *testing.T) {
	x, y := observe(samples)
	mean, cov, err := smooth.predict(t.Context(), devicetest.Open(t, "cpu").Stream(), x, y, queries)
	if err != nil {
		t.Fatal(err)
	}
	between := func(down, across []float64) *mat.Dense {
		k := mat.NewDense(len(down), len(across), nil)
		k.Apply(func(i, j int, _ float64) float64 {
			d := (down[i] - across[j]) / smooth.length
			return math.Exp(-d * d / 2)
		}, k)
		return k
	}
	k, cross := between(x, x), between(x, queries)
	for i := range x {
		k.Set(i, i, k.At(i, i)+smooth.noise)
	}
	var weights, wantMean, wantCov mat.Dense
	if err := weights.Solve(k, cross); err != nil {
		t.Fatal(err)
	}
	wantMean.Mul(weights.T(), y)
	wantCov.Mul(weights.T(), cross)
	wantCov.Sub(between(queries, queries), &wantCov)
	// Gonum solves by another factorisation, so it rounds otherwise.
	if !mat.EqualApprox(mean, &wantMean, 1e-11) || !mat.EqualApprox(cov, &wantCov, 1e-11) {
		t.Errorf("got %v and %v, want %v and %v", mean, cov, wantMean, wantCov)
	}
}

func TestSameEverywhere(t *testing.T) {
	printed := func(t *testing.T, device string) string {
		var out strings.Builder
		if err := run(t.Context(), &out, device, samples); err != nil {
			t.Fatal(err)
		}
		return out.String()
	}
	want := printed(t, "cpu:check")
	devicetest.Each(t, func(t *testing.T, dev *lockstep.Device) {
		if got := printed(t, dev.Info().ID); got != want {
			t.Errorf("got\n%s\nwant\n%s", got, want)
		}
	})
}
