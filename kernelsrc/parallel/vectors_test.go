package parallel

// These tests hold the kernels for a CPU's vectors to the host's exact sums, on data that
// takes their fast paths, leaves them, and lies on the edge between.

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/internal/job"
	"github.com/lockstep-go/lockstep/internal/testing/devicetest"
)

func onVectors(t *testing.T, narrow, wide func(*testing.T, *lockstep.Stream)) {
	for _, id := range []string{"cpu", "cpu:avx2"} {
		t.Run(id, func(t *testing.T) {
			s := devicetest.Open(t, id).Stream()
			t.Run("float32", func(t *testing.T) { narrow(t, s) })
			t.Run("float64", func(t *testing.T) { wide(t, s) })
		})
	}
}

// eachHardInput visits several inputs of n terms, each with a name.
func eachHardInput[F Float](r *rand.Rand, n int, visit func(name string, x []F)) {
	fraction, exponent, _ := format[F]()
	greatest := 1<<(exponent-1) - 1
	least := 1 - greatest - int(fraction)
	fill := func(name string, at func(i int) float64) {
		x := make([]F, n)
		for i := range x {
			x[i] = F(at(i))
		}
		visit(name, x)
	}
	for _, apart := range []int{1, 12, 24, 30, 45, 60, 120} {
		for _, top := range []int{least + apart + 20, -30, 0, greatest - 20, greatest} {
			fill(fmt.Sprintf("%d binades below 2^%d", apart, top), func(int) float64 { return math.Ldexp(2*r.Float64()-0.8, top-r.IntN(apart)) })
		}
		var last float64
		fill(fmt.Sprintf("cancelling over %d binades", apart), func(i int) float64 {
			if i%3 == 1 {
				return -last
			}
			last = math.Ldexp(r.NormFloat64(), -i%3*apart/2)
			return last
		})
		fill(fmt.Sprintf("ties that 2^-%d breaks", int(fraction)+apart), func(int) float64 {
			return math.Ldexp(float64(r.IntN(3)-1), []int{0, -int(fraction) - 1, -int(fraction) - apart}[r.IntN(3)])
		})
	}
	fill("growing", func(i int) float64 { return math.Ldexp(1+r.Float64(), 60*i/n) })
	fill("zeros", func(int) float64 { return math.Copysign(0, -1) })
	fill("outliers", func(int) float64 {
		if r.IntN(n/8) > 0 {
			return r.NormFloat64()
		}
		return []float64{math.Inf(1), math.Inf(-1), math.NaN(), 1e30, 200, 1e-30}[r.IntN(6)]
	})
}

func requireSameBits[F Float](t *testing.T, name string, got, want []F) {
	t.Helper()
	for i := range want {
		if a, b := float64(got[i]), float64(want[i]); math.Float64bits(a) != math.Float64bits(b) && !(math.IsNaN(a) && math.IsNaN(b)) {
			t.Fatalf("%s: element %d is %x, want %x", name, i, a, b)
		}
	}
}

func TestScansByVectors(t *testing.T) { onVectors(t, scansByVectors[float32], scansByVectors[float64]) }

func scansByVectors[F Float](t *testing.T, s *lockstep.Stream) {
	_, _, words := format[F]()
	offsets := []int32{3, 3, 40, 41, int32(3*window[F]() + 2000), int32(5 * window[F]()), 20011}
	eachHardInput(rand.New(rand.NewPCG(13, 14)), 20050, func(name string, x []F) {
		want := slices.Clone(x)
		for k, end := range offsets[1:] {
			cell := make([]uint32, words)
			for i := offsets[k]; i < end; i++ {
				addTerm(cell, x[i])
				want[i] = round[F](cell)
			}
		}
		requireSameBits(t, name, updated(t, s, x, func(j *job.Job, x *lockstep.Buffer[F]) {
			j.Note(ExactScanEach(s, x, x, Offsets(uploaded(t, s, offsets))))
		}), want)
	})
}

func TestScattersInFixedPoint(t *testing.T) {
	onVectors(t, scattersInFixedPoint[float32], scattersInFixedPoint[float64])
}

func scattersInFixedPoint[F Float](t *testing.T, s *lockstep.Stream) {
	const n = maxLinked + 77
	_, _, words := format[F]()
	r := rand.New(rand.NewPCG(15, 16))
	for elements, scatter := range map[int]func(*job.Job, *lockstep.Buffer[F], keyed[int32, F]){
		1: scatterToCopies[F, int32], 300: scatterToCopies[F, int32], 5000: scatterByBuckets[F, int32],
	} {
		index := make([]int32, n)
		for k := range index {
			if index[k] = r.Int32N(int32(elements)); k%3 == 1 || index[k]>>10 == 2 { // so that pairs cancel, and a bucket is empty
				index[k] = index[max(k-1, 0)] % 2048
			}
		}
		eachHardInput(r, n, func(name string, x []F) {
			old, cells := x[:elements], make([]uint32, elements*words)
			for k, i := range index {
				addTerm(nthCell[F](cells, int(i)), x[k])
			}
			want := slices.Clone(old)
			for i := range want {
				addTerm(nthCell[F](cells, i), old[i])
				update(&want[i], round[F](nthCell[F](cells, i)))
			}
			requireSameBits(t, fmt.Sprintf("%s, into %d", name, elements), updated(t, s, old, func(j *job.Job, dst *lockstep.Buffer[F]) {
				scatter(j, dst, keyed[int32, F]{uploaded(t, s, index), uploaded(t, s, x)})
			}), want)
		})
	}
}

