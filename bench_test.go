package lockstep_test

import (
	"context"
	"testing"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/internal/devicetest"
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
