package main

import (
	"errors"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/bench/peers"
	"github.com/lockstep-go/lockstep/internal/testing/devicetest"
)

var (
	small      = sizes{vector: 1024, bytes: 1 << 15, bodies: 128, width: 256, height: 16, fractal: [2]int{32, 24}, tiled: 32, field: 256, arguments: 1024}
	verifyOnly = harness{clock: hostClock(wallTime, time.Millisecond)}
)

func TestKernelsAgreeWithPlainGoAndHaveNoRaces(t *testing.T) {
	cpu, checked := devicetest.Open(t, "cpu").Stream(), devicetest.Open(t, "cpu:check").Stream()
	for _, g := range groups {
		for _, w := range g.workloads(small) {
			if _, err := verifyOnly.measure(t.Context(), w, ourSide(w, cpu), ourSide(w, checked), plainSide(w, cpu)); err != nil {
				t.Errorf("%s: %v", w.name, err)
			}
		}
	}
}

func TestViewsAgreeWithFlatIndexes(t *testing.T) {
	cpu := devicetest.Open(t, "cpu").Stream()
	for _, p := range viewPairs(small) {
		if _, err := verifyOnly.measure(t.Context(), p.workload, p.sides(cpu)...); err != nil {
			t.Errorf("%s: %v", p.name, err)
		}
	}
}

func TestKernelsAgreeWithTheirOpenCLBaselines(t *testing.T) {
	cpu, dev := devicetest.Open(t, "cpu").Stream(), devicetest.Open(t, "opencl")
	for _, g := range groups {
		if g.apart {
			continue
		}
		baselines, err := peers.OpenCLBaselines(t.Context(), dev, g.baselines, peers.Same)
		if err != nil {
			t.Fatal(err)
		}
		for _, w := range g.workloads(small) {
			baseline, _ := peerCompiler{name: "baseline", stream: dev.Stream(), same: baselines}.sides(w)
			if _, err := verifyOnly.measure(t.Context(), w, ourSide(w, cpu), baseline); err != nil {
				t.Errorf("%s: %v", w.name, err)
			}
		}
	}
}

// verifyRoutines compares each routine with its peer on the CPU.
func verifyRoutines(t *testing.T, blas *peers.BLAS, routines ...*routine) {
	p := sweepPeers{stream: devicetest.Open(t, "cpu").Stream(), onCPU: true, blas: blas}
	for _, r := range routines {
		if _, err := verifyOnly.measure(t.Context(), &r.workload, p.sides(r)...); err != nil {
			t.Errorf("%s: %v", r.name, err)
		}
	}
}

func TestPrimitivesAgreeWithPlainGo(t *testing.T) {
	const n = 1<<17 + 3 // two pieces
	verifyRoutines(t, nil, sum[float32](n), exactSum[float64](t.Context(), n), scan[float64](n, terms[float64]()), scatterAdd[float32](n, 100),
		sorting[uint32](n, randomBits), sorting[float32](n, spread[float32](-1, 1)), sorting[float64](1000, spread[float64](-1, 1)))
}

func TestSegmentsAgreeWithPlainGo(t *testing.T) {
	rows, byOffsets, byKeys := even(7, 300), uneven(50, 2000, false), uneven(50, 2000, true)
	verifyRoutines(t, nil, sumEach[float32](byKeys, false), dotEach[float32](byOffsets), maxEach[float32](rows), scanEach[float32](rows, false),
		sortEach[float32](byOffsets), topK[float32](rows, 5), argSort[float32](100), scatterAddRows[float32](30, 5, 7))
}

func TestLinearAlgebraAgreesWithOpenBLAS(t *testing.T) {
	blas, _, err := peers.LoadOpenBLAS(defaultOpenBLAS())
	if err != nil {
		t.Skip(err)
	}
	ctx, wide, tall, square := t.Context(), form{rows: 5, cols: 9}, form{rows: 9, cols: 7}, form{rows: 9, cols: 9}
	verifyRoutines(t, blas, product[float32](wide, tall), product[float64](tall.t(), wide.t()),
		vectorProduct[float32](wide), vectorProduct[float64](wide.t()), cholesky[float32](ctx, 9),
		solve[float32](ctx, square, 1), solve[float32](ctx, square.t(), 1), solve[float64](ctx, square, 4), solve[float64](ctx, square.t(), 4),
		scaledProduct[float32](wide, tall), batchProduct[float32](3, wide, tall), batchProduct[float64](3, tall.t(), wide.t()),
		sumColumns[float32](5, 9, false), lu[float64](ctx, 9), solveLU[float32](9, 1), solveLU[float64](9, 9), solveCholesky[float32](9, 9))
}

