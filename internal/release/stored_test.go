package release

import (
	"math"
	"os"
	"strings"
	"testing"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/internal/release/testdata/first"
	"github.com/lockstep-go/lockstep/internal/testing/devicetest"
	"github.com/lockstep-go/lockstep/kernelsrc/parallel"
	"github.com/lockstep-go/lockstep/kerneltest"
)

func stored(t testing.TB, name string) []byte {
	t.Helper()
	data, err := os.ReadFile("testdata/first/" + name)
	check(t, err)
	return data
}

// TestFirstRelease runs the first release's launchers and exported program, and
// compares their results with its digest file.
func TestFirstRelease(t *testing.T) {
	t.Setenv("LOCKSTEP_RECORD", "")
	kerneltest.CompareRecorded(t, "testdata/first/results.digests", func(t *kerneltest.T) {
		const n = 100
		s, grid := t.Stream, lockstep.Grid(n)
		a, err := lockstep.Alloc[first.Sample](s, n)
		t.Must(err)
		b, err := lockstep.Alloc[first.Sample](s, n)
		t.Must(err)
		t.Must(first.Draw(s, grid, a, 1, 32, lockstep.Define("Draws", 5)))
		t.Must(first.Reverse(s, grid, b, a))
		kerneltest.Keep(t, "generated", b)

		prog, err := s.Device().Build(t.Context(), lockstep.Exported(stored(t, "program.export")))
		t.Must(err)
		draw, err := prog.Kernel("draw")
		t.Must(err)
		t.Must(draw.Launch(s, grid, a, uint64(2), float32(32)))
		kerneltest.Keep(t, "exported", a)
	})
}

func TestFirstExportReportsFaults(t *testing.T) {
	devicetest.Each(t, func(t *testing.T, dev *lockstep.Device) {
		prog, err := dev.Build(t.Context(), lockstep.Exported(stored(t, "program.export")))
		check(t, err)
		defer prog.Close()
		draw, err := prog.Kernel("draw")
		check(t, err)
		out, err := lockstep.Alloc[first.Sample](dev.Stream(), 40)
		check(t, err)
		defer out.Close()
		check(t, draw.Launch(dev.Stream(), lockstep.Grid(100), out, uint64(2), float32(32)))
		const want = "index 40 out of range for out, with length 40 in kernel draw, thread (40, 0, 0)"
		if err := dev.Stream().Sync(t.Context()); err == nil || !strings.HasSuffix(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	})
}

// The accumulators hold the greatest float, -1.5 and the least subnormal.
func TestFirstAccumulators(t *testing.T) {
	var narrow parallel.Accumulator32
	check(t, narrow.UnmarshalBinary(stored(t, "sum32.accumulator")))
	narrow.Add(-math.MaxFloat32)
	narrow.Add(1.5)
	var wide parallel.Accumulator64
	check(t, wide.UnmarshalBinary(stored(t, "sum64.accumulator")))
	wide.Add(-math.MaxFloat64)
	wide.Add(1.5)
	if narrow.Value() != math.SmallestNonzeroFloat32 || wide.Value() != math.SmallestNonzeroFloat64 {
		t.Errorf("%g and %g are left, want the least subnormals", narrow.Value(), wide.Value())
	}
}
