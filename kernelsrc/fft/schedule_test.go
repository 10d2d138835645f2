package fft

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"unsafe"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/job"
	"github.com/lockstep-go/lockstep/internal/testing/devicetest"
)

var sweepTo = flag.Int("sweep", 16, "compare the schedules at every length up to this one")

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

var cpu = sync.OnceValue(func() *lockstep.Device { return must(lockstep.Open("cpu")) })

// CPU returns a stream of a device that the tests share, so that it builds each kernel once.
func CPU(t *testing.T) *lockstep.Stream {
	s := must(cpu().NewStream())
	t.Cleanup(func() { must(0, s.Close()) })
	return s
}

// A scheduler runs the schedules for some device on a stream, which may be of another.
type scheduler struct {
	name   string
	stream *lockstep.Stream
	target target
}

// The GPUs have few units, so that short buffers get the tilings of long ones.
var (
	h100     = target{units: 1, sharedBytes: 227 << 10, groupSize: 1024}
	general  = target{units: 1, sharedBytes: 227 << 10, groupSize: 1024, worthBuilding: never}
	smallGPU = target{units: 2, sharedBytes: 32 << 10, groupSize: 128, worthBuilding: never}
	avx2     = target{lanes: 8, units: 1}
	avx512   = target{lanes: 16, units: 16}
)

type trial struct {
	shape []int
	batch int
	real  bool
}

// results returns the bits of the forward transform of noise, and of the inverse of that.
func results[F Float](t *testing.T, by scheduler, c trial) (all []uint64) {
	p := must(newTransform[F](t.Context(), "test", by.stream, c.shape, c.real, func(_ backend.DeviceInfo, numberBytes int) target {
		by.target.numberBytes = numberBytes
		return by.target
	}))
	defer func() { must(0, p.close()) }()
	s, free := by.stream.Scope()
	defer free()
	x, r := make([]F, c.batch*p.signalParts), rand.New(rand.NewPCG(1, 2))
	for i := range x {
		x[i] = F(r.IntN(2001)-1000) / 1000
	}
	signal, spectrum := must(lockstep.Upload(s, x)), must(lockstep.AllocUninitialized[F](s, c.batch*p.spectrumParts))
	must(0, job.Run("test", s, func(j *job.Job) { apply(j, p, NormBackward, false, spectrum, signal) }))
	there := must(lockstep.Download(t.Context(), s, spectrum))
	if !c.real {
		signal = spectrum
	}
	must(0, job.Run("test", s, func(j *job.Job) { apply(j, p, NormBackward, true, signal, spectrum) }))
	back := must(lockstep.Download(t.Context(), s, signal))
	for i, v := range back {
		if !(math.Abs(float64(v-x[i])) < map[uintptr]float64{4: 3e-6, 8: 6e-15}[unsafe.Sizeof(v)]) {
			t.Fatalf("%v %T by %s: part %d comes back as %v, and was %v", c, v, by.name, i, v, x[i])
		}
	}
	for _, v := range append(there, back...) {
		all = append(all, math.Float64bits(float64(v)))
	}
	return all
}

func agree[F Float](t *testing.T, trials []trial, schedulers ...scheduler) {
	for _, c := range trials {
		want := results[F](t, schedulers[0], c)
		for _, by := range schedulers[1:] {
			if !slices.Equal(results[F](t, by, c), want) {
				t.Errorf("%v %T: %s and %s differ", c, F(0), schedulers[0].name, by.name)
			}
		}
	}
}

func shapes(batch int, isReal bool, all ...[]int) (trials []trial) {
	for _, shape := range all {
		trials = append(trials, trial{shape, batch, isReal})
	}
	return trials
}

