package conformance

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/conformance/internal/check"
	"github.com/lockstep-go/lockstep/internal/devicetest"
)

func TestResults(t *testing.T) {
	refusal := fmt.Errorf("%w: no float64", lockstep.ErrUnsupported)
	r := NewRunner(devicetest.Open(t, "cpu:reference"))
	defer r.Close()
	for _, c := range []struct {
		status Status
		text   string
		run    func(*check.T)
	}{
		{Passed, "", func(t *check.T) { check.Holds(t, "x", check.Upload(t, []float64{math.NaN()}), []float64{math.NaN()}) }},
		{Failed, "[1] is 0 (0x00000000), want -0 (0x80000000)", func(t *check.T) {
			check.Holds(t, "x", check.Alloc[float32](t, 2), []float32{0, math.Float32frombits(1 << 31)})
		}},
		{Failed, `x is "a", want "b"`, func(t *check.T) { check.EqualText(t, "x", "a", "b") }},
		{Failed, "panic: broken backend", func(*check.T) { panic("broken backend") }},
		{Failed, "panic: unseen", func(t *check.T) { // a fault that the case never waits for
			p := t.Program("unseen", lockstep.GoSource("k.go", `package k
				import "github.com/lockstep-go/lockstep/kernel"
				//lockstep:kernel
				func k(t kernel.Thread) { panic("unseen") }`))
			t.Must(t.Kernel(p, "k").Launch(t.Stream, lockstep.Grid(1)))
		}},
		{Skipped, "no float64", func(t *check.T) { t.Must(refusal) }},
		{Failed, "before the skip", func(t *check.T) {
			t.Errorf("before the skip")
			t.Must(refusal)
		}},
	} {
		got := r.Run(t.Context(), Case{check.Case{Run: c.run}})
		if text := fmt.Sprint(got.Err, got.Reason); got.Status != c.status || !strings.Contains(text, c.text) {
			t.Errorf("got %s: %s\nwant %s: %s", got.Status, text, c.status, c.text)
		}
	}
}

func TestDigestFollowsTheBytes(t *testing.T) {
	r := NewRunner(devicetest.Open(t, "cpu:reference"))
	defer r.Close()
	result := r.Run(t.Context(), Case{check.Case{Run: func(t *check.T) {
		check.Equal(t, "x", []byte("ab"), []byte("ab"))
		check.EqualText(t, "y", "c", "c")
	}}})
	// The SHA-256 of "abc", from FIPS 180.
	const want = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"
	if got := fmt.Sprintf("%x", result.Digest); got != want {
		t.Errorf("the digest is %s, want %s", got, want)
	}
}

func TestCheckStopsWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	err := Check(ctx, devicetest.Open(t, "cpu:reference"))
	if cases := Cases(); !errors.Is(err, context.Canceled) ||
		!strings.Contains(err.Error(), cases[0].Name()) || strings.Contains(err.Error(), cases[1].Name()) {
		t.Errorf("got %v, want only the first case, cancelled", err)
	}
}
