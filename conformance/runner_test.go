package conformance

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"math"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/conformance/internal/check"
	"github.com/lockstep-go/lockstep/internal/digest"
	"github.com/lockstep-go/lockstep/internal/testing/devicetest"
)

func TestResults(t *testing.T) {
	refusal := fmt.Errorf("%w: no float64", lockstep.ErrUnsupported)
	dev := devicetest.Open(t, "cpu:reference")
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
		got := judge("", check.Run(t.Context(), dev, &check.Programs{}, check.Case{Run: c.run}), digest.Record{})
		if got.Status != c.status || !strings.Contains(got.Reason, c.text) {
			t.Errorf("got %s: %s\nwant %s: %s", got.Status, got.Reason, c.status, c.text)
		}
	}
}

func TestDigests(t *testing.T) {
	spell := func(text func(*check.T) string) func(*check.T) {
		return func(t *check.T) {
			check.Equal(t, "x", []byte("ab"), []byte("ab"))
			check.EqualText(t, "y", text(t), text(t))
		}
	}
	same, own := spell(func(*check.T) string { return "c" }), spell(func(t *check.T) string { return t.Device.Info().ID })
	cases := []check.Case{{Name: "right", Run: same}, {Name: "wrong", Run: same}, {Name: "new", Run: same}, {Name: "own", Run: own}}
	record := digest.Record{Devices: []string{"a GPU"}, Sums: map[string]digest.Sum{"right": sha256.Sum256([]byte("abc")), "wrong": {}}}
	report, err := run(t.Context(), cases, record, Options{}, []*lockstep.Device{devicetest.Open(t, "cpu"), devicetest.Open(t, "cpu:check")})
	if err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{
		`case   cpu   cpu:check  digest
right  ok    ok         recorded
wrong  FAIL  FAIL       recorded
new    ok    ok         none
own    ok    FAIL       none
`,
		"cpu:check failed own: the bytes are not those of cpu\n", "and the recorded one 0000",
		"2 of 4 cases have a recorded digest.\n  recorded on a GPU\n", "cpu failed 1 of 4 cases\ncpu:check failed 2 of 4 cases",
	} {
		if got := fmt.Sprint(report, report.Err()); !strings.Contains(got, want) {
			t.Errorf("want %q in:\n%s", want, got)
		}
	}
}

func TestAnUnfitDeviceDoesNotConform(t *testing.T) {
	r := &Report{Devices: []Device{{ID: "d", Unfit: "it flushes"}}, Cases: []Case{{Results: []Result{{Status: Passed}}}}}
	if err := r.Err(); err == nil || !strings.Contains(err.Error(), "it flushes") {
		t.Errorf("got %v", err)
	}
}

func TestRunsThatCannotFinish(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	ended := 0
	_, err := Run(ctx, Options{Filter: regexp.MustCompile("^language/"), Progress: func(done, _ int) { ended = done; cancel() }}, devicetest.Open(t, "cpu"))
	if !errors.Is(err, context.Canceled) || ended > runtime.GOMAXPROCS(0)+1 {
		t.Errorf("got %v after %d cases, want it cancelled at once", err, ended)
	}
	for _, devices := range [][]*lockstep.Device{nil, {nil}} {
		if _, err := Run(t.Context(), Options{}, devices...); !errors.Is(err, lockstep.ErrArgument) {
			t.Errorf("devices %v give %v", devices, err)
		}
	}
}