// The JIT runs every device's schedule here, since only it is fast enough for long transforms.
func TestSchedulesAgree(t *testing.T) {
	s := CPU(t)
	trials := slices.Concat(
		shapes(1, false, []int{4096}, []int{16384}, []int{1 << 15}, []int{44100}, []int{61 * 59}, []int{2187}, []int{4099}),
		shapes(37, false, []int{256}, []int{1000}, []int{67}),
		shapes(2, false, []int{1024, 9}, []int{100, 3}, []int{6, 67, 10}, []int{1, 16, 1}),
		shapes(3, true, []int{64, 64}, []int{5, 3, 134}),
	)
	for n := 1; n <= *sweepTo; n++ {
		trials = append(trials, trial{[]int{n}, 1 + n%2*18, false}, trial{[]int{n}, 2, true}, trial{[]int{n, 1 + n%11}, 1, false})
	}
	agree[float32](t, trials, scheduler{"AVX2", s, avx2}, scheduler{"the general kernel", s, general})
	// Each of these takes two builds or more. They have every step, after one pass and after two.
	trials = slices.Concat(shapes(3, true, []int{1024}, []int{3 * 37}), shapes(1, true, []int{1 << 16}), shapes(2, false, []int{67, 3}))
	agree[float32](t, trials, scheduler{"AVX2", s, avx2}, scheduler{"an H100", s, h100})
	// The small GPU takes three passes over the first.
	trials = slices.Concat(shapes(1, false, []int{1 << 17}, []int{12, 33}), shapes(35, false, []int{88}))
	agree[float64](t, trials, scheduler{"AVX-512", s, avx512}, scheduler{"a small GPU", s, smallGPU})
}

// These are too long for conformance, and take tiles of many sizes, every step and up to three passes.
func TestGPUsAgreeOnLongTransforms(t *testing.T) {
	trials := slices.Concat(
		shapes(3, false, []int{4096}, []int{8192}, []int{1 << 14}, []int{1 << 20}, []int{4096, 260}, []int{23 << 12}, []int{100003}),
		shapes(67, false, []int{1001}, []int{31 * 31}, []int{59 * 61}, []int{1009}), shapes(1, false, []int{1 << 23}),
		shapes(1, true, []int{1080, 1920}, []int{1 << 17}, []int{177147}), shapes(67, true, []int{1001}, []int{8192}),
	)
	devicetest.Each(t, func(t *testing.T, dev *lockstep.Device) {
		if dev.Info().Kind == backend.CPU {
			t.Skip("it is no GPU")
		}
		jit, gpu := scheduler{"the CPU", CPU(t), avx2}, scheduler{"the GPU", dev.Stream(), targetOf(dev.Info(), 0)}
		if agree[float32](t, trials, jit, gpu); dev.Info().Has&backend.Float64 != 0 {
			agree[float64](t, trials, jit, gpu)
		}
	})
}

// Conformance gives the race checker only the GPU's kernel. It also checks the indexes, as no other device does.
func TestLanesStayInBoundsAndHaveNoRaces(t *testing.T) {
	trials := slices.Concat(shapes(1, false, []int{720}, []int{11, 9}, []int{300, 2}), shapes(19, false, []int{28}))
	agree[float32](t, trials, scheduler{"the JIT", CPU(t), avx2}, scheduler{"cpu:check", devicetest.Open(t, "cpu:check").Stream(), avx2})
}

func TestPassesOnAnH100(t *testing.T) {
	for _, c := range []struct {
		n, inner, numberBytes int
		want                  string // the rounds and the columns of each pass
	}{
		{256, 1, 8, "[[16 16]×8]"},
		{8192, 1, 8, "[[32 16 16]×1]"},
		{8192, 1, 16, "[[8 16 4 16]×1]"},
		{1 << 20, 1, 8, "[[16 4 16]×8 [16 4 16]×8]"},
		{1 << 24, 1, 8, "[[16 16]×16 [16 16]×16 [16 16]×16]"},
		{4096, 4096, 8, "[[16 16 16]×4]"},
		{4096, 2049, 8, "[[16]×128 [16 16]×16]"},
		{43, 1, 8, "[[1 43 1]×32]"},
	} {
		device := h100
		device.numberBytes = c.numberBytes
		stages, _ := radices(c.n)
		var got []string
		for _, p := range cut(stages, c.inner, func(p pass) float64 { return device.tileFor(p, cacheLine, true).cost }) {
			got = append(got, fmt.Sprintf("%v×%d", device.roundRadices(p, true), device.tileFor(p, cacheLine, true).width))
		}
		if fmt.Sprint(got) != c.want {
			t.Errorf("length %d, stride %d, %d bytes: the passes are %v, want %s", c.n, c.inner, c.numberBytes, got, c.want)
		}
	}
}

// In conformance the race checker runs no specialised pass, since it is no GPU.
func TestSpecialisedPassesStayInBoundsAndHaveNoRaces(t *testing.T) {
	trials := slices.Concat(shapes(3, false, []int{67}), shapes(3, true, []int{60}, []int{19}))
	agree[float32](t, trials, scheduler{"the JIT", CPU(t), avx2}, scheduler{"cpu:check", devicetest.Open(t, "cpu:check").Stream(), h100})
}
