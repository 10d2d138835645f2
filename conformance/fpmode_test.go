package conformance

import (
	"errors"
	"math"
	"math/rand/v2"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/internal/fpmode"
	"github.com/lockstep-go/lockstep/internal/hostmem"
	"github.com/lockstep-go/lockstep/internal/mismatch"
	"github.com/lockstep-go/lockstep/internal/testing/devicetest"
	"github.com/lockstep-go/lockstep/internal/testing/fpmodetest"
	"github.com/lockstep-go/lockstep/internal/testing/mathtest"
	"github.com/lockstep-go/lockstep/kernel"
	"github.com/lockstep-go/lockstep/kernel/krand"
	"github.com/lockstep-go/lockstep/kernelsrc/linalg"
	"github.com/lockstep-go/lockstep/kernelsrc/parallel"
	"github.com/lockstep-go/lockstep/kerneltest"
)

// modeKernel has each engine, the constant folder, the front end's conversions
// and a table round up, round down, make and read a subnormal, and raise exceptions.
const modeKernel = `package p

import "github.com/lockstep-go/lockstep/kernel"

func results(least, one float32) [8]float32 {
	tiny := one * 0x1p-30
	return [...]float32{least / 2, least / 2 * 2, one + tiny, one - tiny, -one - tiny, one / (one - one), 0x1p-149, 0.1}
}

var table = results(0x1p-126, 1)

//lockstep:kernel
func compute(t kernel.Thread, out [][3][8]float32, least, one float32) {
	out[t.X()] = [...][8]float32{results(least, one), results(0x1p-126, 1), table}
}`

func TestKernelsIgnoreTheThreadsMode(t *testing.T) {
	right := [8]uint32{0x00400000, 0x00800000, 0x3f800000, 0x3f800000, 0xbf800000, 0x7f800000, 1, 0x3dcccccd}
	fpmodetest.Each(t, func(t *testing.T) {
		for _, name := range []string{"cpu", "cpu:reference", "cpu:check"} {
			dev := devicetest.Open(t, name)
			p, err := dev.Build(t.Context(), lockstep.GoSource("mode_kernel.go", modeKernel))
			if err != nil {
				t.Fatal(err)
			}
			k, err := p.Kernel("compute")
			if err != nil {
				t.Fatal(err)
			}
			out, err := lockstep.Alloc[[3][8]float32](dev.Stream(), 1000)
			if err != nil {
				t.Fatal(err)
			}
			if err := k.Launch(dev.Stream(), lockstep.Grid(out.Len()), out, float32(0x1p-126), float32(1)); err != nil {
				t.Fatal(err)
			}
			got, err := lockstep.Download(t.Context(), dev.Stream(), out)
			if err != nil {
				t.Fatal(err)
			}
			want := strings.Repeat(string(hostmem.Bytes(right[:])), 3*len(got))
			if text := mismatch.Describe("out", reflect.TypeOf(got[0]), hostmem.Bytes(got), []byte(want)); text != "" {
				t.Errorf("%s: %s", name, text)
			}
			if fpmode.Current().Equal(fpmode.Default) {
				t.Errorf("%s has changed the thread's mode", name)
			}
		}
	})
}

const hostValuesKernel = `package p

import "github.com/lockstep-go/lockstep/kernel"

//lockstep:const
const narrow float32 = 0

//lockstep:const
const wide float64 = 0

//lockstep:kernel
func show(t kernel.Thread, x float32, y float64, z struct{ c complex64 }) {
	println(narrow, wide, x, y, real(z.c), imag(z.c))
}`

// The host converts definitions, copies arguments and formats what a kernel prints.
func TestValuesPassThroughTheHostInAnyMode(t *testing.T) {
	fpmodetest.Each(t, func(t *testing.T) {
		var printed strings.Builder
		dev := devicetest.Open(t, "cpu", lockstep.Output(&printed))
		p, err := dev.Build(t.Context(), lockstep.GoSource("show_kernel.go", hostValuesKernel),
			lockstep.Define("narrow", float32(1e-40)), lockstep.Define("wide", 1e-310))
		if err != nil {
			t.Fatal(err)
		}
		k, err := p.Kernel("show")
		if err != nil {
			t.Fatal(err)
		}
		err = k.Launch(dev.Stream(), lockstep.Grid(1), float32(3e-40), 3e-310, struct{ c complex64 }{complex(1e-45, 0.1)})
		if err = errors.Join(err, dev.Stream().Sync(t.Context())); err != nil {
			t.Fatal(err)
		}
		if got, want := printed.String(), "1e-40 1e-310 3e-40 3e-310 1e-45 0.1\n"; got != want {
			t.Errorf("printed %q, want %q", got, want)
		}
	})
}

