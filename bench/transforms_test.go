package main

import (
	"os"
	"testing"

	"github.com/lockstep-go/lockstep/bench/peers"
	"github.com/lockstep-go/lockstep/internal/testing/devicetest"
)

func TestTransformsAgreeWithFFTW(t *testing.T) {
	fftw, err := peers.LoadFFTW(os.Getenv("LOCKSTEP_FFTW"), 0.01)
	if err != nil {
		t.Skip(err)
	}
	cpu := devicetest.Open(t, "cpu").Stream()
	for _, r := range []*transform{
		newTransform[float32, complex64]([]int{67}, 200, false), newTransform[float32, complex64]([]int{6, 10}, 200, true),
		newTransform[float64, complex128]([]int{3, 4, 5}, 200, false), newTransform[float64, complex128]([]int{9}, 200, true),
	} {
		if _, err := r.measure(t.Context(), verifyOnly, cpu, fftw, true); err != nil {
			t.Errorf("%s: %v", r.name, err)
		}
	}
}
