package fpmode_test

import (
	"math"
	"runtime"
	"sync"
	"testing"

	"github.com/lockstep-go/lockstep/internal/fpmode"
	"github.com/lockstep-go/lockstep/internal/testing/fpmodetest"
)

var least, half, one, tiny, zero float32 = 0x1p-126, 0.5, 1, 0x1p-30, 0

// probe has a result that is wrong, or traps, in each mode.
//
//go:noinline
func probe() [5]uint32 {
	bits := math.Float32bits
	return [...]uint32{bits(least * half), bits(float32(least*half) / half), bits(one + tiny), bits(one - tiny), bits(math.Float32frombits(0x7fc00001+bits(zero)) + one/zero)}
}

var probed = [5]uint32{0x00400000, 0x00800000, 0x3f800000, 0x3f800000, 0x7fc00001}

func TestDoComputesInTheDefaultMode(t *testing.T) {
	fpmodetest.Each(t, func(t *testing.T) {
		var all sync.WaitGroup
		for range 8 {
			all.Go(func() {
				runtime.LockOSThread()
				defer runtime.UnlockOSThread()
				before := fpmode.Current()
				if before.Equal(fpmode.Default) {
					t.Error("the test has not reached this thread")
				}
				if got := fpmode.Get(probe); got != probed {
					t.Errorf("got %x, want %x", got, probed)
				}
				if after := fpmode.Current(); !after.Equal(before) {
					t.Errorf("mode %#x became %#x", before, after)
				}
			})
			all.Go(func() {
				fpmode.Do(func() {
					for range 50 {
						runtime.Gosched()
						fpmode.Do(func() {})
						if got := probe(); got != probed {
							t.Errorf("after yielding, got %x, want %x", got, probed)
						}
					}
				})
			})
		}
		all.Wait()
	})
}

func TestEachModeChangesResults(t *testing.T) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	for _, m := range fpmodetest.Modes {
		func() {
			defer func() { _ = recover() }() // a trap
			fpmode.Do(func() {
				fpmode.Set(m.Mode)
				if probe() == probed {
					t.Errorf("mode %q changes nothing", m.Name)
				}
			})
		}()
		if !fpmode.Current().Equal(fpmode.Default) {
			t.Fatalf("mode %q outlived Do", m.Name)
		}
	}
}

func TestDoAllocatesNothing(t *testing.T) {
	if n := testing.AllocsPerRun(10, func() { x := half; half = fpmode.Get(func() float32 { return x * one }) }); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

func BenchmarkDo(b *testing.B) {
	for b.Loop() {
		fpmode.Do(func() {})
	}
}
