package main

import (
	"errors"
	"regexp"
	"strings"
	"testing"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/bench/peers"
	"github.com/lockstep-go/lockstep/internal/testing/devicetest"
)

var (
	small     = sizes{vector: 1024, bytes: 1 << 15, bodies: 128, width: 256, height: 16, fractal: [2]int{32, 24}, tiled: 32}
	onlyCheck = track{clock: hostClock(wallTime)}
)

func TestKernelsAgreeWithPlainGoAndHaveNoRaces(t *testing.T) {
	cpu, checked := devicetest.Open(t, "cpu").Stream(), devicetest.Open(t, "cpu:check").Stream()
	for _, w := range append(twelve(small), maths(small.vector)...) {
		if _, err := onlyCheck.race(t.Context(), w, ourSide(w, cpu), ourSide(w, checked), plainSide(w, cpu)); err != nil {
			t.Errorf("%s: %v", w.name, err)
		}
	}
}

func TestKernelsAgreeWithTheirOpenCLTwins(t *testing.T) {
	cpu, dev := devicetest.Open(t, "cpu").Stream(), devicetest.Open(t, "opencl")
	twins, err := peers.OpenCLTwins(t.Context(), dev, peers.Same)
	if err != nil {
		t.Fatal(err)
	}
	for _, w := range twelve(small) {
		twin, _ := rival{name: "twin", stream: dev.Stream(), same: twins}.sides(w)
		if _, err := onlyCheck.race(t.Context(), w, ourSide(w, cpu), twin); err != nil {
			t.Errorf("%s: %v", w.name, err)
		}
	}
}

func TestVerificationCanFail(t *testing.T) {
	cpu := devicetest.Open(t, "cpu").Stream()
	w := stencil(small.width, small.height)
	last := w.arrays[0].words - 1
	for _, c := range []struct {
		name    string
		spoil   func(words []uint32)
		allowed slack
		passes  bool
	}{
		{"nothing", func([]uint32) {}, slack{}, true},
		{"the first word's last bit", func(words []uint32) { words[0] ^= 1 }, slack{}, false},
		{"the last word's last bit", func(words []uint32) { words[last] ^= 1 }, slack{}, false},
		{"a last bit, within tolerance", func(words []uint32) { words[7] ^= 1 }, rounding, true},
		{"an exponent", func(words []uint32) { words[7] ^= 1 << 30 }, rounding, false},
		{"a NaN", func(words []uint32) { words[7] = 0x7fc00000 }, rounding, false},
		{"few outliers", func(words []uint32) { clear(words[:40]) }, slack{outliers: 0.01}, true},
		{"too many", func(words []uint32) { clear(words[:41]) }, slack{outliers: 0.01}, false},
	} {
		peer := plainSide(w, cpu)
		peer.slack, peer.run = c.allowed, func(p *place) error {
			w.plain(p)
			c.spoil(p.slices[0])
			return nil
		}
		_, err := onlyCheck.race(t.Context(), w, ourSide(w, cpu), peer)
		if c.passes && err != nil || !c.passes && !errors.Is(err, errMismatch) {
			t.Errorf("spoiling %s: %v", c.name, err)
		}
	}

	idle := side{stream: cpu, run: func(*place) error { return nil }, slack: rounding}
	if _, err := onlyCheck.race(t.Context(), w, idle, idle); !errors.Is(err, errMismatch) {
		t.Errorf("two sides that write nothing: %v", err)
	}
}

// squeezed returns text without the spaces that align its columns.
func squeezed(text string) string { return regexp.MustCompile(" +").ReplaceAllString(text, " ") }

func TestMissingPeerIsReportedAndItsTargetIsNotMet(t *testing.T) {
	var out strings.Builder
	b := &bench{
		report: report{out: &out}, rounds: 1, filter: regexp.MustCompile(""), cpuSizes: sizes{matrix: 32},
		hostClock: hostClock(wallTime), openBLASPath: "no-such-library", cpu: devicetest.Open(t, "cpu").Stream(),
	}
	if err := b.print(t.Context(), []string{"openblas"}); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"Missing: OpenBLAS: ", "| OpenBLAS | missing | missing |", "against OpenBLAS | 0.6 | | not measured |"} {
		if !strings.Contains(squeezed(out.String()), want) {
			t.Errorf("no %q in:\n%s", want, &out)
		}
	}

	w := saxpy(small.vector)
	w.ours = func(*place) error { return lockstep.ErrUnsupported }
	b.duels(t.Context(), onlyCheck, b.cpu, duel{workload: w})
	if err := b.print(t.Context(), []string{"openblas"}); err == nil {
		t.Error("a row that failed does not fail the command")
	}
}

func TestVerdicts(t *testing.T) {
	var c column
	c.add("slow", series{1, 2, 3}.over(series{2, 4, 6}))
	c.add("fast", series{6, 8, 10})
	var out strings.Builder
	r := report{out: &out}
	r.judgeEach("each", 0.9, c, 2)
	r.judgeEach("lower", 0.5, c, 2)
	r.judgeEach("some", 0.5, c, 3)
	r.judgeMean("mean", 1.9, c, 2)
	r.judgeMean("higher", 2.1, c, 2)
	r.judgeMean("part", 1, c, 3)
	r.summary()
	const want = `| each | 0.9 | 0.50 ±0.00 | short: slow |
| lower | 0.5 | 0.50 ±0.00 | met |
| some | 0.5 | | not measured |
| mean | 1.9 | 2.00 ±0.25 | met |
| higher | 2.1 | 2.00 ±0.25 | short |
| part | 1 | | not measured |
`
	if got := squeezed(out.String()); !strings.HasSuffix(got, want) {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}
