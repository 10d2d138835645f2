package cpu

import (
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/lockstep-go/lockstep"
)

// race times a launch and plain Go in turn, and reports their medians.
func race(b *testing.B, s *lockstep.Stream, launch func() error, plain func()) {
	var ours, theirs []float64
	timed := func(f func()) float64 {
		start := time.Now()
		f()
		return time.Since(start).Seconds() * 1000
	}
	for b.Loop() {
		ours = append(ours, timed(func() {
			must(b, launch())
			must(b, s.Sync(b.Context()))
		}))
		theirs = append(theirs, timed(plain))
	}
	b.ReportMetric(0, "ns/op") // the sum of the sides means nothing
	b.ReportMetric(median(ours), "lockstep-ms")
	b.ReportMetric(median(theirs), "go-ms")
	b.ReportMetric(median(theirs)/median(ours), "x")
}

func median(xs []float64) float64 {
	slices.Sort(xs)
	return xs[len(xs)/2]
}

// parallel calls f on each number below n, on all cores, which take them as they come.
func parallel(n int, f func(i int)) {
	var next atomic.Int64
	var wg sync.WaitGroup
	for range runtime.GOMAXPROCS(0) {
		wg.Go(func() {
			for i := int(next.Add(1) - 1); i < n; i = int(next.Add(1) - 1) {
				f(i)
			}
		})
	}
	wg.Wait()
}

func random[T any](n int, next func(*rand.Rand) T) []T {
	source, out := rand.New(rand.NewPCG(uint64(n), 0)), make([]T, n)
	for i := range out {
		out[i] = next(source)
	}
	return out
}

// wrap returns the buffer that shares the memory of data.
func wrap[T any](b *testing.B, s *lockstep.Stream, data []T) *lockstep.Buffer[T] {
	buffer, err := lockstep.Wrap(s.Device(), data)
	must(b, err)
	b.Cleanup(func() { must(b, buffer.Close()) })
	return buffer
}

func agree[T comparable](b *testing.B, got, want []T) {
	for i := range want {
		if got[i] != want[i] {
			b.Fatalf("element %d is %v, and plain Go gives %v", i, got[i], want[i])
		}
	}
}

func must(b *testing.B, err error) {
	if err != nil {
		b.Helper()
		b.Fatal(err)
	}
}
