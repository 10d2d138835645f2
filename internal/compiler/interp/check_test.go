package interp_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/testing/devicetest"
)

const threads = 1024

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func build(tb testing.TB, dev *lockstep.Device, file string) *lockstep.Program {
	tb.Helper()
	return must(dev.Build(tb.Context(), lockstep.SourceFS(os.DirFS("testdata"), file)))
}

// inputs returns x, which counts up from 0, and y, which is zero.
func inputs(s *lockstep.Stream, n int) (x, y *lockstep.Buffer[int32]) {
	count := make([]int32, n)
	for i := range count {
		count[i] = int32(i)
	}
	return must(lockstep.Upload(s, count)), must(lockstep.Alloc[int32](s, n))
}

// launch runs a kernel of testdata, and returns x and y one after the other.
func launch(ctx context.Context, s *lockstep.Stream, k *lockstep.Kernel) ([]int32, error) {
	x, y := inputs(s, 2*threads)
	args := []any{x, y}
	switch params := k.Signature().Params; {
	case k.Name() == "aliasedArguments":
		args[1] = must(x.Slice(1, x.Len()))
	case params[0].Type == "[]uint8":
		args[0] = must(lockstep.Reinterpret[uint8](y))
	case params[1].Type == "[]pair":
		args[1] = must(lockstep.Reinterpret[struct{ A, B int32 }](y))
	}
	if err := errors.Join(k.Launch(s, lockstep.Grid(threads), args...), s.Sync(ctx)); err != nil {
		return nil, err
	}
	return append(must(lockstep.Download(ctx, s, x)), must(lockstep.Download(ctx, s, y))...), nil
}

// marked returns the accesses that the comments in races.go name, by kernel.
func marked() map[string][]string {
	function, mark := regexp.MustCompile(`^func (\w+)`), regexp.MustCompile(`(\d): ([^;]+)`)
	marks, name := map[string][]string{}, ""
	for i, line := range strings.Split(string(must(os.ReadFile("testdata/races.go"))), "\n") {
		if m := function.FindStringSubmatch(line); m != nil {
			name = m[1]
		}
		for _, m := range mark.FindAllStringSubmatch(line, -1) {
			marks[name] = append(marks[name], fmt.Sprintf("%s: %s at line %d", m[1], strings.TrimSpace(m[2]), i+1))
			slices.Sort(marks[name])
		}
	}
	return marks
}

func TestPlantedBugs(t *testing.T) {
	results := map[string]string{
		"appendByTicket": "y[0]", "sharedTicket": "y[0]", "lastGroupWins": "y[3]", "firstClaimWins": "y[0]",
		"mixedKinds": "y[0]", "lostUpdate": "y[0]", "lostUpdateAcrossGroups": "y[0]",
	}
	dev := devicetest.Open(t, "cpu:check")
	p, marks := build(t, dev, "races.go"), marked()
	for _, name := range p.Kernels() {
		t.Run(name, func(t *testing.T) {
			_, err := launch(t.Context(), dev.Stream(), must(p.Kernel(name)))
			race, ok := errors.AsType[*lockstep.RaceError](err)
			if !ok {
				t.Fatalf("got %v, want a race", err)
			}
			var got []string
			for i, a := range race.Accesses {
				got = append(got, fmt.Sprintf("%d: %s %s %d at line %d", i+1, a.Op, a.Location, a.Thread[0], a.Line))
			}
			kind := backend.DataRace
			if results[name] != "" {
				kind = backend.AtomicOrder
			} else if len(marks[name]) == 1 {
				kind = backend.EndlessWait
			}
			if race.Kind != kind || !slices.Equal(got, marks[name]) || kind == backend.AtomicOrder && race.Result.String() != results[name] {
				t.Errorf("got %v\nwant a %s %s: %q", race, kind, results[name], marks[name])
			}
		})
	}
}