func TestFloat64IsHeldToItsOwnPrecision(t *testing.T) {
	p := sweepPeers{stream: devicetest.Open(t, "cpu").Stream(), onCPU: true}
	r := sum[float64](small.vector)
	right := r.plain
	r.plain = func(d *dataset) {
		right(d)
		d.slices[0][0] ^= 1 << 20
	}
	if _, err := verifyOnly.measure(t.Context(), &r.workload, p.sides(r)...); !errors.Is(err, errMismatch) {
		t.Errorf("a sum with 31 good bits: %v", err)
	}
}

func TestVerificationCanFail(t *testing.T) {
	cpu := devicetest.Open(t, "cpu").Stream()
	w := stencil(small.width, small.height)
	last := w.arrays[0].words - 1
	for _, c := range []struct {
		name    string
		spoil   func(words []uint32)
		allowed tolerance
		passes  bool
	}{
		{"nothing", func([]uint32) {}, tolerance{}, true},
		{"the first word's last bit", func(words []uint32) { words[0] ^= 1 }, tolerance{}, false},
		{"the last word's last bit", func(words []uint32) { words[last] ^= 1 }, tolerance{}, false},
		{"a last bit, within tolerance", func(words []uint32) { words[7] ^= 1 }, rounding, true},
		{"an exponent", func(words []uint32) { words[7] ^= 1 << 30 }, rounding, false},
		{"a NaN", func(words []uint32) { words[7] = 0x7fc00000 }, rounding, false},
		{"few outliers", func(words []uint32) { clear(words[:40]) }, tolerance{outliers: 0.01}, true},
		{"too many", func(words []uint32) { clear(words[:41]) }, tolerance{outliers: 0.01}, false},
	} {
		peer := plainSide(w, cpu)
		peer.tolerance, peer.run = c.allowed, func(d *dataset) error {
			w.plain(d)
			c.spoil(d.slices[0])
			return nil
		}
		_, err := verifyOnly.measure(t.Context(), w, ourSide(w, cpu), peer)
		if c.passes && err != nil || !c.passes && !errors.Is(err, errMismatch) {
			t.Errorf("spoiling %s: %v", c.name, err)
		}
	}

	idle := side{stream: cpu, run: func(*dataset) error { return nil }, tolerance: rounding}
	if _, err := verifyOnly.measure(t.Context(), w, idle, idle); !errors.Is(err, errMismatch) {
		t.Errorf("two sides that write nothing: %v", err)
	}
}

// squeezed returns text without the spaces that align its columns.
func squeezed(text string) string { return regexp.MustCompile(" +").ReplaceAllString(text, " ") }

func TestMissingPeerIsReported(t *testing.T) {
	var out strings.Builder
	b := &bench{
		report: report{out: &out}, rounds: 1, filter: regexp.MustCompile("Mul/float32/64x64x64"), skip: regexp.MustCompile("^$"),
		now: wallTime, openBLASPath: "no-such-library", cpu: devicetest.Open(t, "cpu").Stream(),
	}
	if err := b.print(t.Context(), []string{"cpu-sweep"}); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"Missing: OpenBLAS: ", "| - | - | - |"} {
		if !strings.Contains(squeezed(out.String()), want) {
			t.Errorf("no %q in:\n%s", want, &out)
		}
	}

	r := sum[float32](small.vector)
	r.ours = func(*dataset) error { return lockstep.ErrUnsupported }
	b.sweepTable(t.Context(), verifyOnly, sweepPeers{stream: b.cpu}, []*routine{r})
	if err := b.print(t.Context(), []string{"cpu-sweep"}); err == nil {
		t.Error("a row that failed does not fail the command")
	}
}

func TestSummaryHasMeanAndWorstRow(t *testing.T) {
	var out strings.Builder
	r := report{out: &out}
	r.table("Kernel", "Ratio", "Other")
	var rows summary
	r.row(append([]string{"slow"}, rows.add("slow", series{1, 2, 3}.over(series{2, 4, 6}), series{1, 2, 3}.over(nil))...)...)
	r.row(append([]string{"fast"}, rows.add("fast", series{6, 8, 10}, series{1, 1, 1})...)...)
	r.sumUp("both", rows)
	want := `| slow | 0.50 ±0.00 | - |
| fast | 8.00 ±2.00 | 1.00 ±0.00 |
| **both: mean** | 2.00 ±0.25 | - |
| **both: worst** | 0.50, slow | - |
`
	if !strings.HasSuffix(squeezed(out.String()), want) {
		t.Errorf("got:%s\nwant:\n%s", &out, want)
	}
}