func TestScattersRefuseBadIndexes(t *testing.T) {
	const n = maxLinked + 77
	s := devicetest.Open(t, "cpu").Stream()
	values := uploaded(t, s, slices.Repeat([]float64{1}, n))
	for _, elements := range []int{300, 5000} { // in copies, and in buckets
		for position, bad := range map[int]int{0: -1, 299: elements, 9000: math.MinInt, n - 2: math.MaxInt} {
			index, dst := make([]int, n), uploaded(t, s, make([]float64, elements))
			index[position], index[n-1] = bad, bad
			var fault *lockstep.FaultError
			if err := errors.Join(ScatterAdd(s, dst, uploaded(t, s, index), values), s.Sync(t.Context())); !errors.As(err, &fault) || fault.Thread[0] != position {
				t.Errorf("index %d of %d, at %d, gives %v", bad, elements, position, err)
			}
			if _, err := lockstep.Download(t.Context(), s, dst); !errors.As(err, &fault) {
				t.Errorf("after index %d of %d, reading dst gives %v, want the fault", bad, elements, err)
			}
			host, err := lockstep.AllocHost[float64](s.Device(), elements)
			if err := errors.Join(err, lockstep.ReadAsync(s, host, dst)); err != nil {
				t.Fatal(err)
			}
			if _ = s.Sync(t.Context()); slices.Max(host.Data()) != 0 { // the wait may report the fault again
				t.Errorf("index %d of %d changes dst", bad, elements)
			}
		}
	}
}

func TestBucketsOfShortIndexes(t *testing.T) {
	const n, elements = 128 * 130, 5000
	s, index, want := devicetest.Open(t, "cpu").Stream(), make([]int8, n), make([]float64, elements)
	for k := range index {
		index[k] = int8(k % 128)
		want[k%128]++
	}
	requireSameBits(t, "int8", updated(t, s, make([]float64, elements), func(j *job.Job, dst *lockstep.Buffer[float64]) {
		j.Note(ScatterAdd(s, dst, uploaded(t, s, index), uploaded(t, s, slices.Repeat([]float64{1}, n))))
	}), want)
}

// The keys' leading digits tell all of them apart, leave ties for the insertion sort, or leave too many.
func TestSortsByLeadingDigits(t *testing.T) {
	const n = 1000
	s, r := devicetest.Open(t, "cpu").Stream(), rand.New(rand.NewPCG(17, 18))
	for _, clusters := range []int64{1, 2, 100, n, 1 << 20} {
		for _, lowBits := range []int{0, 2, 40} {
			keys, want := make([]int64, n), make([][3]int32, n)
			for i := range keys {
				keys[i], want[i] = (r.Int64N(clusters)-clusters/2)<<43+r.Int64N(1<<lowBits), [3]int32{int32(i), 7, -int32(i)}
			}
			got := updated(t, s, want, func(j *job.Job, values *lockstep.Buffer[[3]int32]) {
				j.Note(SortPairs(s, uploaded(t, s, keys), values))
			})
			slices.SortStableFunc(want, func(a, b [3]int32) int { return cmp.Compare(keys[a[0]], keys[b[0]]) })
			if !slices.Equal(got, want) {
				t.Errorf("the order is wrong for %d clusters of %d bits", clusters, lowBits)
			}
		}
	}
}

func TestSortsAroundZero(t *testing.T) {
	s, r := devicetest.Open(t, "cpu").Stream(), rand.New(rand.NewPCG(19, 20))
	for size := range 62 {
		keys := make([]int64, 500)
		for i := range keys {
			keys[i] = r.Int64N(2<<size) - []int64{1 << size, 1, 2<<size - 1}[size%3]
		}
		up := updated(t, s, keys, func(j *job.Job, x *lockstep.Buffer[int64]) { j.Note(Sort(s, x)) })
		down := updated(t, s, keys, func(j *job.Job, x *lockstep.Buffer[int64]) { j.Note(SortDescending(s, x)) })
		slices.Reverse(down)
		if slices.Sort(keys); !slices.Equal(up, keys) || !slices.Equal(down, keys) {
			t.Errorf("the order is wrong for keys of %d bits", size+1)
		}
	}
}