func TestSoundKernelsGiveWhatTheReferenceDoes(t *testing.T) {
	run := func(device string) (results [][]int32, printed string) {
		var output bytes.Buffer
		dev := devicetest.Open(t, device, lockstep.Output(&output))
		p := build(t, dev, "sound.go")
		for _, name := range p.Kernels() {
			got, err := launch(t.Context(), dev.Stream(), must(p.Kernel(name)))
			if err != nil {
				t.Errorf("%s: %v", device, err)
			}
			results = append(results, got)
		}
		return results, output.String()
	}
	got, gotText := run("cpu:check")
	want, wantText := run("cpu:reference")
	if !slices.EqualFunc(got, want, slices.Equal) || gotText != wantText || wantText == "" {
		t.Error("the two devices differ")
	}
}

func TestOnlyTheFirstRaceIsReportedAndOnlyOnce(t *testing.T) {
	dev := devicetest.Open(t, "cpu:check")
	s, p := dev.Stream(), build(t, dev, "races.go")
	x, y := inputs(s, threads)
	for _, name := range []string{"missingBarrier", "plainCounter"} {
		if err := must(p.Kernel(name)).Launch(s, lockstep.Grid(threads), x, y); err != nil {
			t.Fatal(err)
		}
	}
	if race, ok := errors.AsType[*lockstep.RaceError](s.Sync(t.Context())); !ok || race.Kernel != "missingBarrier" || !race.SameGroup {
		t.Errorf("got %v, want the first kernel's race, within a group", race)
	}
	err := must(p.Kernel("aliasedArguments")).Launch(s, lockstep.Grid(threads+1), x, y)
	if _, ok := errors.AsType[*lockstep.FaultError](errors.Join(err, s.Sync(t.Context()))); !ok {
		t.Error("a fault after a race was not reported as one")
	}
}

func TestAbortEndsACheck(t *testing.T) {
	dev := devicetest.Open(t, "cpu:check")
	s, k := dev.Stream(), must(build(t, dev, "costs.go").Kernel("endless"))
	x, y := inputs(s, threads)
	launched := k.Launch(s, lockstep.Grid(threads), x, y)
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if err := s.Sync(ctx); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v, want the launch to go on", err)
	}
	if err := errors.Join(launched, s.Abort()); err != nil {
		t.Fatal(err)
	}
	if err := s.Sync(t.Context()); !errors.Is(err, lockstep.ErrAborted) {
		t.Errorf("got %v, want ErrAborted", err)
	}
}

func TestMemoryFollowsWhatIsTouched(t *testing.T) {
	const size = 4 << 20
	dev := devicetest.Open(t, "cpu:check")
	s, k := dev.Stream(), must(build(t, dev, "costs.go").Kernel("stream"))
	x, y := inputs(s, size/4)
	for threads, limit := range map[int]uint64{100: size / 8, size / 4: 4 * size} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		if err := errors.Join(k.Launch(s, lockstep.Grid(threads), x, y), s.Sync(t.Context())); err != nil {
			t.Fatal(err)
		}
		if runtime.ReadMemStats(&after); after.TotalAlloc-before.TotalAlloc > limit {
			t.Errorf("%d threads took %d bytes, want at most %d", threads, after.TotalAlloc-before.TotalAlloc, limit)
		}
	}
}

// BenchmarkChecker reports the checker's time as a multiple of the reference's.
func BenchmarkChecker(b *testing.B) {
	const n = 1 << 18
	timer := func(device, name string) func() time.Duration {
		dev := devicetest.Open(b, device)
		s, k := dev.Stream(), must(build(b, dev, "costs.go").Kernel(name))
		x, y := inputs(s, n)
		return func() time.Duration {
			start := time.Now()
			if err := errors.Join(k.Launch(s, lockstep.Grid(n), x, y), s.Sync(b.Context())); err != nil {
				b.Fatal(err)
			}
			return time.Since(start)
		}
	}
	for _, name := range []string{"stream", "scattered", "tiled", "histogram", "carries"} {
		b.Run(name, func(b *testing.B) {
			checker, reference := timer("cpu:check", name), timer("cpu:reference", name)
			var checked, plain time.Duration
			for b.Loop() {
				checked, plain = checked+checker(), plain+reference()
			}
			b.ReportMetric(float64(checked)/float64(plain), "x-reference")
		})
	}
}