// These functions check an argument, or finish their result, on the host.
func TestLibrariesIgnoreTheThreadsMode(t *testing.T) {
	const least, signallingNaN = 0x1p-149, 0x7f800001
	fpmodetest.Each(t, func(t *testing.T) {
		ctx, s := t.Context(), devicetest.Open(t, "cpu").Stream()
		tiny, err1 := lockstep.Upload(s, []float32{least, 2 * least, 7 * least, 6 * least})
		nan, err2 := lockstep.Upload(s, []float32{1, math.Float32frombits(signallingNaN)})
		counts, err3 := lockstep.Alloc[uint32](s, 2)
		m, err4 := linalg.View(tiny, 2, 2, 2)
		if err := errors.Join(err1, err2, err3, err4); err != nil {
			t.Fatal(err)
		}
		bits := func(x float32, err error) uint32 {
			if err != nil {
				t.Fatal(err)
			}
			return math.Float32bits(x)
		}
		got := []uint32{bits(parallel.Sum(ctx, s, tiny)), bits(parallel.ExactSum(ctx, s, tiny)), bits(parallel.Max(ctx, s, tiny)), bits(parallel.Max(ctx, s, nan))}
		if want := []uint32{16, 16, 7, 0x7fc00000}; !slices.Equal(got, want) {
			t.Errorf("Sum, ExactSum and Max give %#x, want %#x", got, want)
		}

		err1 = parallel.Histogram(s, counts, tiny, 0, 8*least)
		if got, err := lockstep.Download(ctx, s, counts); err1 != nil || !slices.Equal(got, []uint32{2, 2}) {
			t.Errorf("Histogram gives %v, %v, %v, want 2 in each bin", got, err1, err)
		}

		if err := linalg.CheckSymmetric(ctx, s, m, 5*least); err != nil {
			t.Error(err)
		}
		for _, tolerance := range []float32{-least, math.Float32frombits(signallingNaN)} {
			if err := linalg.CheckSymmetric(ctx, s, m, tolerance); !errors.Is(err, lockstep.ErrArgument) {
				t.Errorf("CheckSymmetric with the tolerance %#x gives %v, want it refused", math.Float32bits(tolerance), err)
			}
		}
	})
}

func TestCompareRunsInTheDefaultMode(t *testing.T) {
	t.Setenv("LOCKSTEP_TEST_DEVICES", "cpu")
	fpmodetest.Each(t, func(t *testing.T) {
		kerneltest.Compare(t, func(t *kerneltest.T) {
			if mode := fpmode.Current(); !mode.Equal(fpmode.Default) {
				t.Errorf("inputs and expected values would be computed in mode %#x", mode)
			}
			kerneltest.KeepValues(t, "subnormal", float32(0x1p-149))
		})
	})
}

// The cases compute their expected values natively, and the digests vouch for those.
func TestRunIgnoresTheThreadsMode(t *testing.T) {
	dev, mode := devicetest.Open(t, "cpu"), fpmode.Default
	for _, m := range fpmodetest.Modes {
		if m.Name == "flush" || m.Name == "round up" {
			mode |= m.Mode
		}
	}
	fpmodetest.In(mode, func() {
		report, err := Run(t.Context(), Options{Filter: regexp.MustCompile("floatPairs/float32")}, dev)
		if err == nil {
			err = report.Err()
		}
		if err != nil {
			t.Error(err)
		}
	})
}

func TestOrdinaryGoIgnoresTheThreadsMode(t *testing.T) {
	want := hostResults()
	fpmodetest.Each(t, func(t *testing.T) {
		for name, got := range hostResults() {
			if text := mismatch.Describe(name, reflect.TypeFor[uint64](), hostmem.Bytes(got), hostmem.Bytes(want[name])); text != "" {
				t.Error(text)
			}
		}
	})
}

// hostResults returns the bits of all that promises ordinary Go a device's results.
func hostResults() map[string][]uint64 {
	results := map[string][]uint64{}
	keep := func(name string, bits ...uint64) { results[name] = append(results[name], bits...) }
	bits32 := func(x float32) uint64 { return uint64(math.Float32bits(x)) }
	functions32, functions64 := mathtest.Functions[float32](), mathtest.Functions[float64]()
	random, generator := rand.New(rand.NewPCG(1, 2)), krand.New(1, 2)
	for i := range 600 {
		// The exponents are subnormal, about those of the 16-bit subnormals, ordinary, or huge.
		draw := func(fraction int, exponents ...uint64) uint64 {
			return (exponents[i%len(exponents)]+random.Uint64N(3))<<fraction | random.Uint64N(1<<fraction)
		}
		draw32 := func() float32 { return math.Float32frombits(uint32(draw(23, 0, 0, 108, 126, 132, 252))) }
		draw64 := func() float64 { return math.Float64frombits(draw(52, 0, 893, 1004, 1022, 1031, 2044)) }
		a, b, x, y := draw32(), draw32(), draw64(), draw64()
		for _, f := range functions32 {
			keep(f.Name+"[float32]", bits32(f.Call(a, b)), bits32(f.Call(-a, b)))
		}
		for _, f := range functions64 {
			keep(f.Name+"[float64]", math.Float64bits(f.Call(x, y)), math.Float64bits(f.Call(-x, y)))
		}
		keep("ToFloat16", uint64(kernel.ToFloat16(a).Bits()), uint64(kernel.ToFloat16(x).Bits()))
		keep("ToBFloat16", uint64(kernel.ToBFloat16(a).Bits()), uint64(kernel.ToBFloat16(x).Bits()))
		keep("Float32", bits32(kernel.Float16FromBits(uint16(i)).Float32()), bits32(kernel.BFloat16FromBits(uint16(i)).Float32()))

		var sum32 parallel.Accumulator32
		var sum64 parallel.Accumulator64
		sum32.Add(a)
		sum32.Add(b)
		sum64.Add(x)
		sum64.Add(y)
		keep("accumulators", bits32(sum32.Value()), math.Float64bits(sum64.Value()))

		normal32, _ := generator.Normal32()
		normal64, _ := generator.Normal64()
		keep("krand", bits32(normal32), math.Float64bits(normal64), bits32(generator.Float32()), math.Float64bits(generator.Float64()))

		if err := kerneltest.Run(lockstep.Grid(2).Group(2), func(t kernel.Thread) {
			t.Barrier()
			keep("kerneltest.Run", bits32(a*b), math.Float64bits(x/y))
		}); err != nil {
			panic(err)
		}
	}
	return results
}
