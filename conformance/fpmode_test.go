package conformance

import (
	"math"
	"math/rand/v2"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/internal/fpmode"
	"github.com/lockstep-go/lockstep/internal/mismatch"
	"github.com/lockstep-go/lockstep/internal/testing/devicetest"
	"github.com/lockstep-go/lockstep/internal/testing/fpmodetest"
	"github.com/lockstep-go/lockstep/internal/testing/mathtest"
	"github.com/lockstep-go/lockstep/kernel"
	"github.com/lockstep-go/lockstep/kernel/krand"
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
			want := strings.Repeat(string(mismatch.Bytes(right[:])), 3*len(got))
			if text := mismatch.Describe("out", reflect.TypeOf(got[0]), mismatch.Bytes(got), []byte(want)); text != "" {
				t.Errorf("%s: %s", name, text)
			}
			if fpmode.Current().Equal(fpmode.Default) {
				t.Errorf("%s has changed the thread's mode", name)
			}
		}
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
			if text := mismatch.Describe(name, reflect.TypeFor[uint64](), mismatch.Bytes(got), mismatch.Bytes(want[name])); text != "" {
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
