package lockstep_test

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"testing"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/internal/testing/devicetest"
)

// BenchmarkLaunch times launches of one thread through a launcher: queued back
// to back, waited for one by one, and with an empty grid, which is this
// package's own share.
func BenchmarkLaunch(b *testing.B) {
	devicetest.Bench(b, func(b *testing.B, dev *lockstep.Device) {
		s := dev.Stream()
		x := must(lockstep.Alloc[int32](s, 1))
		for _, mode := range []struct {
			name    string
			threads int
			wait    bool
		}{{"queued", 1, false}, {"waited", 1, true}, {"nothing", 0, false}} {
			b.Run(mode.name, func(b *testing.B) {
				check(scale(scaleLauncher, s, 1, x))
				check(s.Sync(context.Background()))
				b.ReportAllocs()
				for b.Loop() {
					check(scale(scaleLauncher, s, mode.threads, x))
					if mode.wait {
						check(s.Sync(context.Background()))
					}
				}
			})
		}
	})
}

// BenchmarkSpread times launches on the CPU of growing amounts of work, in which
// later threads take longer. It runs on one core, a quarter and all of them.
func BenchmarkSpread(b *testing.B) {
	dev := devicetest.Open(b, "cpu")
	s := dev.Stream()
	k := kernelOf(b, dev, `//lockstep:kernel
func k(t kernel.Thread, out []float32, rows int) {
	x := float32(t.X())
	for range 8 + 64*t.Y()/rows {
		x = x*0.5 + 1
	}
	out[t.Y()*t.SizeX()+t.X()] = x
}`)
	all := runtime.GOMAXPROCS(0)
	for _, rows := range []int{4, 32, 256, 4096} {
		out := must(lockstep.Alloc[float32](s, 1024*rows))
		for _, cores := range slices.Compact([]int{1, max(all/4, 1), all}) {
			b.Run(fmt.Sprintf("rows=%d/cores=%d", rows, cores), func(b *testing.B) {
				defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(cores))
				for b.Loop() {
					check(k.Launch(s, lockstep.Grid(1024, rows), out, rows))
					check(s.Sync(context.Background()))
				}
			})
		}
	}
}
